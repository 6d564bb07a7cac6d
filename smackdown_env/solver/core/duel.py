"""One player's prospects against one opponent, allowing for the cards that each hand removes."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from smackdown_env.game.cards import DECK_SIZE
from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.game.rules import Rules, find_winner, payoffs, per_deal
from smackdown_env.solver.core import kernel
from smackdown_env.solver.core.lattice import LARGEST_HAND, Floats, Lattice
from smackdown_env.solver.core.scope import Choice, Plan, Reach, Scope

_EVEN = np.ones((STRENGTHS, STRENGTHS))  # one stake, whatever the hands

# Inclusion-exclusion magnifies rounding by the sum of its terms. We let that cost 5 of the 16
# digits, which always covers hands up to this size, and larger ones that are seldom reached.
ALWAYS_BY_EXCLUSION = 16
_MAGNIFICATION = 1e5


class Stakes(NamedTuple):
    """My payoff by `[my strength, the opponent's]`, when both show."""

    i_declare: Floats
    it_declares: Floats
    all_show: Floats
    at_worst: Floats
    """However the deal goes on from here."""
    at_best: Floats


@lru_cache(maxsize=16)
def stakes_of(rules: Rules) -> Stakes:
    rules, every = per_deal(rules), range(STRENGTHS)
    endings = [
        np.array(
            [[payoffs(rules, find_winner({0: a, 1: b}), declarer)[0] for b in every] for a in every]
        )
        for declarer in (0, 1, None)
    ]
    possible = np.array([*endings, *([_EVEN, -_EVEN] if rules.wager else [])])
    # Hands only grow stronger, which is all that limits the rest of a deal.
    at_worst = np.array([[possible[:, a:, b:].min() for b in every] for a in every])
    at_best = np.array([[possible[:, a:, b:].max() for b in every] for a in every])
    return Stakes(endings[0], endings[1], endings[2], at_worst, at_best)


def duel_against(scope: Scope, place: int, opponent: Plan) -> "Duel":
    return Duel(scope, place, scope.reach(opponent))


class Duel:
    """The `Prospects` of `place`. Each is worked out when it is asked for, and not kept."""

    def __init__(self, scope: Scope, place: int, opponent: Reach) -> None:
        self._scope, self._lattice, self._stakes = scope, scope.lattice, stakes_of(scope.rules)
        self._place, self._opponent = place, opponent

    def declaring(self, size: int) -> Floats:
        theirs = size - 1 + self._place
        waiting = self._opponent.passed[theirs]
        endings = [(waiting, self._stakes.i_declare)]
        if self._scope.rules.wager:
            calls = self._opponent.called[Choice(theirs, 1)]
            endings = [(calls, self._stakes.i_declare), (waiting - calls, _EVEN)]
        return showdown_values(self._lattice, size, theirs, endings)

    def showing(self, size: int) -> Floats:
        theirs = size + self._place
        if theirs not in self._opponent.declared:
            return np.zeros(self._lattice.count(size))
        ending = self._opponent.declared[theirs], self._stakes.it_declares
        return showdown_values(self._lattice, size, theirs, [ending])

    def folding(self, size: int) -> Floats:
        return -self.arriving(Choice(size, answering=1))

    def answering(self, choice: Choice) -> tuple[Floats, Floats]:
        return self.showing(choice.size), self.folding(choice.size)

    def uncalled(self, size: int) -> Floats:
        """The chance that play comes to my choice, and that the opponent would fold to a wager."""
        theirs = size - 1 + self._place
        folds = self._opponent.passed[theirs] - self._opponent.called[Choice(theirs, 1)]
        return disjoint_means(self._lattice, size, theirs, folds.copy(), [folds])

    def arriving(self, choice: Choice) -> Floats:
        """For each hand of mine, the chance that the opponent lets play come to this choice."""
        theirs, reach = self._reach_at(choice)
        return disjoint_means(self._lattice, choice.size, theirs, reach.copy(), [reach])

    def at_horizon(self) -> Floats:
        size, stakes = self._scope.horizon, self._stakes
        tables = [stakes.all_show] if self._scope.whole else [stakes.at_worst, stakes.at_best]
        endings = ([(self._opponent.passed[size], table)] for table in tables)
        return np.array([showdown_values(self._lattice, size, size, each) for each in endings])

    def opposing(self, choice: Choice) -> Floats:
        """`arriving`, with a column for each strength that the opponent may hold."""
        theirs, reach = self._reach_at(choice)
        table = reach[:, None] * np.eye(STRENGTHS)[self._lattice.strengths(theirs)]
        return disjoint_means(self._lattice, choice.size, theirs, table, [reach])

    def _reach_at(self, choice: Choice) -> tuple[int, Floats]:
        """The size of the opponent's hand, and its chance of bringing play here with each."""
        if choice.answering:
            theirs = choice.size + self._place
            return theirs, self._opponent.declared[theirs]
        theirs = choice.size - 1 + self._place
        return theirs, self._opponent.passed[theirs]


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
