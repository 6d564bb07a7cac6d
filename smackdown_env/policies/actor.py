"""Actors: agents that give one action at a time, and may search, sample, remember or ask."""

import copy
import random
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, TypeGuard

import numpy as np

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


class Sampler(Actor):
    """An actor of ours that plays by chance. Whoever plays an episode with it hands it `coins`,
    numbers from 0 to 1, so that the seed of a match or an audit fixes its play."""

    def __init__(self) -> None:
        self.coins = coins_from(np.random.default_rng())

    def toss(self, chance: float) -> Action:
        return DECLARE if next(self.coins) < chance else PASS


def coins_from(rng: np.random.Generator) -> Iterator[float]:
    return iter(rng.random, None)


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


def reset_actors(agents: Iterable[object], rng: np.random.Generator) -> None:
    for agent in agents:
        if isinstance(agent, Sampler):
            agent.coins = coins_from(rng)
        if is_actor(agent):
            call_users("the actor", agent.reset)


def twin_of(actor: Actor) -> Actor:
    """A copy for another seat or another worker, which shares no memory and no luck."""
    copies: dict[int, Any] = {}
    twin: Actor = call_users("copying the actor", copy.deepcopy, actor, copies)
    for original in copies.get(id(copies), []):  # where deepcopy lists all that it has copied
        _give_own_stream(copies[id(original)], original)
    return twin


def _give_own_stream(twin: Any, original: Any) -> None:
    """If they are random generators, seed the copy from the original."""
    torch = sys.modules.get("torch")  # if it is not loaded, there are none of its generators
    if isinstance(original, np.random.BitGenerator):
        twin.state = type(original)(original.random_raw(4)).state
    elif isinstance(original, random.Random):
        twin.seed(original.getrandbits(128))
    elif torch and isinstance(original, torch.Generator):
        seed = torch.randint(1 << 62, (), generator=original, device=original.device)
        twin.manual_seed(int(seed))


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
