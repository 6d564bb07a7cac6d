"""Policies made from other policies."""

from collections.abc import Iterable

import numpy as np

from smackdown_env.errors import SmackdownError, real_number
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.policy import PlainPolicy, Symmetrised, as_plain_policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.scope import Scope, whole_game
from smackdown_env.solver.core.strategy import Strategy, plan_of
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import MEMORY_GB, QUICK_HANDS, check_memory, why_no_table


def tabulate(rules: Rules | str, policy: Player, *, memory_gb: float = MEMORY_GB) -> PlainPolicy:
    """The policy as a table of every hand, which answers quickly and can be saved."""
    rules, memory_gb = resolve_rules(rules), real_number("memory_gb", memory_gb, 0)
    policy = as_one_policy(policy, rules, memory_gb)
    symmetric = policy.symmetric
    if reason := why_no_table(rules, symmetric):
        raise SmackdownError(reason)
    scope = Scope(rules, lattice_of(symmetric), whole_game(rules))
    entries = sum(scope.lattice.count(it.size) for at in scope.places for it in scope.choices(at))
    check_memory(8 * entries / 1e9, memory_gb, scope.horizon, symmetric)
    plans = [
        {
            choice: chances
            for choice, chances in plan_of(scope, policy, place).items()
            if not np.array_equal(chances, scope.allowed(choice.size))  # what a table does anyway
        }
        for place in scope.places
    ]
    return Strategy(rules, plans, symmetric)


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
    small = lattice_of(symmetric).count_up_to(whole_game(rules)) <= QUICK_HANDS
    if small and not why_no_table(rules, symmetric):
        # A table, so that mixtures of mixtures stay quick.
        return tabulate(rules, mixed, memory_gb=memory_gb)
    return mixed


def symmetrised(policy: Player) -> Player:
    """A policy that sorts each group of interchangeable ranks, and then asks `policy`.

    It is a policy of its own, and a symmetric one, so the solver can grade it at any table size.
    """
    if isinstance(policy, Pool):
        return Pool(map(symmetrised, policy.policies), policy.weights)
    plain = as_plain_policy(policy)
    return policy if plain.symmetric else Symmetrised(plain)
