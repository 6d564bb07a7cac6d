"""Actions, their masks, and what becomes of an action that the mask rules out."""

import operator
import warnings
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.errors import SmackdownError, shown


class Action(IntEnum):
    """In answer to a wager, `DECLARE` calls and `PASS` folds."""

    DRAW = 0
    DECLARE = 1
    PASS = 2


ACTIONS = len(Action)

DRAW, DECLARE, PASS = Action

WAITING, MUST_DRAW, MUST_PASS, MAY_DECLARE = range(4)
"""The situations that a player can be in. Each is a row of `MASKS`."""

MASKS = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1], [0, 1, 1]], dtype=np.int8)

_ALL = tuple(Action)
_ALLOWED = "0 (draw), 1 (declare) or 2 (pass)"


def mask_of(legal: list[Action]) -> NDArray[np.int8]:
    return _mask_of(*legal).copy()


@cache
def _mask_of(*legal: Action) -> NDArray[np.int8]:
    return np.array([action in legal for action in Action], dtype=np.int8)


def not_an_action(value: object) -> SmackdownError:
    return SmackdownError(f"{shown(value)} is not an action: use {_ALLOWED}")


def as_action(value: Any) -> Action:
    """`value` as an action, if it is any kind of integer from 0 to 2."""
    try:
        index = operator.index(value)
    except TypeError:
        raise not_an_action(value) from None
    if not 0 <= index < ACTIONS or value is True or value is False:
        raise not_an_action(value)
    return _ALL[index]


def as_actions(values: ArrayLike, count: int) -> NDArray[np.int64]:
    """`values` as an array of `count` actions."""
    try:
        given = np.asarray(values)
    except ValueError:
        raise SmackdownError(f"expected {count} actions in a flat list") from None
    if given.shape != (count,):
        raise SmackdownError(f"expected {count} actions, one a table, not shape {given.shape}")
    if given.dtype.kind not in "iu":
        raise SmackdownError(f"actions must be integers, {_ALLOWED}, not {given.dtype}")
    actions = np.ascontiguousarray(given, dtype=np.int64)
    # Read as unsigned, a negative number is a huge one, so one pass checks both ends.
    unsigned = actions.view(np.uint64)
    worst = unsigned.argmax()
    if unsigned[worst] >= ACTIONS:
        raise not_an_action(given[worst].item())
    return actions


class Referee:
    """Objects to masked-out actions: by raising if strict, else with one warning."""

    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self._warned = False

    def review(
        self,
        actions: NDArray[np.int64],
        masks: NDArray[np.int8],
        idle: NDArray[np.bool_] | bool = False,
    ) -> NDArray[np.bool_]:
        """Object to the first masked-out action of a batch, and mark them all."""
        illegal: NDArray[np.bool_] = masks.take(np.arange(0, masks.size, ACTIONS) + actions) == 0
        illegal &= np.logical_not(idle)
        if illegal.any():
            table = illegal.argmax()
            self.object_to(actions[table], masks[table], f"the player at table {table}")
        return illegal

    def object_to(self, action: int, mask: NDArray[np.int8], who: str) -> None:
        if self._warned:
            return
        legal = " or ".join(each.name for each in Action if mask[each])
        complaint = f"{who} may not {Action(action).name} now, only {legal}"
        if self.strict:
            raise SmackdownError(complaint)
        self._warned = True
        warnings.warn(
            f"{complaint}. A masked-out action becomes a draw or a pass; "
            "use the action mask, or strict=True to raise.",
            stacklevel=4,
        )
