"""The sittings that the server holds, as their players may see them, and their coach."""

import dataclasses
import secrets
import threading
from collections import OrderedDict, deque
from typing import Any

from smackdown_env.actions import DECLARE, PASS, Action
from smackdown_env.errors import SmackdownError
from smackdown_env.policy import Policy
from smackdown_training.evaluation.results import as_plain
from smackdown_training.sitting import YOU, Position, Sitting

MAX_GAMES = 200
MAX_UNREVIEWED = 500  # choices in one game


class UnknownGameError(SmackdownError):
    """It never was, or has made way for newer ones."""


class HeldGame:
    """`moves` counts the requests that changed it, so that a repeated request changes nothing."""

    def __init__(self, sitting: Sitting, choices: dict[str, Any], notes: list[str]) -> None:
        self.id, self.sitting, self.moves = secrets.token_urlsafe(16), sitting, 0
        self._about = {"id": self.id, **choices, "notes": notes}
        self.adviser: str = choices["adviser"]
        self._lock, self._coaching = threading.RLock(), threading.Lock()
        self._unreviewed: deque[tuple[int, Position, Action]] = deque(maxlen=MAX_UNREVIEWED)
        self._reviewed: list[dict[str, Any]] = []
        self._given_away = 0.0

    def view(self) -> dict[str, Any]:
        """Everything comes from the scene and the events, which hold no hidden card."""
        with self._lock:
            sitting = self.sitting
            return self._about | {
                "moves": self.moves,
                "scene": dataclasses.asdict(sitting.scene),
                "events": list(sitting.events),
                "position": sitting.position and sitting.position._asdict(),
                "payoff": sitting.payoffs and sitting.payoffs[YOU],
                "deals": sitting.deals,
                "totals": list(sitting.totals),
            }

    def move(self, action: str, moves: int) -> dict[str, Any]:
        with self._lock:
            sitting = self.sitting
            if moves != self.moves:
                return self.view()
            if action != "deal":
                sitting.move(DECLARE if action == "declare" else PASS)
            elif sitting.position is None:
                sitting.deal()
            else:
                raise SmackdownError("this deal is not over yet")
            self.moves += 1
            if sitting.position is None:
                self._unreviewed += [(sitting.deals, *choice) for choice in sitting.choices]
            return self.view()

    def coach(self, adviser: Policy) -> dict[str, Any]:
        """Review every choice of the deals that have ended, and give the latest deal's."""
        sitting = self.sitting
        with self._coaching:
            while self._unreviewed:
                deal, position, action = self._unreviewed.popleft()
                row = {"deal": deal, **position._asdict(), "declared": action == DECLARE}
                try:
                    found = position.explained(sitting.rules, adviser, sitting.policies)
                except SmackdownError as error:
                    row["error"] = str(error)
                else:
                    lead = float(found.declare_value or 0) - found.pass_value
                    row |= {
                        "explanation": as_plain(found),
                        "cost": max(0, lead if action == PASS else -lead),
                    }
                    self._given_away += row["cost"]
                self._reviewed = [*(it for it in self._reviewed if it["deal"] == deal), row]
            return {"choices": self._reviewed, "given_away": self._given_away}


class Games:
    """Past the limit, the game that has waited longest is dropped."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, HeldGame] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, game: HeldGame) -> None:
        with self._lock:
            self._held[game.id] = game
            if len(self._held) > MAX_GAMES:
                self._held.popitem(last=False)

    def __getitem__(self, key: str) -> HeldGame:
        with self._lock:
            if key not in self._held:
                raise UnknownGameError("the server no longer holds this game")
            self._held.move_to_end(key)
            return self._held[key]
