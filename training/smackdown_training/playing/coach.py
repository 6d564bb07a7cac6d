"""Hints, and a review of the choices made in each deal."""

import dataclasses
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from smackdown_env.errors import SmackdownError
from smackdown_env.game import DECLARE, Action, Rules
from smackdown_env.policies.policy import EAGER, PlainPolicy
from smackdown_env.solver import Explanation
from smackdown_training.evaluation.results import as_plain
from smackdown_training.playing.human_game import Position

MAX_UNREVIEWED = 500  # choices in one game


class Choice(NamedTuple):
    deal: int
    opponents: Sequence[PlainPolicy]
    position: Position
    action: Action


class Coach:
    """It compares your choices with those of a player who then finishes the deal for you.

    At two players that is the best response to your opponent, so no choice can gain on it. At
    more it is the `adviser`, whom you may beat.
    """

    def __init__(self, rules: Rules, adviser: PlainPolicy | None) -> None:
        self._rules, self._adviser = rules, adviser
        self._lock = threading.Lock()
        self.unreviewed: deque[Choice] = deque(maxlen=MAX_UNREVIEWED)
        self._reviewed: list[dict[str, Any]] = []
        self._given_away = 0.0

    def weigh(self, position: Position, opponents: Sequence[PlainPolicy]) -> Explanation:
        """Its `declares` is that of whoever plays on."""
        if self._adviser:
            return position.explained(self._rules, self._adviser, opponents)
        found = position.explained(self._rules, EAGER, opponents, playing_on=None)
        declares = found.declare_value is not None and found.declare_value >= found.pass_value.lower
        return dataclasses.replace(found, declares=float(declares))

    def review(self, between_choices: Callable[[], None]) -> dict[str, Any]:
        """Review every choice of the deals that have ended, and give the latest deal's."""
        with self._lock:
            while self.unreviewed:
                between_choices()
                row = self._review_one(self.unreviewed.popleft())
                self._given_away += row.get("cost", 0)
                self._reviewed = [*(it for it in self._reviewed if it["deal"] == row["deal"]), row]
            return {"choices": self._reviewed, "given_away": self._given_away}

    def _review_one(self, choice: Choice) -> dict[str, Any]:
        declared = choice.action == DECLARE
        row = {"deal": choice.deal, **choice.position._asdict(), "declared": declared}
        try:
            found = self.weigh(choice.position, choice.opponents)
        except SmackdownError as error:
            return row | {"error": str(error)}
        lead = float(found.declare_value or 0) - found.pass_value
        lost = max(0.0, -lead if declared else lead)  # beside the better action
        cost = (found.declares - declared) * lead  # beside what whoever plays on would do
        return row | {"explanation": as_plain(found), "lost": lost, "cost": cost}
