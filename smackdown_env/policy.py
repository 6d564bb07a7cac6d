"""What a policy is, how its answers are checked, and the default opponent."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.actions import Action
from smackdown_env.errors import SmackdownError, cause, shown
from smackdown_env.observation import Masks, Observations

Probabilities = NDArray[np.floating[Any]]

Policy = Callable[[Observations, Masks], Probabilities]
"""`(observations[B, D], masks[B, 3]) -> probabilities[B, 3]`.

A policy whose attribute `symmetric` is true promises to treat interchangeable ranks alike.
"""

_SUM_TOLERANCE = 1e-4
_MASKED_TOLERANCE = 1e-7  # a softmax over very negative logits may not reach exactly 0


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


def is_symmetric(policy: Policy) -> bool:
    return bool(getattr(policy, "symmetric", False))


def ask(policy: Policy, observations: Observations, masks: Masks) -> NDArray[np.float64]:
    """The policy's chance of declaring in these real choices, once its answer is checked."""
    if isinstance(policy, OwnPolicy):
        chance = np.empty(len(masks))
        chance[:] = policy.declaring(observations)
        if not math.isnan(chance.sum()):
            return chance
    try:
        answer = policy(observations, masks.copy())  # the copy keeps our checks out of its reach
    except Exception as error:
        raise SmackdownError(f"the policy raised {cause(error)}") from error
    try:
        chances = np.asarray(answer, dtype=np.float64)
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
        and np.abs(draw + declare + passing - 1).max() <= _SUM_TOLERANCE
        and (chances * (masks == 0)).max() <= _MASKED_TOLERANCE
    ):
        raise _first_fault(chances, masks)
    declaring: NDArray[np.float64] = declare * masks[:, Action.DECLARE] / (draw + declare + passing)
    return declaring


def _first_fault(chances: NDArray[np.float64], masks: Masks) -> SmackdownError:
    with np.errstate(invalid="ignore"):
        faults = {
            "be finite": ~np.isfinite(chances).all(axis=1),
            "not be negative": (chances < 0).any(axis=1),
            "be 0 on a masked action": (chances * (masks == 0) > _MASKED_TOLERANCE).any(axis=1),
            "sum to 1": np.abs(chances.sum(axis=1) - 1) > _SUM_TOLERANCE,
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
    return np.subtract(Action.PASS.value, declares, dtype=np.int64)  # DECLARE is PASS - 1


def declaring_with(chance: NDArray[Any] | float, masks: Masks) -> NDArray[np.float64]:
    """The probabilities of a player who declares with this chance wherever that is legal."""
    draw, declare, passing = np.asarray(masks).T
    declaring = declare * chance
    return np.stack([draw, declaring, passing - declaring], axis=1, dtype=np.float64)


class OwnPolicy(ABC):
    """One of our policies. It gives only a chance of declaring: quick to make, and to check."""

    symmetric = True

    @abstractmethod
    def declaring(self, observations: Observations) -> NDArray[Any] | float:
        """The chance of declaring, for each row or for all, if that were legal."""

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        return declaring_with(self.declaring(observations), masks)


class Habit(OwnPolicy):
    """Declares with one fixed chance, whatever the combination."""

    def __init__(self, chance: float) -> None:
        self.chance = chance

    def declaring(self, observations: Observations) -> float:
        return self.chance


EAGER = Habit(1.0)
