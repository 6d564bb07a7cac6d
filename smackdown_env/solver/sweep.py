"""The two-player game over a lattice: one pass forward for a player's reach, one back for values.

Values are counterfactual: they carry the chance that the opponent has not yet declared.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.rules import HAND_SIZE, Rules
from smackdown_env.solver.bounds import Bounds
from smackdown_env.solver.lattice import Floats, Lattice
from smackdown_env.solver.showdown import showdown_values, stakes_of

ROUNDING = 1e-10  # added to each side of bounds, so that they hold in floating point too

Plan = Mapping[int, NDArray[Any]]
"""For one place: by hand size, the chance of declaring with each hand."""

Decide = Callable[[int, Floats, Floats], Floats]
"""(hand size, value of declaring, value of passing) -> value of the hand.

The last two have a row for each bound, the lower first, or a single row if the game is whole.
"""


class Reach(NamedTuple):
    """By hand size, the chance that a player who is dealt each hand gets to do this with it."""

    declared: dict[int, Floats]
    passed: dict[int, Floats]


def whole_game(rules: Rules) -> int:
    """The horizon that leaves nothing out."""
    return HAND_SIZE + rules.rounds


class Duel:
    """The game as far as hands of `horizon` cards. Beyond that, only bounds are known."""

    def __init__(self, rules: Rules, lattice: Lattice, horizon: int) -> None:
        self.rules = rules
        self.lattice = lattice
        self.horizon = horizon
        self.sizes = range(HAND_SIZE + 1, horizon + 1)
        self._stakes = stakes = stakes_of(rules)
        self.whole = horizon == whole_game(rules)
        self._at_horizon = [stakes.showing] if self.whole else [stakes.at_worst, stakes.at_best]

    def reach(self, plan: Plan) -> Reach:
        dealt = np.ones(self.lattice.count(HAND_SIZE))
        reach = Reach({HAND_SIZE: np.zeros_like(dealt)}, {HAND_SIZE: dealt})
        for size in self.sizes:
            arrives = self.lattice.mean_of_subsets(size, reach.passed[size - 1])
            reach.declared[size] = arrives * plan[size]
            reach.passed[size] = arrives - reach.declared[size]
        return reach

    def sweep(self, place: int, opponent: Reach, decide: Decide) -> Bounds:
        """What the player in `place` wins by playing as `decide` says."""
        lattice, stakes = self.lattice, self._stakes
        passing = self._last_pass(place, opponent)
        for size in reversed(self.sizes):
            theirs = size - 1 + place
            waiting = (opponent.passed[theirs], stakes.declaring)
            values = decide(size, showdown_values(lattice, size, theirs, [waiting]), passing)
            # Before this card came my last pass, and then the opponent's chance to declare.
            passing = np.array([lattice.mean_of_supersets(size - 1, row) for row in values])
            calling = (opponent.declared[theirs], stakes.called)
            passing += showdown_values(lattice, size - 1, theirs, [calling])
        totals = (passing * lattice.chances(HAND_SIZE)).sum(axis=1).tolist()
        if len(totals) == 1:
            return Bounds(totals[0], totals[0])
        return Bounds(totals[0] - ROUNDING, totals[1] + ROUNDING)

    def _last_pass(self, place: int, opponent: Reach) -> Floats:
        size = self.horizon
        reply = [(opponent.declared[size], self._stakes.called)] if place == 0 else []
        endings = ([*reply, (opponent.passed[size], stakes)] for stakes in self._at_horizon)
        return np.array([showdown_values(self.lattice, size, size, each) for each in endings])

    def value_of(self, place: int, plan: Plan, opponent: Reach) -> Bounds:
        def follow(size: int, declaring: Floats, passing: Floats) -> Floats:
            return passing + plan[size] * (declaring - passing)

        return self.sweep(place, opponent, follow)

    def best_reply(
        self, place: int, opponent: Reach, watch: Callable[[int, Floats], None] | None = None
    ) -> tuple[Bounds, Plan]:
        """The most that `place` can win, and a plan that wins at least the lower bound.

        `watch` is shown, size by size, what declaring gains over passing. Where only bounds are
        known, it is shown whatever between them is nearest to 0.
        """
        plan = {}

        def choose_best(size: int, declaring: Floats, passing: Floats) -> Floats:
            allowed = self.lattice.strengths(size) > 0
            plan[size] = allowed & (declaring >= passing[0])
            if watch:
                watch(size, np.clip(0, declaring - passing[-1], declaring - passing[0]))
            return np.maximum(passing, declaring, out=passing, where=allowed)

        return self.sweep(place, opponent, choose_best), plan
