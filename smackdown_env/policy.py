"""What a policy is, how its answers are checked, and the default opponent."""

import copy
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from smackdown_env.actions import ACTIONS, DECLARE, MASKS, MAY_DECLARE, PASS
from smackdown_env.errors import SmackdownError, cause, shown
from smackdown_env.observation import (
    COMBINATION_AT,
    OBSERVATION_SIZE,
    Masks,
    Observations,
    is_answering,
    observation_size,
    sorted_ranks,
)
from smackdown_env.rules import Rules, describe_game, same_game

Probabilities = NDArray[np.floating[Any]]
Chances = NDArray[np.float64]

Policy = Callable[[Observations, Masks], Probabilities]
"""`(observations[B, D], masks[B, 3]) -> probabilities[B, 3]`.

A policy whose attribute `symmetric` is true promises to treat interchangeable ranks alike.
"""

_SUM_TOLERANCE = {"float16": 2e-3, "bfloat16": 2e-2}  # and 1e-4 for any wider type
_MASKED_TOLERANCE = 1e-7  # a softmax over very negative logits may not reach exactly 0
_SIZES = (OBSERVATION_SIZE, OBSERVATION_SIZE + 1)
_AT_OTHER_SIZE = {
    OBSERVATION_SIZE: "Knowing no wager, it never bluffs, and calls with any combination",
    OBSERVATION_SIZE + 1: "Expecting a wager, it declares as it would bet, where it may",
}


class OwnPolicy(ABC):
    """One of our policies. It gives only a chance of declaring: quick to make, and to check.

    Attributes:
        size: of the observations that it understands, if it cannot take both.
        made_for: the rules that it was trained or solved for.
    """

    symmetric = True
    size: int | None = None
    made_for: Rules | None = None
    name = "the policy"
    _noted_for: Rules | None = None

    @abstractmethod
    def declaring(self, observations: Observations) -> NDArray[Any] | float:
        """The chance of declaring in these real choices: one for each, or one for all."""

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        observations, masks = np.asarray(observations), np.asarray(masks)
        if observations.ndim == masks.ndim == 1:
            row: Probabilities = self(observations[None], masks[None])[0]
            return row
        shaped = observations.ndim == 2 and masks.shape == (len(observations), ACTIONS)
        if not shaped or observations.shape[1] not in _SIZES:
            raise SmackdownError(
                f"a policy takes observations (B, {_SIZES[0]} or {_SIZES[1]}) and masks "
                f"(B, {ACTIONS}), not {observations.shape} and {masks.shape}"
            )
        chance, choices = np.zeros(len(masks)), np.flatnonzero(masks[:, DECLARE])
        chance[choices] = _at_size(self.size, self.declaring, observations[choices])
        return declaring_with(chance, masks)

    def labelled(self, name: str, made_for: Rules | None, noted_for: Rules | None = None) -> Self:
        """A copy that knows its name and its rules. It gets no note for playing `noted_for`."""
        twin = copy.copy(self)
        twin.name, twin.made_for, twin._noted_for = name, made_for, noted_for
        return twin


@dataclass(unsafe_hash=True)
class Habit(OwnPolicy):
    """Declares, and calls, with one fixed chance, whatever the hand."""

    chance: float

    def declaring(self, observations: Observations) -> float:
        return self.chance


EAGER = Habit(1.0)


