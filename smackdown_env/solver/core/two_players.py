"""Terminal values against one opponent, allowing for the cards that each hand removes.

Inclusion-exclusion, over the means for a hand less one card and for a hand plus one, gives the mean
over the disjoint hands for all my hands at once. Where that would lose more than five digits, we
average up to half the deck, take complements, and average back down.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from smackdown_env.game.rules import Rules, find_winner, payoffs, per_deal
from smackdown_env.solver.core import kernel
from smackdown_env.solver.core.lattice import Floats, Lattice
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach, Strategy

# Inclusion-exclusion magnifies rounding by the sum of its terms. We let that cost 5 of the 16
# digits, which covers all hands up to `always_by_exclusion`, and larger ones if seldom reached.
_MAGNIFICATION = 1e5


class PayoffTables(NamedTuple):
    """My payoff by `[my strength, the opponent's]`, when both show."""

    i_declare: Floats
    it_declares: Floats
    all_show: Floats
    at_worst: Floats
    """However the deal goes on from here."""
    at_best: Floats
    even: Floats
    """One stake, whatever the hands."""


@lru_cache(maxsize=16)
def payoff_tables(rules: Rules) -> PayoffTables:
    rules, every = per_deal(rules), range(len(rules.deck.ladder))
    even = np.ones((len(every), len(every)))
    endings = [
        np.array(
            [[payoffs(rules, find_winner({0: a, 1: b}), declarer)[0] for b in every] for a in every]
        )
        for declarer in (0, 1, None)
    ]
    possible = np.array([*endings, *([even, -even] if rules.wager else [])])
    # Hands only grow stronger, which is all that limits the rest of a deal.
    at_worst = np.array([[possible[:, a:, b:].min() for b in every] for a in every])
    at_best = np.array([[possible[:, a:, b:].max() for b in every] for a in every])
    return PayoffTables(*map(_in_whole_tables, (*endings, at_worst, at_best, even)))


def _in_whole_tables(by_strength: Floats) -> Floats:
    """With rows of zeros added, up to a multiple of the kernel's columns."""
    return np.pad(by_strength, ((0, -len(by_strength) % kernel.COLUMNS), (0, 0)))


def values_against(tree: PublicTree, place: int, opponent: Strategy) -> "TwoPlayerValues":
    return TwoPlayerValues(tree, place, tree.reach(opponent))


class TwoPlayerValues:
    """The `ValuesAndBeliefs` of `place`. Each is computed on demand, and not kept."""

    def __init__(self, tree: PublicTree, place: int, opponent: Reach) -> None:
        self._tree, self._lattice, self._payoffs = tree, tree.lattice, payoff_tables(tree.rules)
        self._place, self._opponent = place, opponent

    def declaring(self, size: int) -> Floats:
        theirs, waiting = self._reach_at(PublicState(size))
        endings = [(waiting, self._payoffs.i_declare)]
        if self._tree.rules.wager:
            calls = self._opponent.called[PublicState(theirs, 1)]
            endings = [(calls, self._payoffs.i_declare), (waiting - calls, self._payoffs.even)]
        return showdown_values(self._lattice, size, theirs, endings)

    def showing(self, size: int) -> Floats:
        theirs = size + self._place
        if theirs not in self._opponent.declared:
            return np.zeros(self._lattice.count(size))
        ending = self._opponent.declared[theirs], self._payoffs.it_declares
        return showdown_values(self._lattice, size, theirs, [ending])

    def folding(self, size: int) -> Floats:
        return -self.counterfactual_reach(PublicState(size, answering=1))

    def answering(self, state: PublicState) -> tuple[Floats, Floats]:
        return self.showing(state.size), self.folding(state.size)

    def uncalled(self, size: int) -> Floats:
        """The probability that play comes to my turn, and that the opponent would fold."""
        theirs, waiting = self._reach_at(PublicState(size))
        folds = waiting - self._opponent.called[PublicState(theirs, 1)]
        return disjoint_means(self._lattice, size, theirs, folds.copy(), [folds])

    def counterfactual_reach(self, state: PublicState) -> Floats:
        theirs, reach = self._reach_at(state)
        return disjoint_means(self._lattice, state.size, theirs, reach.copy(), [reach])

    def at_horizon(self) -> Floats:
        mine, theirs = (self._tree.largest(at) for at in (self._place, 1 - self._place))
        paying, passed = self._payoffs, self._opponent.passed[theirs]
        tables = [paying.all_show] if self._tree.whole else [paying.at_worst, paying.at_best]
        endings = ([(passed, table)] for table in tables)
        return np.array([showdown_values(self._lattice, mine, theirs, each) for each in endings])

    def beliefs(self, state: PublicState) -> dict[int, Floats]:
        theirs, reach = self._reach_at(state)
        count, parts = len(self._lattice.deck.ladder), []
        for first in range(0, count, kernel.COLUMNS):
            holds = self._lattice.strengths(theirs)[:, None] == first + np.arange(kernel.COLUMNS)
            table = reach[:, None] * holds
            parts.append(disjoint_means(self._lattice, state.size, theirs, table, [reach]))
        return {1 - self._place: np.hstack(parts)[:, :count]}

    def _reach_at(self, state: PublicState) -> tuple[int, Floats]:
        """The size of the opponent's hand, and its reach probability of this state with each."""
        if state.answering:
            theirs = state.size + self._place
            return theirs, self._opponent.declared[theirs]
        theirs = state.size - 1 + self._place
        return theirs, self._opponent.passed[theirs]


