"""Every place's terminal values at any table, for symmetric policies and the standard deck.

It is the twin of `small_decks`, tuned for a deck whose 5^12 points are too many to hold. Symmetry
leaves 3 million of them. A point is a *low* one, for the ranks 2 to 9, with a *high* one, for 10 to
A. The kernel takes four low points at a time through the whole deal, with all 375 high ones.
"""

import itertools
import math
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.compiled.jit import CORES, in_threads
from smackdown_env.compiled.vectors import COMPLEXES, aligned_zeros
from smackdown_env.game.cards import RANKS, SUITS, parse_cards
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.rules import Rules, payoff_range, per_deal
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.lattice import Floats, Lattice, lattice_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach
from smackdown_env.solver.many_players import fourier_kernel as kernel
from smackdown_env.solver.many_players.fourier_kernel import STRENGTHS
from smackdown_env.solver.many_players.schedule import Column, Schedule, safe

THREADS = min(CORES, 8)  # each has results of its own, which is most of the memory
_ROOTS = np.exp(2j * np.pi * np.arange(5) / 5)
_FACTORIALS = np.array([math.factorial(count) for count in range(SUITS + 1)], dtype=np.float64)
_LOW_GROUPS = [parse_cards(group) for group in ("2 4", "6 8", "3 5 7 9")]
# A low point's entries are two of its own, and then the sorted holdings of each group in turn.
_GROUP_HOLDINGS = [
    list(itertools.combinations_with_replacement(range(SUITS + 1), len(it))) for it in _LOW_GROUPS
]
_OWN_ENTRIES = 2
_TEN, _JACK, _QUEEN, _KING = parse_cards("10 J Q K")


def is_needed(rules: Rules) -> bool:
    """At a larger table, the standard deck is too large for `small_decks`."""
    return rules.num_players > 2 and rules.deck == STANDARD_DECK


def gigabytes(rules: Rules, horizon: int) -> float:
    """An upper estimate. A place has a few columns for each hand, and with a wager two more for
    each opponent: as weights, as results, and in every thread."""
    hands, players = lattice_of(STANDARD_DECK, True).count_up_to(horizon), rules.num_players
    columns = 4 + (2 * (players - 1) if rules.wager else 0)
    return 0.1 + 8 * hands * (12 + players * columns * (2 + THREADS)) / 1e9


class StandardDeckValues:
    """The `TerminalValues` of one place."""

    def __init__(self, tree: PublicTree, place: int, found: dict[Column, Floats]) -> None:
        self._tree, self._place, self._found = tree, place, found

    def _result(self, outcome: str, size: int, answering: int = 0) -> Floats:
        return self._found[Column(outcome, self._place, PublicState(size, answering))]

    def declaring(self, size: int) -> Floats:
        return self._result("declaring", size)

    def showing(self, size: int) -> Floats:
        """For the largest hands of a whole game, this includes the showdown after the last pass."""
        return self._result("showing", size)

    def answering(self, state: PublicState) -> tuple[Floats, Floats]:
        return self._result("calling", *state), self._result("folding", *state)

    def at_horizon(self) -> Floats:
        """If another player's hand is safe I cannot win, and if two are, the deal is void."""
        tree, size = self._tree, self._tree.largest(self._place)
        if tree.whole and tree.rules.wager:
            return np.array([self.showing(size)])
        if tree.whole:
            return np.zeros((1, tree.lattice.count(size)))
        none, one = self._result("none safe", size), self._result("one safe", size)
        worst, best = payoff_range(per_deal(tree.rules))
        return np.array([worst * (none + one) * ~safe(tree, size), best * none])


def standard_deck_values(
    tree: PublicTree, reaches: Sequence[Reach], progress: Progress = no_progress
) -> list[StandardDeckValues]:
    """For each place, against the `reaches` of all the others."""
    hands, schedule = _Hands(tree.lattice, tree.horizon), Schedule(tree, reaches)
    results, found = _sum_over_points(hands, schedule, progress), {}
    for column, start in schedule.results.items():
        size = column.state.size
        found[column] = results[start + hands.positions[size]] * hands.as_mean[size]
    return [StandardDeckValues(tree, place, found) for place in tree.places]


def _sum_over_points(hands: "_Hands", schedule: Schedule, progress: Progress) -> Floats:
    weights = np.concatenate([hands.coefficients(*column) for column in schedule.weights])
    steps, stakes = np.array(schedule.steps), np.array(schedule.stakes, dtype=np.float64)
    points, stop = _low_points(), threading.Event()
    shared = _high_points(), hands.groups, hands.keys, hands.starts, steps, weights, stakes
    results = np.zeros((THREADS, schedule.length))

    def add_up(part: int) -> None:
        players = stakes.shape[1]  # each has slabs for what it holds, and for what that is worth
        shape = 2 * players + kernel.SPARE_ROWS, kernel.LEVELS, kernel.CELLS * kernel.ONE
        slabs = aligned_zeros(shape, np.float64)
        lows = aligned_zeros((len(hands.groups), kernel.ONE), np.float64)
        try:
            for at in range(part, len(points), THREADS):
                if stop.is_set():
                    return
                kernel.add_points(points[at], *shared, results[part], slabs, lows)
                if part == 0:
                    progress(at / len(points))
        except BaseException:  # such as Ctrl-C, which only the first thread hears
            stop.set()
            raise

    in_threads(add_up, THREADS)
    for other in results[1:]:
        results[0] += other
    return np.asarray(results[0])