class Symmetrised(OwnPolicy):
    """Sorts the interchangeable ranks of each hand, and then asks another policy."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        if isinstance(policy, OwnPolicy):
            self.name, self.size, self.made_for = policy.name, policy.size, policy.made_for
            self._noted_for = policy._noted_for

    def declaring(self, observations: Observations) -> Chances:
        return ask(self._policy, sorted_ranks(observations))


def check_policy(policy: object) -> Policy:
    if isinstance(policy, str):
        raise SmackdownError(
            f"a policy is a callable, not the text {shown(policy)}: "
            f"use smackdown_agents.load({shown(policy)}, rules)"
        )
    if not callable(policy):
        raise SmackdownError(
            f"a policy is a callable (observations, masks) -> probabilities, not {shown(policy)}"
        )
    return policy


def is_symmetric(policy: object) -> bool:
    return bool(getattr(policy, "symmetric", False))


def other_rules_note(policy: Policy, rules: Rules) -> str | None:
    """What a user should know if `policy` was not made for `rules`."""
    if not isinstance(policy, OwnPolicy):
        return None
    playing = f"playing {describe_game(rules)}"
    how = _AT_OTHER_SIZE.get(policy.size or 0) if policy.size != observation_size(rules) else None
    if policy.made_for and not same_game(policy.made_for, rules):
        note = f"{policy.name} was made for {describe_game(policy.made_for)}, and is {playing}"
        return f"{note}. {how}" if how else note
    return how and f"{policy.name} is {playing}. {how}"


def seated(policy: object, rules: Rules) -> Policy:
    """The checked policy, with a warning if it is about to play rules that it was not made for."""
    checked = check_policy(policy)
    noted = checked._noted_for if isinstance(checked, OwnPolicy) else None
    if not (noted and same_game(noted, rules)) and (note := other_rules_note(checked, rules)):
        warnings.warn(note, stacklevel=4)
    return checked


def _at_size(
    size: int | None, declaring: Callable[[Observations], Any], observations: Observations
) -> Any:
    """`declaring`, which understands observations of `size`, applied to those of either size."""
    if not len(observations):
        return 0.0
    if size in (None, observations.shape[1]):
        return declaring(observations)
    if observations.shape[1] == OBSERVATION_SIZE:
        return declaring(np.pad(observations, ((0, 0), (0, 1))))
    holds = observations[:, COMBINATION_AT] == 0
    chance, own_turn = holds.astype(np.float64), holds & ~is_answering(observations)
    chance[own_turn] = _at_size(size, declaring, observations[own_turn, :OBSERVATION_SIZE])
    return chance


def ask(policy: Policy, observations: Observations, masks: Masks | None = None) -> Chances:
    """The policy's chance of declaring in these real choices, once its answer is checked."""
    chance = np.empty(len(observations))
    if isinstance(policy, OwnPolicy):
        chance[:] = _at_size(policy.size, policy.declaring, observations)
        if math.isnan(chance.sum()):
            raise SmackdownError(f"{policy.name} returned NaN, but probabilities must be finite")
        return chance
    try:
        return _checked_answer(policy, observations, masks)
    except _Raised as failure:
        # A plain callable cannot say which size it takes, so the other is tried before giving up.
        other = sum(_SIZES) - observations.shape[1]
        try:
            _checked_answer(policy, np.pad(observations, ((0, 0), (0, 1)))[:, :other])
            chance[:] = _at_size(other, partial(_checked_answer, policy), observations)
        except SmackdownError:
            raise failure from failure.__cause__
    note = f"the policy fails unless it gets {other} numbers. {_AT_OTHER_SIZE[other]}"
    warnings.warn(note, stacklevel=1)
    return chance


class _Raised(SmackdownError):
    """The policy's own code failed."""


def _checked_answer(
    policy: Policy, observations: Observations, masks: Masks | None = None
) -> Chances:
    masks = np.tile(MASKS[MAY_DECLARE], (len(observations), 1)) if masks is None else masks
    try:
        answer: Any = policy(observations, masks.copy())  # the copy keeps our checks out of reach
    except Exception as error:
        raise _Raised(f"the policy raised {cause(error)}") from error
    tolerance = _SUM_TOLERANCE.get(str(getattr(answer, "dtype", "")).removeprefix("torch."), 1e-4)
    try:
        plain = answer.detach().cpu().double() if hasattr(answer, "detach") else answer
        chances = np.asarray(plain, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError):
        raise SmackdownError(f"the policy returned {shown(answer)}, not an array") from None
    if chances.shape != masks.shape:
        raise SmackdownError(
            f"the policy returned shape {chances.shape}, but must return {masks.shape}: "
            "three probabilities for each observation"
        )
    if not len(chances):
        return np.zeros(0)
    draw, declare, passing = chances.T
    # Each test is worded so that NaN fails it.
    if not (
        chances.min() >= 0
        and np.abs(draw + declare + passing - 1).max() <= tolerance
        and (chances * (masks == 0)).max() <= _MASKED_TOLERANCE
    ):
        raise _first_fault(chances, masks, tolerance)
    declaring: Chances = declare * masks[:, DECLARE] / (draw + declare + passing)
    return declaring


def _first_fault(chances: Chances, masks: Masks, tolerance: float) -> SmackdownError:
    with np.errstate(invalid="ignore"):
        faults = {
            "be finite": ~np.isfinite(chances).all(axis=1),
            "not be negative": (chances < 0).any(axis=1),
            "be 0 on a masked action": (chances * (masks == 0) > _MASKED_TOLERANCE).any(axis=1),
            "sum to 1": np.abs(chances.sum(axis=1) - 1) > tolerance,
        }
    rule, rows = next((rule, rows) for rule, rows in faults.items() if rows.any())
    row = rows.argmax()
    return SmackdownError(
        f"the policy returned {chances[row].round(7).tolist()} for the mask {masks[row].tolist()}, "
        f"but probabilities must {rule}"
    )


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
