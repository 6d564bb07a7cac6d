"""The kinds of agent that a spec can name. This imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

PRETRAINED = {
    path.stem: path for path in sorted(Path(__file__).with_name("pretrained").glob("*.safetensors"))
}


class Kind(NamedTuple):
    """What is known of an agent before it is loaded.

    Attributes:
        form: how it is typed. A name stands alone, and a prefix has a colon and more after it.
        for_each_game: it is made for the rules in play.
        needs_rules: it cannot be loaded with none.
        solves: it needs their equilibrium.
        runs_code: loading it can run code from elsewhere.
    """

    form: str
    for_each_game: bool = False
    needs_rules: bool = False
    solves: bool = False
    runs_code: bool = False


KINDS = {
    **{name: Kind(name) for name in ("random", "eager", "never")},
    "threshold": Kind("threshold:<to declare>[/<to call>]", for_each_game=True),
    "style": Kind("style:<five numbers>", for_each_game=True),
    **{
        name: Kind(name, for_each_game=True, needs_rules=True, solves=True)
        for name in ("nash", "bayes", "known", "unseen")
    },
    **{name: Kind(name) for name in PRETRAINED},
    "file": Kind("an existing run folder, policy file or .onnx file"),
    "adapted": Kind("adapted:<agent>", for_each_game=True, needs_rules=True),
    "sb3": Kind("sb3:<model.zip>", runs_code=True),
    "module": Kind("<module>:<name>", runs_code=True),
    "text": Kind("text:<module>:<function>", runs_code=True),
    "chat": Kind("chat:<model>"),
    "hf": Kind("hf:<model>"),
}
NAMES = [name for name, kind in KINDS.items() if kind.form == name]
PREFIXES = [name for name, kind in KINDS.items() if kind.form.startswith(f"{name}:")]
ALL_FORMS = ", ".join(kind.form for kind in KINDS.values())
