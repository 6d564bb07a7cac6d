"""Every hand of each size, numbered, and the two means that link neighbouring sizes.

A hand is a pair: its cards of some `low` ranks, and of the other, `high` ones. Adding or removing
a card changes only one of the two, so small tables for each half describe millions of hands.
Hands of one size are ordered by their high half, then their low half. Stored strategies rely on
that order, and so on `_halves_of`.
"""

import math
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import cachetools
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from smackdown_env.game.cards import RANKS
from smackdown_env.game.deck import HIGHEST_BIT, STANDARD_DECK, Deck
from smackdown_env.solver.core import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Links(NamedTuple):
    """For each half-hand, its neighbours and how many cards lead to each, in sparse-row form."""

    starts: NDArray[np.uint32]
    targets: NDArray[np.uint32]
    cards: Floats


class Half:
    """The distinct holdings of some ranks, by size, then by their counts read as digits."""

    def __init__(self, deck: Deck, ranks: list[int], symmetric: bool) -> None:
        base = deck.suits + 1
        self._digits, codes = base ** np.arange(len(ranks)), np.arange(base ** len(ranks))
        every = (codes[:, None] // self._digits % base).astype(np.int8)
        for group in deck.interchangeable if symmetric else ():
            columns = [ranks.index(rank) for rank in group if rank in ranks]
            every[:, columns] = np.sort(every[:, columns], axis=1)
        standard = every @ self._digits
        kept = np.flatnonzero(standard == codes)
        kept = kept[np.argsort(every[kept].sum(axis=1), kind="stable")]
        numbers = np.zeros_like(codes)
        numbers[kept] = np.arange(len(kept))
        self._number_of = numbers[standard]
        self._codes, holdings = kept, every[kept]

        self.ranks = ranks
        self.counts = np.zeros((len(kept), RANKS), dtype=np.int8)
        self.counts[:, ranks] = holdings
        self.size = self.counts.sum(axis=1)
        self.met = deck.met_by(ranks, holdings)
        self.starts = np.searchsorted(self.size, np.arange(deck.size + 2))
        suits = np.array([math.comb(deck.suits, count) for count in range(base)], dtype=np.float64)
        self.twins = np.bincount(self._number_of)  # how many holdings each stands for
        self.ways = suits[holdings].prod(axis=1) * self.twins
        self.smaller = self._links(-1, holdings)
        self.larger = self._links(+1, deck.suits - holdings)

    def _links(self, change: int, cards: NDArray[Any]) -> Links:
        holding, rank = np.nonzero(cards)
        target = self._number_of[self._codes[holding] + change * self._digits[rank]]
        weights = cards[holding, rank].astype(np.float64)
        links = csr_array((weights, (holding, target)), shape=(len(cards), len(cards)))
        return Links(links.indptr.astype(np.uint32), links.indices.astype(np.uint32), links.data)

    def number(self, counts: NDArray[np.int8]) -> Indices:
        numbers: Indices = self._number_of[counts[:, self.ranks] @ self._digits]
        return numbers


class Lattice:
    """If `symmetric`, hands that differ only by interchangeable ranks count as one."""

    def __init__(self, deck: Deck, symmetric: bool) -> None:
        self.deck, self.symmetric = deck, symmetric
        self.low, self.high = (Half(deck, ranks, symmetric) for ranks in _halves_of(deck))
        # For each size and high half: the span of low halves that complete it, and where they lie.
        low_size = np.arange(deck.largest_hand + 1)[:, None] - self.high.size
        self._first_low = self.low.starts[np.maximum(low_size, 0)]
        lengths = self.low.starts[np.maximum(low_size + 1, 0)] - self._first_low
        self._rows = np.pad(lengths.cumsum(axis=1), ((0, 0), (1, 0)))
        self._strengths: dict[int, NDArray[np.int8]] = {}
        self._complements: dict[int, Indices] = {}

    def count(self, size: int) -> int:
        return int(self._rows[size, -1])

    def count_up_to(self, size: int) -> int:
        return int(self._rows[: size + 1, -1].sum())

    def deepest(self, hands: int) -> int:
        """The largest size up to which there are at most so many hands; or else one card more than
        is dealt."""
        fitting = int(np.searchsorted(self._rows[:, -1].cumsum(), hands, side="right")) - 1
        return max(fitting, self.deck.hand_size + 1)

    def number(self, counts: NDArray[np.int8]) -> Indices:
        """Each hand's position among those of its size."""
        size, high = counts.sum(axis=1), self.high.number(counts)
        offset = self.low.number(counts) - self._first_low[size, high]
        numbers: Indices = self._rows[size, high] + offset
        return numbers

    def _halves(self, size: int, numbers: Indices) -> tuple[Indices, Indices]:
        high = np.searchsorted(self._rows[size], numbers, side="right") - 1
        return numbers - self._rows[size, high] + self._first_low[size, high], high

    def counts(self, size: int, numbers: Indices) -> NDArray[np.int8]:
        low, high = self._halves(size, numbers)
        return self.low.counts.take(low, axis=0) + self.high.counts.take(high, axis=0)

    def strengths(self, size: int) -> NDArray[np.int8]:
        if size not in self._strengths:
            low, high = self._halves(size, np.arange(self.count(size)))
            self._strengths[size] = HIGHEST_BIT[self.low.met[low] & self.high.met[high]]
        return self._strengths[size]

    def chances(self, size: int, hands: Indices | None = None) -> Floats:
        """The chance of being dealt each hand, or each of `hands`."""
        low, high = self._halves(size, np.arange(self.count(size)) if hands is None else hands)
        ways: Floats = self.low.ways[low] * self.high.ways[high]
        return ways / math.comb(self.deck.size, size)

    def twins(self, size: int) -> Indices:
        """How many hands each stands for."""
        low, high = self._halves(size, np.arange(self.count(size)))
        return np.asarray(self.low.twins[low] * self.high.twins[high])

    def complements(self, size: int) -> Indices:
        """For each hand of about half the deck, the position of the rest of the deck."""
        if size not in self._complements:
            whole = np.array(self.deck.counts, np.int8)
            parts = np.array_split(np.arange(self.count(size)), 1 + self.count(size) // 20_000)
            numbers = [self.number(whole - self.counts(size, part)) for part in parts]
            self._complements[size] = np.concatenate(numbers)
        return self._complements[size]

    def mean_of_subsets(self, size: int, smaller: Floats, onto: Floats | None = None) -> Floats:
        """For each hand of `size`, the mean of `smaller` over the loss of one card."""
        links = self.low.smaller, self.high.smaller
        return self._mean(size, size - 1, size, links, smaller, onto)

    def mean_of_supersets(self, size: int, larger: Floats) -> Floats:
        """For each hand of `size`, the mean of `larger` over one more card."""
        links = self.low.larger, self.high.larger
        return self._mean(size, size + 1, self.deck.size - size, links, larger, None)

    def _mean(
        self,
        size: int,
        source_size: int,
        cards: int,
        links: tuple[Links, Links],
        source: Floats,
        onto: Floats | None,
    ) -> Floats:
        """`source` has one column, or `kernel.COLUMNS`. The result is added to `onto`."""
        result = np.zeros((self.count(size), *source.shape[1:])) if onto is None else onto
        rows = self._rows[size], self._first_low[size]
        source_rows = self._rows[source_size], self._first_low[source_size]
        kernel.add_neighbours(
            *rows, *source_rows, *links[0], *links[1], 1 / cards, source.ravel(), result.ravel()
        )
        return result


def _halves_of(deck: Deck) -> list[list[int]]:
    """Of about as many ranks each, and with no interchangeable ranks on both sides."""
    if deck == STANDARD_DECK:
        return [list(range(8)), list(range(8, RANKS))]
    cross_fitted: list[list[int]] = [[], []]
    for group in sorted(deck.rank_groups, key=len, reverse=True):
        min(cross_fitted, key=len).extend(group)
    return sorted(map(sorted, cross_fitted), key=len, reverse=True)


@cachetools.cached(
    # Room for eight of the largest, or for two hundred small ones.
    cachetools.LRUCache(
        8 * 5**8, getsizeof=lambda it: len(it.low.counts) + len(it.high.counts) + 15_000
    ),
    lock=threading.Lock(),
)
def lattice_of(deck: Deck, symmetric: bool) -> Lattice:
    return Lattice(deck, symmetric)


@lru_cache(maxsize=16)
def symmetric_numbers(deck: Deck, size: int) -> NDArray[np.int32]:
    """For each hand of the full lattice, its number in the symmetric one."""
    full = lattice_of(deck, False)
    parts = np.array_split(np.arange(full.count(size)), 16)  # to keep the memory small
    numbers = [lattice_of(deck, True).number(full.counts(size, part)) for part in parts]
    return np.concatenate(numbers).astype(np.int32)
