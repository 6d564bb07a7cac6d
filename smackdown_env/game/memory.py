"""What a player remembers of a series of deals against one opponent."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import Observations

MAX_SERIES = 1000

ENDINGS = 14
"""The ways in which a deal can end, as the memory tells them apart."""

# name: (entries, meaning). They follow a deal's own entries.
MEMORY_PARTS = {
    "last_ending": (ENDINGS, "how the last deal ended, one-hot; zeros in the first deal"),
    "endings": (ENDINGS, "the share of the deals so far that ended in each way"),
    "passing": (1, "the share of its turns so far in which the opponent passed"),
    "played": (1, "n / (n + 10), after n deals"),
    "deals_left": (1, "the share of the series that is left, counting this deal"),
}
MEMORY_SIZE = sum(entries for entries, _ in MEMORY_PARTS.values())

# The first two endings leave the opponent's hand hidden. Each of the others is four: by whether
# it showed nothing, or a combination of the deck's low, middling or top band.
I_FOLDED, IT_FOLDED, IT_DECLARED, I_DECLARED, ALL_PASSED = 0, 1, 2, 6, 10

Numbers = NDArray[np.integer[Any]]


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


def with_memory(own: Observations, memory: Observations) -> Observations:
    """`memory` is one row for all, or a row for each."""
    return np.concatenate([own, np.broadcast_to(memory, (*own.shape[:-1], MEMORY_SIZE))], axis=-1)
