"""The games that the server holds, as their players may see them."""

import dataclasses
import secrets
import threading
from typing import Any

from cachetools import FIFOCache, LRUCache

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.playing.coach import DEALS_KEPT, Choice, Coach
from smackdown_training.playing.human_game import YOU, HumanGame

MAX_GAMES = 200


class UnknownGameError(SmackdownError):
    """It never was, or has made way for newer ones."""


class HeldGame:
    """`moves` counts the requests that changed it, so that a repeated request changes nothing."""

    def __init__(self, human: HumanGame, coach: Coach, about: dict[str, Any]) -> None:
        self.id, self.moves = secrets.token_urlsafe(16), 0
        self.human, self.coach, self._about = human, coach, {"id": self.id, **about}
        self._stood: FIFOCache[int, list[PlainPolicy]] = FIFOCache(DEALS_KEPT)
        self._lock = threading.RLock()

    def view(self) -> dict[str, Any]:
        """Everything comes from the scene and the events, which hold no hidden card."""
        with self._lock:
            human = self.human
            return self._about | {
                "moves": self.moves,
                "scene": dataclasses.asdict(human.scene),
                "events": list(human.events),
                "position": human.position and human.position._asdict(),
                "combination": human.combination.name,
                "payoff": human.payoffs and human.payoffs[YOU],
                "deals": human.deals,
                "totals": list(human.totals),
            }

    def move(self, action: str, moves: int) -> dict[str, Any]:
        with self._lock:
            human = self.human
            if moves != self.moves:
                return self.view()
            if action != "deal":
                human.move(DECLARE if action == "declare" else PASS)
            elif human.position is None:
                human.deal()
            else:
                raise SmackdownError("this deal is not over yet")
            self.moves += 1
            if human.position is None:
                self._stood[human.deals] = human.policies
                self.coach.unreviewed.extend(
                    Choice(human.deals, human.policies, *made) for made in human.choices
                )
            return self.view()

    def opponents_in(self, deal: int, game: str, names: list[str]) -> list[PlainPolicy]:
        """As they stood in one of the deals that have ended, counted from 1."""
        if (game, names) != (self._about["game"], self._about["against"]):
            raise SmackdownError("that memory is of another game, or of another opponent")
        with self._lock:
            if deal not in self._stood:
                raise SmackdownError(
                    "the server no longer holds the opponent's memory of that deal"
                )
            return self._stood[deal]


class HeldGames:
    """Past the limit, the game that has waited longest is dropped."""

    def __init__(self) -> None:
        self._held: LRUCache[str, HeldGame] = LRUCache(MAX_GAMES)
        self._lock = threading.Lock()

    def add(self, game: HeldGame) -> None:
        with self._lock:
            self._held[game.id] = game

    def __getitem__(self, key: str) -> HeldGame:
        with self._lock:
            if key not in self._held:
                raise UnknownGameError("the server no longer holds this game")
            return self._held[key]
