"""CFR+ over a lattice. Old regrets fade, and late iterations weigh most in the average."""

import numpy as np

from smackdown_env.solver.lattice import Floats
from smackdown_env.solver.sweep import Duel, Plan


class RegretMinimiser:
    """One place's learner. Every array is by hand size, then `[declare or pass, hand]`."""

    def __init__(self, duel: Duel, place: int) -> None:
        self._duel, self._place = duel, place
        self._allowed = {size: duel.lattice.strengths(size) > 0 for size in duel.sizes}
        self._regrets = {size: np.zeros((2, duel.lattice.count(size))) for size in duel.sizes}
        self._totals = {size: np.zeros((2, duel.lattice.count(size))) for size in duel.sizes}
        self._plan = {size: allowed / 2 for size, allowed in self._allowed.items()}
        self._steps = 0
        self.reach = duel.reach(self._plan)

    def improve_against(self, opponent: "RegretMinimiser") -> None:
        self._steps += 1
        self._duel.sweep(self._place, opponent.reach, self._learn)
        self.reach = self._duel.reach(self._plan)
        weight = float(self._steps) ** 4
        for size, totals in self._totals.items():
            totals[0] += weight * self.reach.declared[size]
            totals[1] += weight * self.reach.passed[size]

    def _learn(self, size: int, declaring: Floats, passing: Floats) -> Floats:
        gain, plan, regrets = declaring - passing[0], self._plan[size], self._regrets[size]
        regrets[0] += (1 - plan) * gain
        regrets[1] -= plan * gain
        np.maximum(regrets, 0, out=regrets)
        regrets *= 1 - 1 / (self._steps**1.5 + 1)
        self._plan[size] = self._declaring_share(size, regrets)
        values: Floats = passing + plan * gain
        return values

    def _declaring_share(self, size: int, weights: Floats) -> Floats:
        total = weights[0] + weights[1]
        share: Floats = np.divide(weights[0], total, out=np.ones_like(total), where=total > 0)
        return share * self._allowed[size]

    def average_plan(self) -> Plan:
        return {size: self._declaring_share(size, totals) for size, totals in self._totals.items()}
