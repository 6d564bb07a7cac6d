"""Hints, and a review of the choices made in each deal."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE, Action
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.progress import Progress
from smackdown_env.solver import Explanation
from smackdown_env.solver.limits import explains_in_seconds
from smackdown_training.evaluation.as_data import as_plain
from smackdown_training.playing.human_game import Position

MAX_UNREVIEWED = 500  # choices in one game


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
        self._reviewed: list[dict[str, Any]] = []
        self._given_away = 0.0

    def weigh(self, position: Position, opponents: Sequence[PlainPolicy]) -> Explanation:
        quick = explains_in_seconds(self._rules, opponents, len(position.hand.split()))
        how: dict[str, Any] = {"playing_on": None} if quick else {"simulate": True}
        return position.explained(self._rules, self._stand_in, opponents, **how)

    def review(self, progress: Progress) -> dict[str, Any]:
        """Review every choice of the deals that have ended, and give the latest deal's."""
        with self._lock:
            done = 0
            while self.unreviewed:
                progress(done / (done + len(self.unreviewed)))
                done += 1
                row = self._review_one(self.unreviewed.popleft())
                self._given_away += row.get("lost", 0)
                self._reviewed = [*(it for it in self._reviewed if it["deal"] == row["deal"]), row]
            return {"choices": self._reviewed, "given_away": self._given_away}

    def _review_one(self, choice: Choice) -> dict[str, Any]:
        declared = choice.action == DECLARE
        row = {"deal": choice.deal, **choice.position._asdict(), "declared": declared}
        try:
            found = self.weigh(choice.position, choice.opponents)
        except SmackdownError as error:
            return row | {"error": str(error)}
        assert found.declare_value is not None  # or there was no choice
        worths = found.declare_value, found.pass_value
        chosen, other = worths if declared else reversed(worths)
        lost = round(max(0.0, other.lower - chosen.upper), 3)  # as shown, so that the lines add up
        return row | {"explanation": as_plain(found), "lost": lost}
