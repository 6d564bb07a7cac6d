"""A deal's showdowns, in the order of play, as a list of steps for `fourier_kernel`.

A game with no wager is one in which everybody calls. There a player's weights stay as they are
from one of its turns to the next, and the values of those showdowns are read off together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.combinations import Combination
from smackdown_env.game.rules import payoffs, per_deal
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach
from smackdown_env.solver.many_players.fourier_kernel import HOLD, NO_COLUMN, READ, SHOW_DOWN


class Column(NamedTuple):
    """A result: the counterfactual value of `outcome` at one state, for each hand of one place."""

    outcome: str
    place: int
    state: PublicState


class Schedule:
    """A step is its kind, a place, a hand size, and two columns: for hands that stay, and that
    fold. A showdown has the number of undealt cards for a size, and its stakes for a column.

    Attributes:
        weights: the columns that `HOLD` reads, each with its hand size. They lie end to end.
        stakes: for each showdown and place, the kernel's four stakes.
        results: where each column that `READ` fills begins, in a row of `length` numbers.
    """

    def __init__(self, tree: PublicTree, reaches: Sequence[Reach]) -> None:
        self.steps: list[tuple[int, int, int, int, int]] = []
        self.weights: list[tuple[int, Floats]] = []
        self.stakes: list[list[list[float]]] = []
        self.results: dict[Column, int] = {}
        self.length = self._weights_length = 0
        self._tree, self._reaches, self._rules = tree, reaches, per_deal(tree.rules)
        self._sizes = [tree.hand_size] * len(reaches)
        if not self._rules.wager:
            self._all_pass()
        for turn in range(tree.turns):
            (self._wager if self._rules.wager else self._declaration)(turn)
        (self._last_showdown if tree.whole else self._horizon)()

    def _declaration(self, turn: int) -> None:
        declarer = turn % len(self._sizes)
        self._read(declarer, "showing")
        self._declare(declarer)
        self._show_down(turn + 1, self._stakes_with(declarer), with_folds=False)
        self._read(declarer, "declaring")
        self._hold(declarer, self._passed(declarer))

    def _wager(self, turn: int) -> None:
        players = len(self._sizes)
        declarer = turn % players
        others = {(declarer - after) % players: after for after in range(1, players)}
        self._declare(declarer)
        for place, after in others.items():
            calls = self._reaches[place].called[PublicState(self._sizes[place], after)]
            self._hold(place, calls, folding=self._passed(place) - calls)
        self._show_down(turn + 1, self._stakes_with(declarer), with_folds=True)
        self._read(declarer, "declaring")
        for place, after in others.items():
            self._read(place, "calling", "folding", after)

    def _last_showdown(self) -> None:
        if self._rules.wager:
            self._all_pass()
        self._show_down(self._tree.turns, self._stakes_with(None), with_folds=False)
        for place in self._tree.places:
            self._read(place, "showing")

    def _horizon(self) -> None:
        """For the bounds: the chance that all have passed, and that no opponent, or exactly one,
        holds a `safe` hand. If the other hands fold, a showdown that pays 1 for a win gives the
        first, and if it pays 1 to a folder that is beaten, the second."""
        for place in self._tree.places:
            if not self._rules.wager:
                self._read(place, "showing")
            passed, cannot_lose = self._passed(place), safe(self._tree, self._sizes[place])
            self._hold(place, passed * cannot_lose, folding=passed * ~cannot_lose)
        self._show_down(self._tree.turns, [[1, 0, -1, 0]] * len(self._sizes), with_folds=True)
        for place in self._tree.places:
            self._read(place, "none safe", "one safe")

    def _stakes_with(self, declarer: int | None) -> list[list[float]]:
        """For each place: what it wins if all have called, and loses if it has called, what a
        folder loses, and how much less that is."""
        rules, players = self._rules, len(self._sizes)
        return [
            [
                payoffs(rules, place, declarer)[place],
                -payoffs(rules, (place + 1) % players, declarer)[place],
                rules.stake,
                rules.stake * rules.wager,
            ]
            for place in range(players)
        ]

    def _passed(self, place: int) -> Floats:
        return self._reaches[place].passed[self._sizes[place]]

    def _all_pass(self) -> None:
        for place in self._tree.places:
            self._hold(place, self._passed(place))

    def _declare(self, place: int) -> None:
        self._sizes[place] += 1
        self._hold(place, self._reaches[place].declared[self._sizes[place]])

    def _hold(self, place: int, staying: Floats, folding: Floats | None = None) -> None:
        size = self._sizes[place]
        column = self._add_weights(size, staying)
        folds = NO_COLUMN if folding is None else self._add_weights(size, folding)
        self.steps.append((HOLD, place, size, column, folds))

    def _add_weights(self, size: int, weights: Floats) -> int:
        self.weights.append((size, weights))
        self._weights_length += len(weights)
        return self._weights_length - len(weights)

    def _show_down(self, drawn: int, stakes: list[list[float]], with_folds: bool) -> None:
        undealt = self._rules.deck.size - self._rules.dealt - drawn
        self.steps.append((SHOW_DOWN, 0, undealt, len(self.stakes), 0 if with_folds else NO_COLUMN))
        self.stakes.append(stakes)

    def _read(self, place: int, staying: str, folding: str = "", answering: int = 0) -> None:
        state = PublicState(self._sizes[place], answering)
        column = self._add_result(Column(staying, place, state))
        folds = self._add_result(Column(folding, place, state)) if folding else NO_COLUMN
        self.steps.append((READ, place, state.size, column, folds))

    def _add_result(self, column: Column) -> int:
        self.results[column] = self.length
        self.length += self._tree.lattice.count(column.state.size)
        return self.results[column]


def safe(tree: PublicTree, size: int) -> NDArray[np.bool_]:
    """The hands that cannot lose, however the deal goes on: A-A, unless it could be folded."""
    aces: NDArray[np.bool_] = tree.lattice.strengths(size) == Combination.DOUBLE_ACE
    return aces & (not tree.rules.wager)
