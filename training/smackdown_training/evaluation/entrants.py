"""From specs, or from the user's own objects, to agents that are ready to be measured."""

import dataclasses
import os
import warnings
from collections.abc import Iterable
from typing import Any

from smackdown_agents.files import Agent
from smackdown_agents.specs import kind_of, load_agent
from smackdown_env.game.lists import Games
from smackdown_env.game.rules import Rules
from smackdown_env.policies.actor import Actor, is_actor
from smackdown_env.policies.lists import other_rules_note, seated_at
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Pool
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.settings.numbers import ACTOR_DEALS
from smackdown_training.waiting import solve_in_view


def entrant(given: Any, games: Games, name: str = "the agent", keep_pool: bool = False) -> Agent:
    """Its policy is an actor, or is seated. A pool becomes one policy, unless it is to be kept."""
    if isinstance(given, str | os.PathLike):
        if isinstance(given, str) and kind_of(given).solves and isinstance(games, Rules):
            solve_in_view(games, asked=True)
        agent = load_agent(given, games)
    elif isinstance(given, Agent):
        agent = given
    else:
        named = isinstance(given, PlainPolicy) and given.name != PlainPolicy.name
        agent = Agent(given, name=given.name if named else name)
    policy, notes = agent.policy, list(agent.notes)
    if isinstance(policy, Pool) and isinstance(games, Rules) and not keep_pool:
        policy = as_one_policy(policy, games)
    elif not isinstance(policy, Pool | Actor):
        policy = seated_at(policy, games, remembering=True)
        notes += policy.notes
    for text in notes:
        warnings.warn(text, stacklevel=1)
    if isinstance(policy, PlainPolicy):
        notes += filter(None, [other_rules_note(policy, games)])  # seating has warned of it
    return dataclasses.replace(agent, policy=policy, notes=tuple(dict.fromkeys(notes)))


def entrants(specs: Iterable[str], games: Games) -> dict[str, Agent]:
    return {spec: entrant(spec, games) for spec in dict.fromkeys(specs)}


def notes_of(agents: Iterable[Agent]) -> list[str]:
    return list(dict.fromkeys(text for agent in agents for text in agent.notes))


def deals_for(agents: Iterable[Agent], asked: int | None) -> int:
    """For each match. An actor is asked one choice at a time, so by default it plays far fewer."""
    return asked or (ACTOR_DEALS if any(is_actor(it.policy) for it in agents) else 400_000)
