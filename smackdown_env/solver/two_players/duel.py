"""One player's prospects against one opponent."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.game.rules import Rules, find_winner, payoffs, per_deal
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import Choice, Reach, Scope
from smackdown_env.solver.two_players.showdown import disjoint_means, showdown_values

_EVEN = np.ones((STRENGTHS, STRENGTHS))  # one stake, whatever the hands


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
        theirs = size + self._place
        declared = self._opponent.declared[theirs]
        return -disjoint_means(self._lattice, size, theirs, declared.copy(), [declared])

    def answering(self, choice: Choice) -> tuple[Floats, Floats]:
        return self.showing(choice.size), self.folding(choice.size)

    def uncalled(self, size: int) -> Floats:
        """The chance that play comes to my choice, and that the opponent would fold to a wager."""
        theirs = size - 1 + self._place
        folds = self._opponent.passed[theirs] - self._opponent.called[Choice(theirs, 1)]
        return disjoint_means(self._lattice, size, theirs, folds.copy(), [folds])

    def at_horizon(self) -> Floats:
        size, stakes = self._scope.horizon, self._stakes
        tables = [stakes.all_show] if self._scope.whole else [stakes.at_worst, stakes.at_best]
        endings = ([(self._opponent.passed[size], table)] for table in tables)
        return np.array([showdown_values(self._lattice, size, size, each) for each in endings])

    def opposing(self, size: int, answering: int) -> Floats:
        """For each hand of mine, the chance that play comes to this choice with the opponent
        holding each strength."""
        theirs = size + self._place - (not answering)
        reach = (self._opponent.declared if answering else self._opponent.passed)[theirs]
        table = reach[:, None] * np.eye(STRENGTHS)[self._lattice.strengths(theirs)]
        return disjoint_means(self._lattice, size, theirs, table, [reach])
