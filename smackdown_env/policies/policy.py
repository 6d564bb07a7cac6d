"""What a policy is, how its answers are checked, and the default opponent."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import ACTIONS, DECLARE, PASS
from smackdown_env.game.observation import (
    ANSWERING_AT,
    COMBINATION_AT,
    OBSERVATION_SIZE,
    SIZES,
    Masks,
    Observations,
    is_answering,
    plain_size,
    sorted_ranks,
)
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import first_memory
from smackdown_env.game.state import View
from smackdown_env.policies.actor import Actor, is_actor
from smackdown_env.policies.answers import Chances, checked_answer

Probabilities = NDArray[np.floating[Any]]

Policy = Callable[[Observations, Masks], Probabilities]
"""`(observations[B, D], masks[B, 3]) -> probabilities[B, 3]`.

A policy whose attribute `symmetric` is true promises to treat interchangeable ranks alike. One
whose attribute `series` is true is given the observations of a series, with their memory.
"""


class BuiltInPolicy(ABC):
    """One of our policies. It gives only a chance of declaring: quick to make, and to check.

    Attributes:
        size: of the observations that it understands, if it cannot take both.
        made_for: the rules that it was trained or solved for.
        series: the length of those that it was made for, whose entries `size` leaves out.
        needs_past: whether in a series it needs the past deals themselves, and not just the memory.
        noted_for: rules that its user already knows it to be playing, so no warning is due.
        pure: false if it calls a user's code, which might sample, remember or mix up a batch.
    """

    symmetric = True
    pure = True
    size: int | None = None
    made_for: Rules | None = None
    series: int | None = None
    needs_past = False
    name = "the policy"
    noted_for: Rules | None = None

    @abstractmethod
    def declaring(self, observations: Observations) -> NDArray[Any] | float:
        """The chance of declaring in these real choices: one for each, or one for all."""

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        observations, masks = np.asarray(observations), np.asarray(masks)
        if observations.ndim == masks.ndim == 1:
            row: Probabilities = self(observations[None], masks[None])[0]
            return row
        shaped = observations.ndim == 2 and masks.shape == (len(observations), ACTIONS)
        if not shaped or observations.shape[1] not in SIZES:
            raise SmackdownError(
                f"a policy takes observations (B, {SIZES[0]} or {SIZES[1]}) and masks "
                f"(B, {ACTIONS}), not {observations.shape} and {masks.shape}"
            )
        chance, choices = np.zeros(len(masks)), np.flatnonzero(masks[:, DECLARE])
        chance[choices] = _answer(self, observations[choices])
        return declaring_with(chance, masks)

    def recalling(self, past: Sequence[View], memory: Observations) -> Policy:
        """How it plays one deal of a series, as a policy for that deal alone."""
        return HeldStill(self, memory) if self.series else self

    def labelled(self, name: str, made_for: Rules | None, noted_for: Rules | None = None) -> Self:
        """A copy with these attributes."""
        twin = copy.copy(self)
        twin.name, twin.made_for, twin.noted_for = name, made_for, noted_for
        return twin


@dataclass(unsafe_hash=True)
class FixedChance(BuiltInPolicy):
    """Declares, and calls, with one fixed chance, whatever the hand."""

    chance: float

    def declaring(self, observations: Observations) -> float:
        return self.chance


EAGER = FixedChance(1.0)


class _Wrapping(BuiltInPolicy):
    def __init__(self, policy: Policy) -> None:
        self.policy, self.pure = policy, is_pure(policy)
        if isinstance(policy, BuiltInPolicy):
            self.name, self.size, self.made_for = policy.name, policy.size, policy.made_for
            self.noted_for = policy.noted_for


class Symmetrised(_Wrapping):
    """Sorts the interchangeable ranks of each hand, and then asks another policy."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.series = series_of(policy)

    def declaring(self, observations: Observations) -> Chances:
        return ask(self.policy, sorted_ranks(observations))


