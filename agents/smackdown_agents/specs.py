"""From an agent spec, as typed in Python or on the command line, to a policy."""

import importlib
import operator
import os
import warnings
from pathlib import Path

from smackdown_agents.extras import require_extra
from smackdown_agents.files import POLICY_FILE, Agent, read_agent
from smackdown_agents.nash import nash
from smackdown_agents.scripted import SCRIPTED, threshold
from smackdown_env.errors import SmackdownError, cause, shown, suggestion
from smackdown_env.policy import Policy, check_policy
from smackdown_env.rules import Rules, describe_rules, resolve_rules

PRETRAINED = {
    path.stem: path for path in sorted(Path(__file__).with_name("pretrained").glob("*.safetensors"))
}
_NAMES = [*SCRIPTED, "nash", *PRETRAINED]


def load(spec: str | os.PathLike[str], rules: Rules | str = "classic") -> Policy:
    """The policy that `spec` names, to play under `rules`.

    A spec is `random`, `eager`, `never`, `threshold:<combination>`, `nash`, a pretrained agent's
    name, a run folder or policy file, `sb3:<model.zip>` or `<module>:<callable>`. Only the last
    two run code from elsewhere. An agent made for other rules plays, with a warning.
    """
    rules = resolve_rules(rules)
    agent = load_agent(spec, rules)
    if note := other_rules_note(os.fspath(spec), agent, rules):
        warnings.warn(note, stacklevel=2)
    return agent.policy


def other_rules_note(name: str, agent: Agent, rules: Rules) -> str | None:
    if agent.rules is None:
        return None
    made_for, playing = (
        (each.num_players, each.penalty, each.turns) for each in (agent.rules, rules)
    )
    if made_for == playing:
        return None
    return (
        f"{name} was made for {describe_rules(agent.rules)}, and is playing {describe_rules(rules)}"
    )


def stored_path(spec: str) -> Path | None:
    """The user's policy file or SB3 model that `spec` refers to, if it is of that kind."""
    word = spec.strip().lower()
    if word in _NAMES or not word:
        return None
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path's own raises on an unknown user)
    if os.path.exists(path):  # noqa: PTH110 (Path's own raises on an overlong name)
        return path / POLICY_FILE if path.is_dir() else path
    return Path(os.path.expanduser(spec.strip()[4:])) if word.startswith("sb3:") else None  # noqa: PTH111


def is_sb3(spec: str) -> bool:
    return spec.strip().lower().startswith("sb3:") and not os.path.exists(spec)  # noqa: PTH110


def own_rules(spec: str) -> Rules | None:
    """The rules that a stored agent was made for."""
    path = PRETRAINED.get(spec.strip().lower()) or stored_path(spec)
    return _from_file(path).rules if path and not is_sb3(spec) else None


def load_agent(spec: str | os.PathLike[str], rules: Rules) -> Agent:
    if isinstance(spec, os.PathLike):
        spec = str(Path(spec).absolute())
    if not isinstance(spec, str):
        raise SmackdownError(f"an agent spec is text or a path, not {shown(spec)}")
    word = spec.strip().lower()
    if word in SCRIPTED:
        return Agent(SCRIPTED[word])
    if word == "nash":
        return Agent(nash(rules))
    if word in PRETRAINED:
        return read_agent(PRETRAINED[word])
    if path := stored_path(spec):
        return _from_sb3(path) if is_sb3(spec) else _from_file(path)
    prefix, colon, rest = spec.strip().partition(":")
    if prefix.lower() == "threshold":
        return Agent(threshold(rest))
    if colon and all(part.isidentifier() for part in f"{prefix}.{rest}".split(".")):
        return Agent(_imported(prefix, rest))
    raise SmackdownError(
        f"unknown agent {shown(spec)}{suggestion(word, _NAMES)}: use {', '.join(_NAMES)}, "
        "threshold:<combination>, an existing run folder or policy file, sb3:<model.zip> "
        "or <module>:<callable>"
    )


def _from_file(path: Path) -> Agent:
    if not path.exists():
        raise SmackdownError(f"{path.parent} is not a run folder: it has no {POLICY_FILE}")
    if path.suffix.lower() == ".zip":
        raise SmackdownError(
            f"an SB3 model can run code as it loads: if you trust it, use sb3:{path}"
        )
    return read_agent(path)


def _from_sb3(path: Path) -> Agent:
    if not path.is_file():
        raise SmackdownError(f"there is no SB3 model file at {path}")
    require_extra("train", "an sb3: agent")
    from smackdown_agents.sb3 import load_model

    return Agent(load_model(path))


def _imported(module: str, name: str) -> Policy:
    try:
        found = operator.attrgetter(name)(importlib.import_module(module))
    except (ModuleNotFoundError, AttributeError, SyntaxError) as error:
        raise SmackdownError(f"cannot load the agent {module}:{name}: {error}") from error
    except Exception as error:
        raise SmackdownError(f"importing {module} raised {cause(error)}") from error
    return check_policy(found)
