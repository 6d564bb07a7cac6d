"""From an agent spec, as typed in Python or on the command line, to a policy."""

import copy
import dataclasses
import os
from functools import partial
from pathlib import Path
from typing import Any, cast

from smackdown_agents.adapted import Adapted
from smackdown_agents.files import POLICY_FILE, Agent, read_agent
from smackdown_agents.graph import is_graph_file, read_graph
from smackdown_agents.imports import imported, is_import, require_extra
from smackdown_agents.kinds import ALL_FORMS, KINDS, NAMES, PREFIXES, PRETRAINED, Kind
from smackdown_agents.scripted import SCRIPTED, threshold_rule
from smackdown_agents.styles import POPULATIONS, population, style, styles_like, why_no_population
from smackdown_agents.text import TextActor
from smackdown_env.errors import SmackdownError, option, shown, suggestion
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.binding import ready_for
from smackdown_env.policies.border import call_users
from smackdown_env.policies.for_each_game import MadeForEach
from smackdown_env.policies.policy import FixedChance, PlainPolicy, as_plain_policy
from smackdown_env.policies.seating import Player


def load(spec: str | os.PathLike[str], rules: Named | None = None) -> Any:
    """The policy, the pool or the actor that `spec` names, to play under `rules`.

    `kinds.py` lists the specs, and says which need `rules` and which run code. Given a list of
    games, a policy takes that list's observations, and one such as `nash` is made for each game.
    """
    return load_agent(spec, None if rules is None else Task.of(rules)).policy


def load_agent(spec: str | os.PathLike[str], task: Task | None) -> Agent:
    if isinstance(spec, os.PathLike):
        spec = str(Path(spec).absolute())
    if not isinstance(spec, str):
        raise SmackdownError(f"an agent spec is text or a path, not {shown(spec)}")
    rules = task.game if task else None
    if task and not rules and kind_of(spec).for_each_game:
        agent = Agent(MadeForEach(partial(_one_policy, spec), partial(check_spec, spec)))
    else:
        agent = _find(spec, rules)
    policy, notes = agent.policy, agent.notes
    if isinstance(policy, PlainPolicy):
        policy = policy.named(spec.strip())
        if task:
            policy = copy.copy(ready_for(policy, task))
            policy.loaded_for = rules
        notes += policy.notes
    return dataclasses.replace(agent, policy=policy, name=spec, notes=notes)


def _one_policy(spec: str, rules: Rules) -> PlainPolicy:
    from smackdown_env.solver.grading.mixing import as_one_policy  # loads Numba

    return as_one_policy(load(spec, rules), rules)


def check_spec(spec: str, rules: Rules) -> None:
    """Refuse rules that an agent cannot be made for, without solving them."""
    from smackdown_agents.bayes import why_no_bayes
    from smackdown_env.solver.limits import why_no_equilibrium

    name = _parts(spec)[0]
    if not KINDS[name].solves:
        load(spec, rules)
    elif reason := (
        (name in POPULATIONS and why_no_population(rules))
        or (name == "bayes" and why_no_bayes(rules))
        or why_no_equilibrium(rules)
    ):
        raise SmackdownError(reason)


def _parts(spec: str) -> tuple[str, str]:
    """Its key in `KINDS`, and what follows that. Our names come before a user's files."""
    word, colon, rest = spec.strip().partition(":")
    if word.lower() in (PREFIXES if colon else NAMES):
        return word.lower(), rest.strip()
    # Unlike these two, Path's own raise on an overlong name and on an unknown user.
    if spec.strip() and os.path.exists(path := os.path.expanduser(spec)):  # noqa: PTH110, PTH111
        return "file", path
    return ("module" if is_import(spec) else ""), spec.strip()


def kind_of(spec: str) -> Kind:
    return KINDS.get(_parts(spec)[0], Kind(spec))


def runs_code(spec: str) -> bool:
    kind, rest = _parts(spec)
    return runs_code(rest) if kind == "adapted" else kind_of(spec).runs_code


def _told_rules(rest: str) -> tuple[str, str]:
    """A model's path, and the name in the `,rules=NAME` that may follow it."""
    path, _, name = rest.partition(",rules=")
    return path, name