class _Hands:
    """All hands up to the horizon, in the kernel's order: by size, strength and low half.

    Attributes:
        keys: each hand's high cell, and the number of its low half.
        groups: for each low half, where its three groups of ranks are in a low point.
        starts: `[size, strength]`, where such hands begin.
        positions: by size, where each of the lattice's hands is among those of its size.
        as_coefficient: by size, what turns a hand's weight into its coefficient.
        as_mean: by size, what turns the kernel's sum for a hand into its mean payoff.
    """

    def __init__(self, lattice: Lattice, horizon: int) -> None:
        low = lattice.low
        self.groups = _group_positions(low.counts[: low.starts[horizon + 1]])
        self.starts = np.zeros((horizon + 1, STRENGTHS + 1), dtype=np.int64)
        self.positions, self.as_coefficient, self.as_mean = {}, {}, {}
        keys, first = [], 0
        for size in range(lattice.deck.hand_size, horizon + 1):
            counts = lattice.counts(size, np.arange(lattice.count(size)))
            strength = lattice.strengths(size)
            lows, pair = low.number(counts), kernel.PAIR[counts[:, _QUEEN], counts[:, _KING]]
            cells = np.ravel_multi_index(
                (pair, counts[:, _TEN], counts[:, _JACK]), kernel.CELL_SHAPE
            )
            order = np.lexsort((lows, strength))
            keys.append(np.column_stack((cells, lows))[order].astype(np.uint16))
            self.starts[size] = first + np.searchsorted(strength[order], np.arange(STRENGTHS + 1))
            self.positions[size], first = order.argsort(), first + len(order)
            others = lattice.deck.size - size
            ways = math.factorial(size) / RANKS**size
            self.as_coefficient[size] = ways / _FACTORIALS[counts].prod(axis=1)
            scale = RANKS**others / math.factorial(others) / len(_ROOTS) ** (RANKS - 1)
            self.as_mean[size] = scale * _FACTORIALS[SUITS - counts].prod(axis=1) / low.twins[lows]
        self.keys = np.concatenate(keys)

    def coefficients(self, size: int, weights: Floats) -> Floats:
        """From weights in the lattice's order to coefficients in the kernel's."""
        ordered = np.empty_like(weights)
        ordered[self.positions[size]] = weights * self.as_coefficient[size]
        return ordered


def _group_positions(counts: NDArray[np.int8]) -> NDArray[np.int64]:
    """For each low half and each group, the entry of a low point that has its holding."""
    columns, first = [], _OWN_ENTRIES
    for group, holdings in zip(_LOW_GROUPS, _GROUP_HOLDINGS, strict=True):
        position = {holding: at for at, holding in enumerate(holdings, start=first)}
        columns.append([position[tuple(row)] for row in counts[:, group].tolist()])
        first += len(holdings)
    return np.ascontiguousarray(np.transpose(columns))


def _as_vectors(numbers: NDArray[Any]) -> Floats:
    """From `[..., COMPLEXES]` complex numbers to the kernel's form of them."""
    vectors = aligned_zeros((*numbers.shape[:-1], kernel.ONE), np.float64)
    vectors[..., :COMPLEXES], vectors[..., COMPLEXES:] = numbers.real, numbers.imag
    return vectors


@cache
def _low_points() -> Floats:
    """For each point of the low ranks: its share of the mean of all 13 variables, its factor on
    the way back, and each group's holdings, summed over their rearrangements.

    A point gives each rank a power of the root from 0 to 4, so points are numbered as holdings are.
    Of two conjugate points, one stands for both.
    """
    low = lattice_of(STANDARD_DECK, True).low
    numbers, conjugate = np.arange(len(low.counts)), low.number(-low.counts % 5)
    kept = np.flatnonzero(numbers <= conjugate)
    stands_for = low.twins[kept] * np.where(conjugate[kept] == kept, 1, 2)
    powers = low.counts[kept].astype(np.int64)
    roots = _ROOTS[powers[:, low.ranks]]
    columns = [roots.sum(axis=1) / RANKS, stands_for * roots.prod(axis=1)]
    for group, holdings in zip(_LOW_GROUPS, _GROUP_HOLDINGS, strict=True):
        for holding in holdings:
            twins = sorted(set(itertools.permutations(holding)))
            columns.append(_ROOTS[powers[:, group] @ np.transpose(twins) % 5].sum(axis=1))
    table = np.pad(np.transpose(columns), ((0, -len(kept) % COMPLEXES), (0, 0)))
    return _as_vectors(table.reshape(-1, COMPLEXES, len(columns)).swapaxes(1, 2))


@cache
def _high_points() -> Floats:
    """For each high point, the first two entries that a low one has. The aces' variable is 1."""
    pairs = np.transpose(np.triu_indices(5)).tolist()
    roots = _ROOTS[[[*pair, ten, jack] for pair in pairs for ten in range(5) for jack in range(5)]]
    entries = np.stack([(roots.sum(axis=1) + 1) / RANKS, roots.prod(axis=1)], axis=1)
    return _as_vectors(np.repeat(entries[..., None], COMPLEXES, axis=-1))
