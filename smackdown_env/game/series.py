"""A series of deals against one opponent, and what a player remembers of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.cards import count_ranks
from smackdown_env.game.deal import Deal
from smackdown_env.game.deck import Deck
from smackdown_env.game.lists import GameList, Games
from smackdown_env.game.observation import ENDINGS, MEMORY_SIZE, Observations
from smackdown_env.game.rules import NOBODY, Rules
from smackdown_env.game.state import View, view_of

MAX_SERIES = 1000

# The first two endings leave the opponent's hand hidden. Each of the others is four: by whether
# it showed nothing, or a combination of the deck's low, middling or top band.
I_FOLDED, IT_FOLDED, IT_DECLARED, I_DECLARED, ALL_PASSED = 0, 1, 2, 6, 10

Numbers = NDArray[np.integer[Any]]


def checked_series(rules: Games, series: int | None) -> int | None:
    if series is not None and isinstance(rules, GameList):
        raise SmackdownError(
            "a series is of one game, not of a list: its memory describes how one opponent plays "
            "with one ladder"
        )
    if series is not None and rules.num_players != 2:
        raise SmackdownError(
            f"a series is for 2 players, not {rules.num_players}: its memory describes one "
            "opponent, and its regret needs the two-player solver"
        )
    return None if series is None else whole_number("series", series, 1, MAX_SERIES)


class Endings(NamedTuple):
    """Finished deals, a row each, with no more than one of their players saw."""

    place: Numbers
    declarer: Numbers
    """A place, or NOBODY."""
    turn: Numbers
    shown: Numbers
    """The strength of the opponent's hand, or -1 if it stayed hidden."""


class Memory:
    """What each of `count` players remembers of a series of `length` deals. Both engines use it.

    Attributes:
        played, passes, tallies: for each player, its deals, its opponent's passes in them, and the
            count of each ending.
        entries: those and the last ending, as `MEMORY_PARTS` lists them for the observation.
    """

    def __init__(self, deck: Deck, length: int, count: int) -> None:
        self._bands, self.length = deck.bands, length
        self.played, self.passes = np.zeros((2, count), dtype=np.int32)
        self.tallies = np.zeros((count, ENDINGS), dtype=np.int32)
        self.entries = np.tile(first_memory(), (count, 1))

    def forget(self, rows: Numbers) -> None:
        self.played[rows] = self.passes[rows] = self.tallies[rows] = 0
        self.entries[rows] = first_memory()

    def record(self, rows: Numbers, ended: Endings) -> None:
        mine, its = ended.declarer == ended.place, ended.declarer == 1 - ended.place
        first = np.where(mine, I_DECLARED, np.where(its, IT_DECLARED, ALL_PASSED))
        hidden = np.where(mine, IT_FOLDED, I_FOLDED)
        last = np.where(ended.shown < 0, hidden, first + np.digitize(ended.shown, self._bands))
        self.played[rows] += 1
        self.passes[rows] += (ended.turn + ended.place + 1) // 2 - its
        self.tallies[rows, last] += 1

        played, passes = self.played[rows], self.passes[rows]
        tallies = self.tallies.take(rows, axis=0).astype(np.float32)
        declarations = tallies[:, I_FOLDED] + tallies[:, IT_DECLARED:I_DECLARED].sum(axis=1)
        entries = np.zeros((len(rows), MEMORY_SIZE), dtype=np.float32)
        entries[np.arange(len(rows)), last] = 1
        entries[:, ENDINGS:-3] = tallies / played[:, None].astype(np.float32)
        entries[:, -3] = passes / np.maximum(passes + declarations, 1)
        entries[:, -2] = played / (played + 10)
        entries[:, -1] = np.maximum(0, 1 - played / self.length)
        self.entries[rows] = entries


def first_memory() -> Observations:
    """In the first deal of a series, nothing has happened and all of it is left."""
    return np.array([0] * (MEMORY_SIZE - 1) + [1], dtype=np.float32)


class Recollection:
    """The finished deals of one table, as each of its two players saw them."""

    def __init__(self, rules: Rules, length: int) -> None:
        self.memory = Memory(rules.deck, length, 2)
        self.past: list[tuple[View, ...]] = [(), ()]

    def add(self, deal: Deal, places: Sequence[int]) -> None:
        """`places` has each player's."""
        memories = map(tuple, self.memory.entries.tolist())
        views = [view_of(deal, at, memory=it) for at, it in zip(places, memories, strict=True)]
        self.past = [(*past, view) for past, view in zip(self.past, views, strict=True)]
        deck = deal.rules.deck
        shown = [deck.strongest(count_ranks(it.shown[0][1])) if it.shown else -1 for it in views]
        declarer = NOBODY if deal.declarer is None else deal.declarer
        facts = np.array([places, [declarer] * 2, [deal.turn] * 2, shown])
        self.memory.record(np.arange(2), Endings(*facts))
