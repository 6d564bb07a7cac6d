"""A draw among policies, made once a deal, as one policy that needs no memory."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import HAND_SIZE, Rules
from smackdown_env.policies.policy import PlainPolicy, seated
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.solver.core.lattice import Floats, lattice_of
from smackdown_env.solver.core.scope import Choice, Scope, whole_game
from smackdown_env.solver.core.strategy import by_choice, chances_at, check_covers
from smackdown_env.solver.limits import MEMORY_GB, check_memory

_GROWING = threading.RLock()


class Mixture(PlainPolicy):
    """Weights each member's answer by the chance that its own passes led to the hand.

    Those chances are worked out for larger and larger hands, as it meets them.
    """

    def __init__(self, rules: Rules, pool: Pool, memory_gb: float = MEMORY_GB) -> None:
        members = [it for it in zip(pool.policies, pool.weights, strict=True) if it[1] > 0]
        self._policies = [seated(policy, rules) for policy, _ in members]
        self._weights = np.array([weight for _, weight in members])
        self.pool = Pool(self._policies, self._weights.tolist())
        self.made_for = rules
        self.symmetric = all(it.symmetric for it in self._policies)
        self.pure = all(it.pure for it in self._policies)
        self._rules, self._memory_gb = rules, memory_gb
        self._passed: dict[tuple[int, int, bool], Floats] = {}

    def at(self, rules: Rules) -> PlainPolicy:
        check_covers(self, rules)
        return super().at(rules)

    @property
    def _scope(self) -> Scope:
        return Scope(self._rules, lattice_of(self.symmetric), whole_game(self._rules))

    def declaring(self, observations: Observations) -> Floats:
        scope, weights = self._scope, np.ones((len(self._policies), len(observations)))
        for place, choice, rows, hands in by_choice(scope.lattice, observations):
            if place in scope.places and HAND_SIZE < choice.size <= scope.largest(place):
                weights[:, rows] = self._reach(place, choice.size, choice.answering > 0)[:, hands]
        weights[:, ~weights.any(axis=0)] = 1  # no member gets here, so any answer will do
        weights *= self._weights[:, None]
        answers = np.array([policy.ask(observations) for policy in self._policies])
        mean: Floats = (weights * answers).sum(axis=0) / weights.sum(axis=0)
        return np.minimum(mean, 1)

    def _reach(self, place: int, size: int, passing: bool) -> Floats:
        """For each member, its chance of drawing to each hand, and if `passing`, of passing too."""
        with _GROWING:
            if (key := (place, size, passing)) not in self._passed:
                self._passed[key] = self._work_out(place, size, passing)
            return self._passed[key]

    def _work_out(self, place: int, size: int, passing: bool) -> Any:
        scope, lattice = self._scope, lattice_of(self.symmetric)
        if size == HAND_SIZE:
            return np.ones((len(self._policies), lattice.count(size)))
        if passing:
            declares = [chances_at(scope, it, place, Choice(size)) for it in self._policies]
            return self._reach(place, size, False) * (1 - np.array(declares))
        numbers = 2 * len(self._policies) * len(scope.places) * lattice.count_up_to(size)
        check_memory(8 * numbers / 1e9, self._memory_gb, size, self.symmetric)
        return np.array(
            [lattice.mean_of_subsets(size, it) for it in self._reach(place, size - 1, True)]
        )


def as_one_policy(player: Player, rules: Rules, memory_gb: float = MEMORY_GB) -> PlainPolicy:
    return Mixture(rules, player, memory_gb) if isinstance(player, Pool) else seated(player, rules)


def as_policies(players: Sequence[Player], rules: Rules, memory_gb: float) -> list[PlainPolicy]:
    """`as_one_policy` of each, made only once for a player that sits in several places."""
    distinct = {id(player): player for player in players}
    made = {key: as_one_policy(player, rules, memory_gb) for key, player in distinct.items()}
    return [made[id(player)] for player in players]