def stored_path(spec: str) -> Path | None:
    """The user's policy file or SB3 model that `spec` refers to, if it is of that kind."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return stored_path(rest)
    if kind not in ("file", "sb3"):
        return None
    path = Path(os.path.expanduser(_told_rules(rest)[0] if kind == "sb3" else rest))  # noqa: PTH111
    return path / POLICY_FILE if kind == "file" and path.is_dir() else path


def with_path(spec: str, path: Path) -> str:
    """The spec of the same agent, with its file somewhere else."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return f"adapted:{with_path(rest, path)}"
    return f"sb3:{path}{rest.removeprefix(_told_rules(rest)[0])}" if kind == "sb3" else str(path)


def own_task(spec: str) -> Task | None:
    """What a stored agent was made for."""
    kind, rest = _parts(spec)
    if kind == "adapted":
        return own_task(rest)
    return _find(spec, None).task if kind in ("file", *PRETRAINED) else None


def _find(spec: str, rules: Rules | None) -> Agent:
    kind, rest = _parts(spec)
    if path := kind != "adapted" and stored_path(spec):
        return _from_sb3(path, _told_rules(rest)[1]) if kind == "sb3" else _from_file(path)
    if kind in PRETRAINED:
        return read_agent(PRETRAINED[kind])
    if kind in SCRIPTED:
        return Agent(SCRIPTED[kind])
    if kind_of(spec).needs_rules:
        if rules is None:
            raise SmackdownError(f"{spec} is made for one game: use load({shown(spec)}, rules)")
        return Agent(_adapted(rest, rules) if kind == "adapted" else _solved(kind, rules))
    deck = rules.deck if rules else STANDARD_DECK
    if kind == "threshold":
        return Agent(threshold_rule(rest, deck))
    if kind == "style":
        return Agent(style(rest, deck))
    if kind == "text" and is_import(rest):
        return Agent(TextActor(imported(rest, "text function")))
    if kind == "chat":
        require_extra("chat", "a chat: agent")
        from smackdown_agents.chat import Chat, ChatActor

        chat = Chat(rest)
        sampling = chat.sampling or "the server's own sampling"
        return Agent(
            ChatActor(chat), notes=(f"{spec} is asked at {chat.address}, with {sampling}",)
        )
    if kind == "hf":
        require_extra("hf", "an hf: agent")
        from smackdown_agents.hub import load_from_hub

        return Agent(load_from_hub(rest))
    if kind == "module":
        found = imported(spec, "agent")
        if isinstance(found, type) and issubclass(found, Actor):
            found = call_users(spec, found)
        if not isinstance(found, Actor):
            as_plain_policy(found)  # which refuses what is no policy
        return Agent(found)
    if is_graph_file(spec):
        raise SmackdownError(f"there is no file {shown(spec)}")
    raise SmackdownError(
        f"unknown agent {shown(spec)}{suggestion(spec.strip(), NAMES)}: use one of {ALL_FORMS}"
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
    if kind_of(spec).for_each_game or isinstance(found, FixedChance):  # these have no gaps
        return cast(Player, found)
    policy = as_plain_policy(found)
    return policy if policy.encoding == ANY_GAME else Adapted(policy.named(spec), rules)


def _from_file(path: Path) -> Agent:
    if not path.exists():
        raise SmackdownError(f"{path.parent} is not a run folder: it has no {POLICY_FILE}")
    if path.suffix.lower() in (".yaml", ".yml"):
        raise SmackdownError(f"{path} is a config, and not an agent: give it as {option('rules')}")
    if path.suffix.lower() == ".zip":
        raise SmackdownError(
            f"an SB3 model can run code as it loads: if you trust it, use sb3:{path}"
        )
    return Agent(read_graph(path)) if is_graph_file(path) else read_agent(path)


def _from_sb3(path: Path, rules: str) -> Agent:
    if not path.is_file():
        raise SmackdownError(f"there is no SB3 model file at {path}")
    require_extra("train", "an sb3: agent")
    from smackdown_agents.sb3 import load_model

    return Agent(load_model(path, rules or None))
