"""Actors: agents that give one action at a time, and may search, sample, remember or ask."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeGuard

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import DECLARE, PASS, Action, as_action
from smackdown_env.game.state import View
from smackdown_env.policies.border import call_users


class Actor(ABC):
    """Subclass it. It is asked only about real choices, and is never in two deals at once."""

    @abstractmethod
    def act(self, view: View) -> Action:
        """`DECLARE` or `PASS`. In answer to a wager, they call and fold."""

    def reset(self) -> None:  # noqa: B027 (most remember nothing)
        """A new episode begins, so forget everything."""


def is_actor(agent: object) -> TypeGuard[Actor]:
    return isinstance(agent, Actor)


def action_of(actor: Actor, view: View) -> Action:
    """The actor's choice, once it is checked."""
    answer = call_users("the actor", actor.act, view)
    if (
        isinstance(answer, bool)
        or not isinstance(answer, Integral)
        or answer not in (DECLARE, PASS)
    ):
        raise SmackdownError(f"the actor returned {shown(answer)}, not Action.DECLARE or PASS")
    return as_action(answer)


def reset_actors(agents: Iterable[object]) -> None:
    for agent in agents:
        if is_actor(agent):
            call_users("the actor", agent.reset)


def twin_of(actor: Actor) -> Actor:
    """A copy for another seat or another worker, so that the two share no memory."""
    twin: Actor = call_users("copying the actor", copy.deepcopy, actor)
    return twin


def kept_apart(agents: Sequence[Any]) -> list[Any]:
    """The agents, with a twin wherever an actor would sit in a second seat."""
    return [
        twin_of(agent) if is_actor(agent) and any(agent is it for it in agents[:at]) else agent
        for at, agent in enumerate(agents)
    ]


def unreadable_replies(*agents: object) -> int:
    """So far. An actor that reads a model's replies counts them in `unreadable`."""
    distinct = {id(agent): agent for agent in agents if is_actor(agent)}
    return sum(getattr(agent, "unreadable", 0) for agent in distinct.values())
