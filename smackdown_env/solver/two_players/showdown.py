"""What a showdown is worth to every hand at once, allowing for the cards that it removes."""

from collections.abc import Sequence
from math import comb

import numpy as np

from smackdown_env.game.cards import DECK_SIZE
from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.solver.core import kernel
from smackdown_env.solver.core.lattice import LARGEST_HAND, Floats, Lattice

# Inclusion-exclusion magnifies rounding by the sum of its terms. We let that cost 5 of the 16
# digits, which always covers hands up to this size, and larger ones that are seldom reached.
ALWAYS_BY_EXCLUSION = 16
_MAGNIFICATION = 1e5


def showdown_values(
    lattice: Lattice, mine: int, theirs: int, endings: Sequence[tuple[Floats, Floats]]
) -> Floats:
    """For each hand of size `mine`, the mean payoff over disjoint hands of size `theirs`.

    Each ending is a chance for each opposing hand, and the table of payoffs that then applies.
    """
    table = np.zeros((lattice.count(theirs), STRENGTHS))
    for chance, stakes in endings:
        kernel.add_payoffs(chance, lattice.strengths(theirs), stakes, table)
    table = disjoint_means(lattice, mine, theirs, table, [chance for chance, _ in endings])
    values = np.empty(len(table))
    kernel.own_column(table, lattice.strengths(mine), values)
    return values


def disjoint_means(
    lattice: Lattice, mine: int, theirs: int, table: Floats, chances: Sequence[Floats]
) -> Floats:
    """For each hand of size `mine`, the mean of `table` over disjoint hands of size `theirs`.

    The table, which is overwritten, has one column or eight. Its rows are about as large as the
    sum of `chances`.
    """
    steady = max(mine, theirs) <= ALWAYS_BY_EXCLUSION or _steady(lattice, mine, theirs, chances)
    return (_by_exclusion if steady else _by_complement)(lattice, mine, theirs, table)


def _coefficient(mine: int, theirs: int, shared: int) -> float:
    ways = comb(mine, shared) * comb(DECK_SIZE - shared, theirs - shared)
    return (-ways if shared % 2 else ways) / comb(DECK_SIZE - mine, theirs)


def _steady(lattice: Lattice, mine: int, theirs: int, chances: Sequence[Floats]) -> bool:
    """Whether inclusion-exclusion is both accurate enough and the shorter way."""
    if 2 * lattice.count_up_to(theirs) > lattice.count_up_to(LARGEST_HAND):
        return False
    reached = sum(float(chance @ lattice.chances(theirs)) for chance in chances)
    terms = (_coefficient(mine, theirs, shared) for shared in range(min(mine, theirs) + 1))
    return reached * sum(map(abs, terms)) <= _MAGNIFICATION


def _by_exclusion(lattice: Lattice, mine: int, theirs: int, table: Floats) -> Floats:
    """All opposing hands, less those that share one card of mine, plus those that share two..."""
    containing = [table]  # the mean over the opposing hands that contain each smaller hand
    for size in reversed(range(theirs)):
        containing.append(lattice.mean_of_supersets(size, containing[-1]))
    total = containing.pop() * _coefficient(mine, theirs, 0)
    for shared in range(1, mine + 1):
        term = None
        if containing:
            term = containing.pop()
            term *= _coefficient(mine, theirs, shared)
        total = lattice.mean_of_subsets(shared, total, onto=term)
    return total


def _by_complement(lattice: Lattice, mine: int, theirs: int, table: Floats) -> Floats:
    """Give the opponent half the deck. My hand is then some part of the other half."""
    for size in range(theirs + 1, LARGEST_HAND + 1):
        table = lattice.mean_of_subsets(size, table)
    table = table[lattice.complements]
    for size in reversed(range(mine, LARGEST_HAND)):
        table = lattice.mean_of_supersets(size, table)
    return table
