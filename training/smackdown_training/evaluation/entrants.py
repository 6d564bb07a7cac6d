"""From specs, or from the user's own objects, to agents that are ready to be measured."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from smackdown_agents.files import CEILING, Agent
from smackdown_agents.specs import kind_of, load_agent
from smackdown_env.game.encodings import OWN
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.policies.actor import Actor, is_actor
from smackdown_env.policies.binding import other_rules_note, ready_for
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Pool
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.settings.numbers import ACTOR_DEALS
from smackdown_training.waiting import solve_with_progress


def entrant(given: Any, task: Task, name: str = "the agent") -> Agent:
    """Its policy is an actor, or is ready for the task. For single deals of one game, a pool
    becomes one policy."""
    if isinstance(given, str | os.PathLike):
        if isinstance(given, str) and kind_of(given).solves:
            solve_with_progress(task.game, asked=True)
        agent = load_agent(given, task)
    elif isinstance(given, Agent):
        agent = given
    else:
        named = isinstance(given, PlainPolicy) and given.name != PlainPolicy.name
        agent = Agent(given, name=given.name if named else name)
    policy, notes = agent.policy, list(agent.notes)
    notes += [f"{agent.name} {CEILING}"] if getattr(policy, "is_ceiling", False) else []
    if isinstance(policy, Pool) and task.encoding == OWN:
        policy = as_one_policy(policy, task.games[0])
    elif not isinstance(policy, Pool | Actor):
        policy = ready_for(policy, task)
        notes += policy.notes
    for text in notes:
        warnings.warn(text, stacklevel=1)
    if isinstance(policy, PlainPolicy):
        notes += filter(None, [other_rules_note(policy, task)])  # `ready_for` has warned of it
    return dataclasses.replace(agent, policy=policy, notes=tuple(dict.fromkeys(notes)))


def entrants(specs: Iterable[str], rules: Rules) -> dict[str, Agent]:
    return {spec: entrant(spec, Task.of(rules)) for spec in dict.fromkeys(specs)}


def opponents_of(agent: Agent, against: Any, task: Task) -> list[Agent]:
    """From one, a list, or a mapping from names. One that is given twice is loaded once, and the
    agent's own name stands for the agent, so that the solver can see who plays alike."""
    if isinstance(against, Mapping):
        against = [Agent(policy, name=name) for name, policy in against.items()]
    known: list[tuple[Any, Agent]] = [] if is_actor(agent.policy) else [(agent.name, agent)]
    opponents = []
    for at, given in enumerate(against if isinstance(against, list | tuple) else [against], 1):
        same = (it for key, it in known if key is given or (type(given) is str and key == given))
        opponents.append(next(same, None) or entrant(given, task, f"opponent {at}"))
        known.append((given, opponents[-1]))
    return opponents


def notes_of(agents: Iterable[Agent]) -> list[str]:
    return list(dict.fromkeys(text for agent in agents for text in agent.notes))


def deals_for(agents: Iterable[Agent], asked: int | None) -> int:
    """For each match. An actor is asked one choice at a time, so by default it plays far fewer."""
    if asked is not None:
        return asked
    return ACTOR_DEALS if any(is_actor(it.policy) for it in agents) else 400_000
