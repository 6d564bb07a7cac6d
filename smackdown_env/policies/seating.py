"""Who sits in a seat: one policy, or a pool to draw from."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, real_number, shown
from smackdown_env.game.actions import Action, as_action
from smackdown_env.game.engine import Chooser, Game
from smackdown_env.game.memory import first_memory
from smackdown_env.game.observation import own_size
from smackdown_env.game.rules import Rules
from smackdown_env.game.state import View
from smackdown_env.game.task import Task
from smackdown_env.policies.actor import (
    Actor,
    Sampler,
    action_of,
    is_actor,
    kept_apart,
    reset_actors,
    twin_of,
)
from smackdown_env.policies.binding import ready_for
from smackdown_env.policies.policy import (
    EAGER,
    PlainPolicy,
    Policy,
    as_plain_policy,
    for_single_deals,
)

LEARNER = 0


class Pool:
    """Policies from which a seat's player is drawn anew at the start of every episode.

    A member may be a pool itself.
    """

    def __init__(
        self, policies: Iterable["Policy | Pool"], weights: Iterable[float] | None = None
    ) -> None:
        members = list(policies)
        if not members:
            raise SmackdownError("a pool needs at least one policy")
        given = [1.0] * len(members) if weights is None else list(weights)
        shares = [real_number("a pool's weight", weight, 0) for weight in given]
        if len(shares) != len(members) or not 0 < sum(shares) < math.inf:
            raise SmackdownError(
                f"a pool of {len(members)} needs as many weights, "
                f"with a finite sum above 0, not {shown(given)}"
            )
        flat: list[tuple[Policy, float]] = []
        for member, share in zip(members, shares, strict=True):
            if isinstance(member, Pool):
                inner = zip(member.policies, member.weights, strict=True)
                flat += [(policy, weight * share / sum(shares)) for policy, weight in inner]
            else:
                as_plain_policy(member)  # which refuses what is no policy
                flat.append((member, share / sum(shares)))
        self.policies: tuple[Policy, ...] = tuple(policy for policy, _ in flat)
        self.weights: tuple[float, ...] = tuple(weight for _, weight in flat)

    @property
    def symmetric(self) -> bool:
        return all(as_plain_policy(it).symmetric for it in self.policies)


Player = Policy | Pool
AnyAgent = Player | Actor
Opponent = Player | Sequence[Player] | None


def for_each_seat(players: Any, seats: int) -> list[Any]:
    """One player for each of the other `seats`, from one for all or a list with one for each."""
    if isinstance(players, str) or not isinstance(players, Sequence):
        return [players] * seats
    if len(players) not in (1, seats):
        wanted = f"1 or {seats}" if seats > 1 else "1"
        raise SmackdownError(f"{len(players)} opponents for {seats + 1} players: give {wanted}")
    return list(players) * (seats // len(players))


class Seating:
    """The players of some seats: all their policies, as `given` and as seated, to draw from."""

    def __init__(self, task: Task, players: Opponent, seats: int) -> None:
        """None means `eager`."""
        given = for_each_seat(EAGER if players is None else players, seats)
        # One player for all the seats is seated once, and its seats are drawn for together.
        is_a_list = isinstance(players, Sequence) and len(players) > 1
        self._seats, self._players = seats, given if is_a_list else given[:1]
        pools = (each if isinstance(each, Pool) else Pool([each]) for each in self._players)
        self.given = [policy for pool in pools for policy in pool.policies]
        self.policies = [for_single_deals(ready_for(policy, task)) for policy in self.given]

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """For `count` episodes, each seat's policy as an index into `policies`."""
        drawn, first = np.empty((count, self._seats), dtype=np.int64), 0
        width = self._seats // len(self._players)
        for at, player in enumerate(self._players):
            seats = drawn[:, at : at + width]
            if isinstance(player, Pool):
                seats[:] = first + rng.choice(len(player.weights), seats.shape, p=player.weights)
                first += len(player.weights)
            else:
                seats[:], first = first, first + 1
        return drawn


def seat_together(
    seatings: Sequence[Seating], count: int, rng: np.random.Generator
) -> tuple[dict[int, PlainPolicy], NDArray[np.int64]]:
    """Every distinct policy, by the id of the one that was given; and for `count` episodes, each
    seat's as an index among them."""
    distinct: dict[int, PlainPolicy] = {}
    drawn = []
    for seating in seatings:
        distinct |= zip(map(id, seating.given), seating.policies, strict=True)
        numbers = np.array([list(distinct).index(id(it)) for it in seating.given])
        drawn.append(numbers[seating.draw(count, rng)])
    return distinct, np.hstack(drawn)


class SeatsAtOneTable:
    """Seats where one deal is played at a time, so that each may hold an actor."""

    # By an actor's id, the seats that have it. Other seats get a twin.
    _holding: "WeakValueDictionary[int, SeatsAtOneTable]" = WeakValueDictionary()

    def __init__(
        self, task: Task, agents: AnyAgent | Sequence[AnyAgent] | None, seats: int
    ) -> None:
        given = for_each_seat(agents, seats)
        self._actors = {at: it for at, it in enumerate(kept_apart(given)) if is_actor(it)}
        for at, actor in self._actors.items():
            if self._holding.setdefault(id(actor), self) is not self:
                self._actors[at] = twin_of(actor)
        players: Any = [EAGER if is_actor(it) else it for it in given] if self._actors else agents
        self._seating = Seating(task, players, seats)

    def draw(
        self, rules: Rules, rng: np.random.Generator
    ) -> tuple[list[PlainPolicy | Actor], list[int]]:
        """Each seat's agent for a new episode of `rules`, and its number in its pool."""
        members = self._seating.draw(1, rng)[0].tolist()
        reset_actors(self._actors.values(), rng)
        policies = [self._seating.policies[it].at(rules) for it in members]
        return [self._actors.get(at, policy) for at, policy in enumerate(policies)], members


def seat_of(agent: PlainPolicy | Actor, rng: np.random.Generator) -> Chooser:
    return partial(move_of, agent, rng=rng)


def move_of(agent: PlainPolicy | Actor, game: Game, rng: np.random.Generator) -> Action:
    """What the agent does for the player who is to choose in `game`."""
    if isinstance(agent, Actor):
        return action_of(agent, game.view(game.mover))
    return as_action(agent.choose(game.observe(game.mover)[None], rng)[0])


class PolicyActor(Sampler):
    """A policy, asked one choice at a time. One with a memory recalls the view's past."""

    def __init__(self, policy: PlainPolicy) -> None:
        super().__init__()
        self.policy = self._now = policy

    def reset(self) -> None:
        self._now = self.policy

    def act(self, view: View) -> Action:
        if self.policy.encoding.series:
            memory = np.array(view.memory, np.float32) if view.memory else first_memory()
            self._now = self._now.recalling(view.past if view.memory else (), memory)
        seen = view.observation[None, : own_size(view.rules)]
        return self.toss(self._now.at(view.rules).ask(seen)[0])

    def __deepcopy__(self, memo: object) -> Self:
        """Copies share the policy, which remembers nothing."""
        return copy.copy(self)
