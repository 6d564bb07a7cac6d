"""Policies made from other policies: mixtures, tables and symmetric forms."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, real_number
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules, deck_of, resolve_rules
from smackdown_env.policies.binding import seated
from smackdown_env.policies.policy import PlainPolicy, Symmetrised, as_plain_policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.tabular import (
    TabularPolicy,
    by_public_state,
    check_covers,
    probabilities_at,
    strategy_of,
)
from smackdown_env.solver.core.tree import PublicState, PublicTree
from smackdown_env.solver.limits import MEMORY_GB, QUICK_HANDS, check_memory, hands_in, why_no_table

_GROWING = threading.RLock()


class Mixture(PlainPolicy):
    """Weights each member's answer by its own reach probability of the hand.

    Those are worked out for larger and larger hands, as it meets them.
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
        self._reaches: dict[tuple[int, int, bool], Floats] = {}

    def at(self, rules: Rules) -> PlainPolicy:
        check_covers(self, rules)
        return super().at(rules)

    @property
    def _tree(self) -> PublicTree:
        return PublicTree(self._rules, self.symmetric)

    def declaring(self, observations: Observations) -> Floats:
        tree, weights = self._tree, np.ones((len(self._policies), len(observations)))
        for place, state, rows, hands in by_public_state(tree.lattice, observations):
            if place in tree.places and tree.hand_size < state.size <= tree.largest(place):
                weights[:, rows] = self._reach(place, state.size, state.answering > 0)[:, hands]
        weights[:, ~weights.any(axis=0)] = 1  # no member gets here, so any answer will do
        weights *= self._weights[:, None]
        answers = np.array([policy.ask(observations) for policy in self._policies])
        mean: Floats = (weights * answers).sum(axis=0) / weights.sum(axis=0)
        return np.minimum(mean, 1)

    def _reach(self, place: int, size: int, passing: bool) -> Floats:
        """For each member, its reach probability of each hand: as drawn, or after `passing`."""
        with _GROWING:
            if (key := (place, size, passing)) not in self._reaches:
                self._reaches[key] = self._work_out(place, size, passing)
            return self._reaches[key]

    def _work_out(self, place: int, size: int, passing: bool) -> Any:
        tree, lattice = self._tree, self._tree.lattice
        if size == tree.hand_size:
            return np.ones((len(self._policies), lattice.count(size)))
        if passing:
            declares = [
                probabilities_at(tree, it, place, PublicState(size)) for it in self._policies
            ]
            return self._reach(place, size, False) * (1 - np.array(declares))
        numbers = 2 * len(self._policies) * len(tree.places) * lattice.count_up_to(size)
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


def tabulate(rules: Rules | str, policy: Player, *, memory_gb: float = MEMORY_GB) -> PlainPolicy:
    """The policy as a table of every hand, which answers quickly and can be saved."""
    rules, memory_gb = resolve_rules(rules), real_number("memory_gb", memory_gb, 0)
    policy = as_one_policy(policy, rules, memory_gb)
    symmetric = policy.symmetric
    if reason := why_no_table(rules, symmetric):
        raise SmackdownError(reason)
    tree = PublicTree(rules, symmetric)
    entries = sum(tree.lattice.count(it.size) for at in tree.places for it in tree.states(at))
    check_memory(8 * entries / 1e9, memory_gb, tree.horizon, symmetric)
    strategies = [
        {
            state: chances
            for state, chances in strategy_of(tree, policy, place).items()
            if not np.array_equal(chances, tree.allowed(state.size))  # what a table does anyway
        }
        for place in tree.places
    ]
    return TabularPolicy(rules, strategies, symmetric)


def mixture(
    rules: Rules | str,
    policies: Iterable[Player],
    weights: Iterable[float] | None = None,
    *,
    memory_gb: float = MEMORY_GB,
) -> PlainPolicy:
    """One policy that plays as a draw among `policies`, made once a deal.

    This is not their mean: a member that would have declared sooner has no say in a later round.
    """
    rules = resolve_rules(rules)
    mixed = as_one_policy(Pool(policies, weights), rules, memory_gb)
    symmetric = mixed.symmetric
    small = hands_in(rules, symmetric) <= QUICK_HANDS
    if small and not why_no_table(rules, symmetric):
        # A table, so that mixtures of mixtures stay quick.
        return tabulate(rules, mixed, memory_gb=memory_gb)
    return mixed


def symmetrised(policy: Player, deck: Deck | Rules | str = STANDARD_DECK) -> Player:
    """A policy that sorts each group of interchangeable ranks, and then asks `policy`.

    It is a policy of its own, and a symmetric one, so the solver can grade it at any table size.
    Wherever it is seated, it sorts by that game's deck. `deck` is for calling it yourself.
    """
    if isinstance(policy, Pool):
        return Pool([symmetrised(it, deck) for it in policy.policies], policy.weights)
    plain = as_plain_policy(policy)
    return (
        policy
        if plain.symmetric
        else Symmetrised(plain, plain.made_for.deck if plain.made_for else deck_of(deck))
    )
