"""From an agent spec, as typed in Python or on the command line, to a policy."""

import dataclasses
import os
from pathlib import Path
from typing import Any, cast

from smackdown_agents.adapted import Adapted
from smackdown_agents.files import POLICY_FILE, Agent, read_agent
from smackdown_agents.imports import imported, is_import, require_extra
from smackdown_agents.scripted import SCRIPTED, threshold
from smackdown_agents.styles import POPULATIONS, population, style, styles_like
from smackdown_agents.text import TextActor
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import call_users
from smackdown_env.policies.policy import PlainPolicy, as_plain_policy, seated
from smackdown_env.policies.seating import Player

PRETRAINED = {
    path.stem: path for path in sorted(Path(__file__).with_name("pretrained").glob("*.safetensors"))
}
SOLVED = ("nash", "bayes", *POPULATIONS)
"""The agents that need the equilibrium of the rules in play."""
_NAMES = [*SCRIPTED, *SOLVED, *PRETRAINED]
_PREFIXES = ("threshold", "style", "adapted", "sb3", "text", "chat")


def load(spec: str | os.PathLike[str], rules: Rules | str | None = None) -> Any:
    """The policy, the pool or the actor that `spec` names, to play under `rules`.

    A spec is `random`, `eager`, `never`, `threshold:<combination>`, `style:<five numbers>`, `nash`,
    `bayes`, `known`, `unseen`, a pretrained agent's name, a run folder or policy file,
    `adapted:<spec>`, `chat:<model>`, `sb3:<model.zip>`, `<module>:<name>` or
    `text:<module>:<function>`. Only the last three run code from elsewhere. The solved agents and
    the adapted ones need `rules`.
    """
    return load_agent(spec, None if rules is None else resolve_rules(rules)).policy


def load_agent(spec: str | os.PathLike[str], rules: Rules | None) -> Agent:
    if isinstance(spec, os.PathLike):
        spec = str(Path(spec).absolute())
    if not isinstance(spec, str):
        raise SmackdownError(f"an agent spec is text or a path, not {shown(spec)}")
    agent = _find(spec, rules)
    if not isinstance(agent.policy, PlainPolicy):
        return agent
    policy = agent.policy.named(spec.strip())
    if rules:
        policy = seated(policy, rules, remembering=True)
    return dataclasses.replace(agent, policy=policy)


def _parts(spec: str) -> tuple[str, str]:
    """One of our names or prefixes, and what follows it. These come before a user's files."""
    word, colon, rest = spec.strip().partition(":")
    if word.lower() in (_PREFIXES if colon else _NAMES):
        return word.lower(), rest.strip()
    # Unlike these two, Path's own raise on an overlong name and on an unknown user.
    if spec.strip() and os.path.exists(path := os.path.expanduser(spec)):  # noqa: PTH110, PTH111
        return "file", path
    return ("module" if is_import(spec) else ""), spec.strip()


def needs_rules(spec: str) -> bool:
    return _parts(spec)[0] in (*SOLVED, "adapted")


def runs_code(spec: str) -> bool:
    kind, rest = _parts(spec)
    return runs_code(rest) if kind == "adapted" else kind in ("sb3", "text", "module")


def stored_path(spec: str) -> Path | None:
    """The user's policy file or SB3 model that `spec` refers to, if it is of that kind."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return stored_path(rest)
    if kind not in ("file", "sb3"):
        return None
    path = Path(os.path.expanduser(rest))  # noqa: PTH111
    return path / POLICY_FILE if kind == "file" and path.is_dir() else path


def with_path(spec: str, path: Path) -> str:
    """The spec of the same agent, with its file somewhere else."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return f"adapted:{with_path(rest, path)}"
    return f"sb3:{path}" if kind == "sb3" else str(path)


def own_rules(spec: str) -> Rules | None:
    """The rules that a stored agent was made for."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return own_rules(rest)
    return _find(spec, None).rules if kind in ("file", *PRETRAINED) else None


def _find(spec: str, rules: Rules | None) -> Agent:
    kind, rest = _parts(spec)
    if path := kind != "adapted" and stored_path(spec):
        return _from_sb3(path) if kind == "sb3" else _from_file(path)
    if kind in PRETRAINED:
        return read_agent(PRETRAINED[kind])
    if kind in SCRIPTED:
        return Agent(SCRIPTED[kind])
    if needs_rules(spec):
        if rules is None:
            raise SmackdownError(f"{spec} is made for one game: use load({shown(spec)}, rules)")
        return Agent(_adapted(rest, rules) if kind == "adapted" else _solved(kind, rules))
    deck = rules.deck if rules else STANDARD_DECK
    if kind == "threshold":
        return Agent(threshold(rest, deck))
    if kind == "style":
        return Agent(style(rest, deck))
    if kind == "text" and is_import(rest):
        return Agent(TextActor(imported(rest, "text function")))
    if kind == "chat":
        require_extra("chat", "a chat: agent")
        from smackdown_agents.chat import Chat

        chat = Chat(rest)
        return Agent(TextActor(chat, name_combination=chat.name_combination))
    if kind == "module":
        found = imported(spec, "agent")
        if isinstance(found, type) and issubclass(found, Actor):
            found = call_users(spec, found)
        if not isinstance(found, Actor):
            as_plain_policy(found)  # which refuses what is no policy
        return Agent(found)
    raise SmackdownError(
        f"unknown agent {shown(spec)}{suggestion(spec.strip(), _NAMES)}: use {', '.join(_NAMES)}, "
        "threshold:<combination>, style:<five numbers>, an existing run folder or policy file, "
        "adapted:<agent>, sb3:<model.zip>, <module>:<name>, text:<module>:<function> or "
        "chat:<model>"
    )


def _solved(name: str, rules: Rules) -> Player:
    # The solver loads Numba, which the other agents do without.
    from smackdown_agents.bayes import Bayes
    from smackdown_env.solver.equilibria.nash import quick_equilibrium

    if name == "nash":
        return quick_equilibrium(rules).policy
    return Bayes(rules, styles_like("known", rules)) if name == "bayes" else population(name, rules)


def _adapted(spec: str, rules: Rules) -> Player:
    found = _find(spec, rules).policy
    if needs_rules(spec) or spec.lower() in SCRIPTED:  # these have no gaps
        return cast(Player, found)
    return Adapted(as_plain_policy(found).named(spec), rules)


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
