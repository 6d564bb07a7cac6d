"""The border with users' code. Every call of a policy, actor, learner or network crosses here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, cause, shown
from smackdown_env.game.actions import MASKS, MAY_DECLARE
from smackdown_env.game.observation import Masks, Observations

Chances = NDArray[np.float64]

_SUM_TOLERANCE = {"float16": 2e-3, "bfloat16": 2e-2}  # and 1e-4 for any wider type
_MASKED_TOLERANCE = 1e-7  # a softmax over very negative logits may not reach exactly 0


@contextmanager
def users_code(who: str) -> Iterator[None]:
    """An error in this block reaches the user as one line, which says where it was raised."""
    try:
        yield
    except (SmackdownError, MemoryError):
        raise
    except Exception as error:
        raise SmackdownError(f"{who} raised {cause(error)}") from error


def call_users(who: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function. It gets copies of our arrays, which it may change or keep."""
    copies = [it.copy() if isinstance(it, np.ndarray) else it for it in arguments]
    with users_code(who):
        return function(*copies)


def checked_answer(policy: Callable[..., Any], observations: Observations) -> Chances:
    """A user's policy's chance of declaring, in these real choices."""
    masks = np.tile(MASKS[MAY_DECLARE], (len(observations), 1))
    answer = call_users("the policy", policy, observations, masks)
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
    draw, declare, passing = chances.T
    # Each test is worded so that NaN fails it.
    if not (
        chances.min() >= 0
        and np.abs(draw + declare + passing - 1).max() <= tolerance
        and (chances * (masks == 0)).max() <= _MASKED_TOLERANCE
    ):
        raise _first_fault(chances, masks, tolerance)
    declaring: Chances = declare / (draw + declare + passing)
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
