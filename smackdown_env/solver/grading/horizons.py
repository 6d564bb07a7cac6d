"""How much of the game to compute: enough for the caller's tolerance, within the memory limit."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import HAND_SIZE, Rules, payoff_range, per_deal
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.sampling import follow_hands
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.scope import ROUNDING, Prospects, Scope, whole_game
from smackdown_env.solver.core.strategy import plan_of
from smackdown_env.solver.limits import QUICK_HANDS, Limits, check_memory, gigabytes, why_not_exact
from smackdown_env.solver.many_players.fourier import Progress, table_prospects
from smackdown_env.solver.two_players.duel import Duel

Result = TypeVar("Result")

_FIRST_HORIZON = 10


def prospects_against(
    scope: Scope, policies: Sequence[PlainPolicy], progress: Progress | None
) -> Callable[[int], Prospects]:
    """For any place, its prospects when each other place plays its entry of `policies`."""
    if len(scope.places) == 2:
        return lambda at: Duel(scope, at, scope.reach(plan_of(scope, policies[1 - at], 1 - at)))
    reaches = [scope.reach(plan_of(scope, policies[place], place)) for place in scope.places]
    return table_prospects(scope, reaches, progress).__getitem__


def deepen(
    job: Callable[[Scope], tuple[float, Result]],
    rules: Rules,
    policies: Sequence[PlainPolicy],
    limits: Limits,
) -> Result:
    """Run `job` on more and more of the game, until the gap that it returns is small enough.

    `policies` are those, by place, whose passes keep a deal going. It stops at the limits'
    horizon in any case.
    """
    if reason := why_not_exact(rules, policies):
        raise SmackdownError(f"{reason}. `smackdown evaluate` can give a bound by simulation")
    lattice, memory_gb = lattice_of(all(it.symmetric for it in policies)), limits.memory_gb
    size = last = min(whole_game(rules), limits.horizon or whole_game(rules))
    if limits.tolerance > 2 * ROUNDING and lattice.count_up_to(whole_game(rules)) > QUICK_HANDS:
        size = _least_horizon(rules, policies, limits.tolerance)
    while True:
        # Once most of the work is needed anyway, the exact figure is worth the rest.
        most = lattice.count_up_to(min(size, last)) > lattice.count_up_to(last) / 2
        if size >= last or (most and gigabytes(rules, lattice, last) <= memory_gb):
            size = last
        check_memory(gigabytes(rules, lattice, size), memory_gb, size, lattice.symmetric)
        gap, result = job(Scope(rules, lattice, size))
        if size == last or gap <= limits.tolerance:
            return result
        size += 2 if gigabytes(rules, lattice, min(size + 2, last)) <= min(memory_gb, 1) else 1


def _least_horizon(rules: Rules, policies: Sequence[PlainPolicy], tolerance: float) -> int:
    """A forecast of the horizon needed, from how often sampled deals last that long.

    At two players it errs low, as a pass that falls short costs little. At more, it errs high.
    """
    worst, best = payoff_range(per_deal(rules))
    at_stake = 1 / 4 if rules.num_players == 2 else best - worst
    rounds = zip(*(follow_hands(rules, p, at, 4096) for at, p in enumerate(policies)), strict=False)
    for size, players in enumerate(rounds, start=HAND_SIZE + 1):
        passing = sorted(float(np.mean(each.arrives * (1 - each.declares))) for each in players)
        lasting = math.prod(passing[rules.num_players > 2 :])  # a responder may wait for ever
        if size >= _FIRST_HORIZON and lasting * at_stake <= tolerance:
            return size
    return whole_game(rules)
