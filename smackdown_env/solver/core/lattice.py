"""Every hand of each size, numbered, and the two means that link neighbouring sizes.

A hand is a pair: its low cards (2 to 9) and its high ones (10 to A). Adding or removing a card
changes only one of the two, so small tables for each half describe millions of hands.
Hands of one size are ordered by their high half, then their low half. Stored strategies rely on
that order.
"""

import math
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from smackdown_env.errors import relies_on
from smackdown_env.game.cards import DECK_SIZE, RANK_NAMES, RANKS, SUITS
from smackdown_env.game.combinations import INTERCHANGEABLE, NEEDS, STRENGTHS, strengths
from smackdown_env.solver.core import kernel

LARGEST_HAND = (DECK_SIZE + 1) // 2
_SPLIT = RANK_NAMES.index("10")

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Links(NamedTuple):
    """For each half-hand, its neighbours and how many cards lead to each, in sparse-row form."""

    starts: NDArray[np.uint32]
    targets: NDArray[np.uint32]
    cards: Floats


class Half:
    """The distinct holdings of some ranks, by size, then by their counts read in base 5."""

    def __init__(self, ranks: range, symmetric: bool) -> None:
        self._digits = (SUITS + 1) ** np.arange(len(ranks))
        codes = np.arange((SUITS + 1) ** len(ranks))
        every = (codes[:, None] // self._digits % (SUITS + 1)).astype(np.int8)
        if symmetric:
            for group in INTERCHANGEABLE:
                columns = [rank - ranks.start for rank in group if rank in ranks]
                every[:, columns] = np.sort(every[:, columns], axis=1)
        standard = every @ self._digits
        kept = np.flatnonzero(standard == codes)
        kept = kept[np.argsort(every[kept].sum(axis=1), kind="stable")]
        numbers = np.zeros_like(codes)
        numbers[kept] = np.arange(len(kept))
        self._number_of = numbers[standard]
        self._codes = kept

        self.counts = np.zeros((len(kept), RANKS), dtype=np.int8)
        self.counts[:, ranks.start : ranks.stop] = every[kept]
        self.ranks = slice(ranks.start, ranks.stop)
        self.size = self.counts.sum(axis=1)
        self.strength = strengths(self.counts)
        self.starts = np.searchsorted(self.size, np.arange(DECK_SIZE + 2))
        suits = np.array([math.comb(SUITS, count) for count in range(SUITS + 1)], dtype=np.float64)
        self.twins = np.bincount(self._number_of)  # how many holdings each stands for
        self.ways = suits[every[kept]].prod(axis=1) * self.twins
        self.smaller = self._links(-1, every[kept])
        self.larger = self._links(+1, SUITS - every[kept])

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

    def __init__(self, symmetric: bool) -> None:
        relies_on(
            not (NEEDS[:, :_SPLIT].any(axis=1) & NEEDS[:, _SPLIT:].any(axis=1)).any(),
            "no combination may have cards on both sides of _SPLIT, in the solver's lattice.py",
        )
        relies_on(STRENGTHS == 8, "the solver's `_gather_eight` has a sum for each of 8 strengths")
        self.symmetric = symmetric
        self.low = Half(range(_SPLIT), symmetric)
        self.high = Half(range(_SPLIT, RANKS), symmetric)
        # For each size and high half: the span of low halves that complete it, and where they lie.
        low_size = np.arange(LARGEST_HAND + 1)[:, None] - self.high.size
        self._first_low = self.low.starts[np.maximum(low_size, 0)]
        lengths = self.low.starts[np.maximum(low_size + 1, 0)] - self._first_low
        self._rows = np.pad(lengths.cumsum(axis=1), ((0, 0), (1, 0)))
        self._strengths: dict[int, NDArray[np.int8]] = {}

    def count(self, size: int) -> int:
        return int(self._rows[size, -1])

    def count_up_to(self, size: int) -> int:
        return int(self._rows[: size + 1, -1].sum())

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
            self._strengths[size] = np.maximum(self.low.strength[low], self.high.strength[high])
        return self._strengths[size]

    def chances(self, size: int, hands: Indices | None = None) -> Floats:
        """The chance of being dealt each hand, or each of `hands`."""
        low, high = self._halves(size, np.arange(self.count(size)) if hands is None else hands)
        ways: Floats = self.low.ways[low] * self.high.ways[high]
        return ways / math.comb(DECK_SIZE, size)

    @cached_property
    def complements(self) -> Indices:
        """For each hand of half the deck, the position of the other half."""
        relies_on(DECK_SIZE % 2 == 0, "the solver's `_by_complement` needs an even number of cards")
        parts = np.array_split(np.arange(self.count(LARGEST_HAND)), 64)
        return np.concatenate([self.number(SUITS - self.counts(LARGEST_HAND, p)) for p in parts])

    def mean_of_subsets(self, size: int, smaller: Floats, onto: Floats | None = None) -> Floats:
        """For each hand of `size`, the mean of `smaller` over the loss of one card."""
        links = self.low.smaller, self.high.smaller
        return self._mean(size, size - 1, size, links, smaller, onto)

    def mean_of_supersets(self, size: int, larger: Floats) -> Floats:
        """For each hand of `size`, the mean of `larger` over one more card."""
        links = self.low.larger, self.high.larger
        return self._mean(size, size + 1, DECK_SIZE - size, links, larger, None)

    def _mean(
        self,
        size: int,
        source_size: int,
        cards: int,
        links: tuple[Links, Links],
        source: Floats,
        onto: Floats | None,
    ) -> Floats:
        """`source` has one column, or one for each strength. The result is added to `onto`."""
        result = np.zeros((self.count(size), *source.shape[1:])) if onto is None else onto
        rows = self._rows[size], self._first_low[size]
        source_rows = self._rows[source_size], self._first_low[source_size]
        kernel.add_neighbours(
            *rows, *source_rows, *links[0], *links[1], 1 / cards, source.ravel(), result.ravel()
        )
        return result


@cache
def lattice_of(symmetric: bool) -> Lattice:
    return Lattice(symmetric)


@cache
def symmetric_numbers(size: int) -> NDArray[np.int32]:
    """For each hand of the full lattice, its number in the symmetric one."""
    full = lattice_of(False)
    parts = np.array_split(np.arange(full.count(size)), 16)  # to keep the memory small
    numbers = [lattice_of(True).number(full.counts(size, part)) for part in parts]
    return np.concatenate(numbers).astype(np.int32)