class HeldStill(_Wrapping):
    """A policy for series, with one memory in every deal."""

    def __init__(self, policy: Policy, memory: Observations) -> None:
        super().__init__(policy)
        self.symmetric, self._memory = is_symmetric(policy), memory.copy()

    def declaring(self, observations: Observations) -> Chances:
        return ask(
            self.policy, np.hstack([observations, np.tile(self._memory, (len(observations), 1))])
        )


def series_of(policy: object) -> int | None:
    return getattr(policy, "series", None) or None


def recalling(policy: Policy, past: Sequence[View], memory: Observations) -> Policy:
    """`BuiltInPolicy.recalling`, for a user's policy too."""
    if isinstance(policy, BuiltInPolicy):
        return policy.recalling(past, memory)
    return HeldStill(policy, memory) if series_of(policy) else policy


def check_policy(policy: object) -> Policy:
    if isinstance(policy, str):
        raise SmackdownError(
            f"a policy is a callable, not the text {shown(policy)}: "
            f"use smackdown_agents.load({shown(policy)}, rules)"
        )
    if is_actor(policy) or (isinstance(policy, type) and issubclass(policy, Actor)):
        raise SmackdownError(
            "this needs a policy, and an actor gives only one action at a time. To grade it, use "
            "smackdown_training.audit, or `smackdown evaluate AGENT --choices N`"
        )
    if not callable(policy):
        raise SmackdownError(
            f"a policy is a callable (observations, masks) -> probabilities, not {shown(policy)}"
        )
    return policy


def is_symmetric(policy: object) -> bool:
    return bool(getattr(policy, "symmetric", False))


def is_pure(policy: object) -> bool:
    """Whether we know that its answer depends on the observation alone."""
    return isinstance(policy, BuiltInPolicy) and policy.pure


def _with_its_memory(policy: Policy, observations: Observations) -> Observations:
    """Only a policy for series sees a memory. If there is none, it sees that of a first deal."""
    plain = plain_size(observations.shape[1])
    if not series_of(policy):
        return observations[:, :plain]
    if plain < observations.shape[1]:
        return observations
    return np.hstack([observations, np.tile(first_memory(), (len(observations), 1))])


def _answer(policy: BuiltInPolicy, observations: Observations) -> Any:
    """Its chance of declaring, even if it knows no wager and the game has one, or the reverse."""
    if not len(observations):
        return 0.0
    seen, size = _with_its_memory(policy, observations), plain_size(observations.shape[1])
    if policy.size in (None, size):
        return policy.declaring(seen)
    if size == OBSERVATION_SIZE:
        return policy.declaring(np.insert(seen, ANSWERING_AT, 0, axis=1))
    holds = seen[:, COMBINATION_AT] == 0
    chance, own_turn = holds.astype(np.float64), holds & ~is_answering(seen)
    chance[own_turn] = _answer(policy, np.delete(seen[own_turn], ANSWERING_AT, axis=1))
    return chance


def ask(policy: Policy, observations: Observations, masks: Masks | None = None) -> Chances:
    """The policy's chance of declaring in these real choices, once its answer is checked."""
    if not isinstance(policy, BuiltInPolicy):
        return checked_answer(policy, _with_its_memory(policy, observations), masks)
    chance = np.empty(len(observations))
    chance[:] = _answer(policy, observations)
    if math.isnan(chance.sum()):
        raise SmackdownError(f"{policy.name} returned NaN, but probabilities must be finite")
    return chance


def choose(
    policy: Policy, observations: Observations, masks: Masks, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Sample the policy's action in these real choices."""
    declares = rng.random(len(masks)) < ask(policy, observations, masks)
    return np.array([PASS, DECLARE], dtype=np.int64).take(declares)


def declaring_with(chance: NDArray[Any] | float, masks: Masks) -> Chances:
    """The probabilities of a player who declares with this chance wherever that is legal."""
    draw, declare, passing = np.asarray(masks).T
    declaring = declare * chance
    return np.stack([draw, declaring, passing - declaring], axis=1, dtype=np.float64)
