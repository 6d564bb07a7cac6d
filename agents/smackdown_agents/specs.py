"""From an agent spec, as typed in Python or on the command line, to a policy."""

import dataclasses
import importlib
import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from smackdown_agents.extras import require_extra
from smackdown_agents.files import POLICY_FILE, Agent, read_agent
from smackdown_agents.imports import imported, is_import
from smackdown_agents.scripted import SCRIPTED, threshold
from smackdown_agents.styles import POPULATIONS, population, style
from smackdown_agents.text import TextActor
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.actor import Actor, is_actor
from smackdown_env.policies.border import call_users, users_code
from smackdown_env.policies.other_rules import fitted, other_rules_note
from smackdown_env.policies.policy import BuiltInPolicy, check_policy

PRETRAINED = {
    path.stem: path for path in sorted(Path(__file__).with_name("pretrained").glob("*.safetensors"))
}
_NAMES = [*SCRIPTED, "nash", "bayes", *POPULATIONS, *PRETRAINED]
# Users' run folders may be older than these names, so a folder of the name comes first.
_NEWER_NAMES = ("bayes", *POPULATIONS, "ppo-bluff", "ppo-bluff-series", "mmd-bluff-3p")
SOLVED = ("nash", "bayes", *POPULATIONS)
"""The agents that need the equilibrium of the rules in play."""


def load(spec: str | os.PathLike[str], rules: Rules | str | None = None) -> Any:
    """The policy, the pool or the actor that `spec` names, to play under `rules`.

    A spec is `random`, `eager`, `never`, `threshold:<combination>`, `style:<five numbers>`, `nash`,
    `bayes`, `known`, `unseen`, a pretrained agent's name, a run folder or policy file,
    `chat:<model>`, `sb3:<model.zip>`, `<module>:<name>` or `text:<module>:<function>`. Only the
    last three run code from elsewhere. With no `rules`, `nash` is that of `classic`. An agent made
    for other rules plays all the same, with a warning: here, or else wherever it is seated.
    """
    agent, notes = load_agent(spec, None if rules is None else resolve_rules(rules))
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return agent.policy


def load_agent(spec: str | os.PathLike[str], rules: Rules | None) -> tuple[Agent, list[str]]:
    """The agent, and what its user should be told. Seating it at `rules` will not say so again."""
    agent = _find(spec, rules or Rules())
    policy = fitted(agent.policy, rules) if rules else agent.policy
    if isinstance(policy, BuiltInPolicy) and policy.size is not None:
        policy = policy.labelled(os.fspath(spec), policy.made_for, noted_for=rules)
    notes = agent.caveat, rules and other_rules_note(policy, rules)
    return dataclasses.replace(agent, policy=policy), [note for note in notes if note]


def stored_path(spec: str) -> Path | None:
    """The user's policy file or SB3 model that `spec` refers to, if it is of that kind."""
    word = spec.strip().lower()
    if (word in _NAMES and word not in _NEWER_NAMES) or not word:
        return None
    path = Path(os.path.expanduser(spec))  # noqa: PTH111 (Path's own raises on an unknown user)
    if os.path.exists(path):  # noqa: PTH110 (Path's own raises on an overlong name)
        return path / POLICY_FILE if path.is_dir() else path
    return Path(os.path.expanduser(spec.strip()[4:])) if word.startswith("sb3:") else None  # noqa: PTH111


def is_sb3(spec: str) -> bool:
    return spec.strip().lower().startswith("sb3:") and not os.path.exists(spec)  # noqa: PTH110


def own_rules(spec: str) -> Rules | None:
    """The rules that a stored agent was made for."""
    path = stored_path(spec) or PRETRAINED.get(spec.strip().lower())
    return _from_file(path).rules if path and not is_sb3(spec) else None


def _find(spec: str | os.PathLike[str], rules: Rules) -> Agent:
    if isinstance(spec, os.PathLike):
        spec = str(Path(spec).absolute())
    if not isinstance(spec, str):
        raise SmackdownError(f"an agent spec is text or a path, not {shown(spec)}")
    if path := stored_path(spec):
        return _from_sb3(path) if is_sb3(spec) else _from_file(path)
    word = spec.strip().lower()
    if word in SCRIPTED:
        return Agent(SCRIPTED[word])
    if word == "nash":
        from smackdown_env.solver.nash import quick_equilibrium, shortfall_note  # loads Numba

        return Agent(quick_equilibrium(rules).policy, caveat=shortfall_note(rules))
    if word in POPULATIONS:
        return Agent(population(word, rules))
    if word == "bayes":
        from smackdown_env.solver.bayes import Bayes  # loads Numba

        return Agent(Bayes(rules, population("known", rules)))
    if word in PRETRAINED:
        return read_agent(PRETRAINED[word])
    prefix, _, rest = spec.strip().partition(":")
    if prefix.lower() == "threshold":
        return Agent(threshold(rest))
    if prefix.lower() == "style" and not _names_users_code(spec):
        return Agent(style(rest))
    if prefix.lower() == "text" and is_import(rest):
        return Agent(TextActor(imported(rest.strip(), "text function")))
    if prefix.lower() == "chat" and not _names_users_code(spec):
        require_extra("chat", "a chat: agent")
        from smackdown_agents.chat import Chat

        return Agent(TextActor(Chat(rest.strip())))
    if is_import(spec):
        found = imported(spec, "agent")
        if isinstance(found, type) and issubclass(found, Actor):
            found = call_users(spec, found)
        return Agent(found if is_actor(found) else check_policy(found))
    raise SmackdownError(
        f"unknown agent {shown(spec)}{suggestion(word, _NAMES)}: use {', '.join(_NAMES)}, "
        "threshold:<combination>, style:<five numbers>, an existing run folder or policy file, "
        "sb3:<model.zip>, <module>:<name>, text:<module>:<function> or chat:<model>"
    )


def _names_users_code(spec: str) -> bool:
    """Whether `module:name` exists. A user's module keeps its name, even if we use that word."""
    module, _, name = spec.strip().partition(":")
    if not (is_import(spec) and find_spec(module)):
        return False
    with users_code(f"importing {module}"):
        return hasattr(importlib.import_module(module), name.partition(".")[0])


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
