"""Hints, and a review of the choices made in each deal."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from smackdown_env.errors import message_of
from smackdown_env.game.actions import DECLARE, Action
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import Bounds, Worth
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver import Explanation
from smackdown_env.solver.limits import explains_in_seconds
from smackdown_training.evaluation.as_data import as_plain
from smackdown_training.playing.human_game import Position

MAX_UNREVIEWED = 500  # choices in one game
DEALS_KEPT = 50  # the latest, whose lines can be opened


class Choice(NamedTuple):
    deal: int
    opponents: Sequence[PlainPolicy]
    position: Position
    action: Action


class Coach:
    """It charges each choice with what the other action is certain to have been worth beyond it.

    The best response to your opponents finishes the deal for you. Where that would take long, the
    `stand_in` does, in simulated deals, and "certain" means outside both 95% intervals.
    """

    def __init__(self, rules: Rules, stand_in: PlainPolicy) -> None:
        self._rules, self._stand_in = rules, stand_in
        self._lock = threading.Lock()
        self.unreviewed: deque[Choice] = deque(maxlen=MAX_UNREVIEWED)
        self.reviews = 0  # calls of `review_next`, so that each has a number of its own
        self.lines: dict[str, Any] = {"choices": [], "given_away": 0.0}

    def weigh(self, position: Position, opponents: Sequence[PlainPolicy]) -> Explanation:
        quick = explains_in_seconds(self._rules, opponents, len(position.hand.split()))
        how: dict[str, Any] = {"playing_on": None} if quick else {"simulate": True}
        return position.explained(self._rules, self._stand_in, opponents, **how)

    def review_next(self) -> None:
        """Review the choice that has waited longest. It waits until its line is written."""
        with self._lock:
            if self.unreviewed:
                row = self._review_one(self.unreviewed[0])
                kept = (it for it in self.lines["choices"] if it["deal"] > row["deal"] - DEALS_KEPT)
                given_away = self.lines["given_away"] + row.get("lost", 0)
                self.lines = {"choices": [*kept, row], "given_away": given_away}
                self.unreviewed.popleft()
            self.reviews += 1

    def _review_one(self, choice: Choice) -> dict[str, Any]:
        declared = choice.action == DECLARE
        row = {"deal": choice.deal, **choice.position._asdict(), "declared": declared}
        try:
            found = self.weigh(choice.position, choice.opponents)
        except Exception as error:  # or every later choice would wait behind this one for ever
            return row | {"error": message_of(error)}
        assert found.declare_value is not None  # or there was no choice
        worths = found.declare_value, found.pass_value
        chosen, other = worths if declared else reversed(worths)
        lost = round(max(0.0, _as_shown(other).lower - _as_shown(chosen).upper), 3)
        return row | {"explanation": as_plain(found), "lost": lost}


def _as_shown(worth: Worth) -> Bounds:
    """As `figure` in the page's worth.js has it, so that a charge is a difference of what is seen.
    A margin is rounded up, and so still holds."""
    step = Decimal("0.001" if worth.exact else "0.01")
    value = float(Decimal(float(worth)).quantize(step, ROUND_HALF_UP))
    margin = 0 if worth.exact else math.ceil(100 * max(worth.upper - value, value - worth.lower))
    return Bounds(value - margin / 100, value + margin / 100)