def showdown_values(
    lattice: Lattice, mine: int, theirs: int, endings: Sequence[tuple[Floats, Floats]]
) -> Floats:
    """For each hand of size `mine`, the mean payoff over disjoint hands of size `theirs`.

    Each ending is a chance for each opposing hand, and the table of payoffs that then applies.
    """
    values, chances = np.empty(lattice.count(mine)), [chance for chance, _ in endings]
    for first in range(0, len(lattice.deck.ladder), kernel.COLUMNS):
        table = np.zeros((lattice.count(theirs), kernel.COLUMNS))
        for chance, stakes in endings:
            kernel.add_payoffs(chance, lattice.strengths(theirs), stakes[first:], table)
        table = disjoint_means(lattice, mine, theirs, table, chances)
        kernel.own_column(table, lattice.strengths(mine), first, values)
    return values


def disjoint_means(
    lattice: Lattice, mine: int, theirs: int, table: Floats, chances: Sequence[Floats]
) -> Floats:
    """For each hand of size `mine`, the mean of `table` over disjoint hands of size `theirs`.

    The table, which is overwritten, has one column or eight. Its rows are about as large as the
    sum of `chances`.
    """
    small = max(mine, theirs) <= always_by_exclusion(lattice.deck.size)
    steady = small or _steady(lattice, mine, theirs, chances)
    return (_by_exclusion if steady else _by_complement)(lattice, mine, theirs, table)


@lru_cache(maxsize=1024)
def _coefficients(cards: int, mine: int, theirs: int) -> list[float]:
    """In a deck of so many `cards`, for each number of them that the two hands might share."""
    return [
        (-1) ** shared
        * comb(mine, shared)
        * comb(cards - shared, theirs - shared)
        / comb(cards - mine, theirs)
        for shared in range(min(mine, theirs) + 1)
    ]


def _magnification(cards: int, mine: int, theirs: int) -> float:
    return sum(map(abs, _coefficients(cards, mine, theirs)))


@cache
def always_by_exclusion(cards: int) -> int:
    sizes = range(cards // 2 + 1)
    return max(size for size in sizes if _magnification(cards, size, size) <= _MAGNIFICATION)


def _steady(lattice: Lattice, mine: int, theirs: int, chances: Sequence[Floats]) -> bool:
    """Whether inclusion-exclusion is both accurate enough and the shorter way."""
    if 2 * lattice.count_up_to(theirs) > lattice.count_up_to(lattice.deck.largest_hand):
        return False
    reached = sum(float(chance @ lattice.chances(theirs)) for chance in chances)
    return reached * _magnification(lattice.deck.size, mine, theirs) <= _MAGNIFICATION


def _by_exclusion(lattice: Lattice, mine: int, theirs: int, table: Floats) -> Floats:
    """All opposing hands, less those that share one card of mine, plus those that share two..."""
    coefficients = _coefficients(lattice.deck.size, mine, theirs)
    containing = [table]  # the mean over the opposing hands that contain each smaller hand
    for size in reversed(range(theirs)):
        containing.append(lattice.mean_of_supersets(size, containing[-1]))
    total = containing.pop() * coefficients[0]
    for shared in range(1, mine + 1):
        term = None
        if containing:
            term = containing.pop()
            term *= coefficients[shared]
        total = lattice.mean_of_subsets(shared, total, onto=term)
    return total


def _by_complement(lattice: Lattice, mine: int, theirs: int, table: Floats) -> Floats:
    """Give the opponent about half the deck. My hand is then some part of the rest."""
    half = max(theirs, lattice.deck.size // 2)
    rest = lattice.deck.size - half
    for size in range(theirs + 1, half + 1):
        table = lattice.mean_of_subsets(size, table)
    table = table[lattice.complements(rest)]
    for size in reversed(range(mine, rest)):
        table = lattice.mean_of_supersets(size, table)
    return table
