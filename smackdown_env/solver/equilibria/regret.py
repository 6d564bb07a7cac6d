"""CFR+ over a lattice. Old regrets fade, and late iterations weigh most in the average."""

import numpy as np

from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import Choice, Plan, Scope
from smackdown_env.solver.two_players.duel import Duel


class RegretMinimiser:
    """One place's play. Its arrays are by choice, then `[declare or pass, hand]`."""

    def __init__(self, scope: Scope, place: int) -> None:
        self._scope, self._place = scope, place
        self._allowed = {choice: scope.allowed(choice.size) for choice in scope.choices(place)}
        self._regrets = {choice: np.zeros((2, len(it))) for choice, it in self._allowed.items()}
        self._totals = {choice: np.zeros((2, len(it))) for choice, it in self._allowed.items()}
        self._plan = {choice: allowed / 2 for choice, allowed in self._allowed.items()}
        self._steps = 0
        self.reach = scope.reach(self._plan)

    def improve_against(self, opponent: "RegretMinimiser") -> None:
        scope, place = self._scope, self._place
        self._steps += 1
        scope.work_back(place, Duel(scope, place, opponent.reach), self._learn)
        declared, passed, called = self.reach = scope.reach(self._plan)
        weight = float(self._steps) ** 4
        for choice, totals in self._totals.items():
            size = choice.size
            totals[0] += weight * (called[choice] if choice.answering else declared[size])
            totals[1] += weight * (passed[size] - called.get(choice, 0))

    def _learn(self, choice: Choice, declaring: Floats, passing: Floats) -> Floats:
        gain, plan, regrets = declaring - passing[0], self._plan[choice], self._regrets[choice]
        regrets[0] += (1 - plan) * gain
        regrets[1] -= plan * gain
        np.maximum(regrets, 0, out=regrets)
        regrets *= 1 - 1 / (self._steps**1.5 + 1)
        self._plan[choice] = self._declaring_share(choice, regrets)
        values: Floats = passing + plan * gain
        return values

    def _declaring_share(self, choice: Choice, weights: Floats) -> Floats:
        total = weights[0] + weights[1]
        share: Floats = np.divide(weights[0], total, out=np.ones_like(total), where=total > 0)
        return share * self._allowed[choice]

    def average_plan(self) -> Plan:
        return {choice: self._declaring_share(choice, it) for choice, it in self._totals.items()}
