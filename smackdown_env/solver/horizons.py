"""How much of the game to compute: enough for the caller's tolerance, within the memory limit."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from smackdown_env.combinations import STRENGTHS
from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.policy import Policy, check_policy, is_symmetric
from smackdown_env.rules import HAND_SIZE, Rules, resolve_rules
from smackdown_env.sampling import follow_hands
from smackdown_env.solver.bounds import Bounds
from smackdown_env.solver.lattice import LARGEST_HAND, Lattice, lattice_of
from smackdown_env.solver.showdown import ALWAYS_BY_EXCLUSION
from smackdown_env.solver.sweep import ROUNDING, Duel, whole_game

Result = TypeVar("Result")

TOLERANCE = 1e-3
MEMORY_GB = 4.0
_QUICK_HANDS = 1_100_000  # a game of this size takes about a second, so it is always done whole
_FIRST_HORIZON = 10


class MemoryLimitError(SmackdownError):
    """The solver would need more memory than it was allowed."""


def two_player_rules(rules: Rules | str) -> Rules:
    rules = resolve_rules(rules)
    if rules.num_players != 2:
        raise SmackdownError(
            f"the solver handles 2 players, not {rules.num_players}: "
            "measure larger tables by simulation, with `smackdown evaluate --players N`"
        )
    return rules


def gigabytes(lattice: Lattice, horizon: int, vectors: int = 7) -> float:
    """An upper estimate for a sweep that keeps `vectors` numbers for every hand."""
    widest = lattice.count(horizon)
    tables = lattice.count_up_to(min(horizon, ALWAYS_BY_EXCLUSION)) + widest
    if horizon > ALWAYS_BY_EXCLUSION:
        tables = max(tables, lattice.count_up_to(LARGEST_HAND) // 2 + widest)
    numbers = vectors * lattice.count_up_to(horizon) + STRENGTHS * tables + 10 * widest
    return 8 * numbers / 1e9


def check_memory(lattice: Lattice, horizon: int, memory_gb: float, vectors: int = 7) -> None:
    needed = gigabytes(lattice, horizon, vectors)
    if needed > memory_gb:
        symmetry = "" if lattice.symmetric else ", set `symmetric = True` on a policy that is"
        raise MemoryLimitError(
            f"this needs hands of {horizon} cards and about {needed:.2g} GB, over the limit of "
            f"{memory_gb:g} GB: raise the tolerance{symmetry}, lower max_rounds, or raise memory_gb"
        )


def quick_horizon(rules: Rules, policies: Sequence[Policy]) -> int:
    """The largest horizon that takes only a few seconds."""
    return min(whole_game(rules), 16 if all(map(is_symmetric, policies)) else 12)


def deepen(
    job: Callable[[Duel], tuple[Bounds, Result]],
    rules: Rules | str,
    policies: Sequence[Policy],
    tolerance: float,
    horizon: int | None,
    memory_gb: float,
) -> tuple[Bounds, Result]:
    """Run `job` on more and more of the game, until its bounds are close enough.

    `policies` are the two whose passes keep a deal going. It stops at `horizon` in any case.
    """
    rules = two_player_rules(rules)
    tolerance = real_number("tolerance", tolerance, 0)
    memory_gb = real_number("memory_gb", memory_gb, 0)
    last = whole_game(rules)
    if horizon is not None:
        last = min(last, whole_number("horizon", horizon, HAND_SIZE + 1))
    lattice = lattice_of(all(is_symmetric(check_policy(policy)) for policy in policies))
    size = last
    if tolerance > 2 * ROUNDING and lattice.count_up_to(whole_game(rules)) > _QUICK_HANDS:
        size = _least_horizon(rules, policies, tolerance)
    while True:
        # Once most of the work is needed anyway, the exact figure is worth the rest.
        most = lattice.count_up_to(min(size, last)) > lattice.count_up_to(last) / 2
        if size >= last or (most and gigabytes(lattice, last) <= memory_gb):
            size = last
        check_memory(lattice, size, memory_gb)
        bounds, result = job(Duel(rules, lattice, size))
        if size == last or bounds.gap <= tolerance:
            return bounds, result
        size += 2 if gigabytes(lattice, min(size + 2, last)) <= min(memory_gb, 1) else 1


def _least_horizon(rules: Rules, policies: Sequence[Policy], tolerance: float) -> int:
    """A low forecast of the horizon needed, from how often sampled deals last that long."""
    rounds = zip(*(follow_hands(rules, p, at, 4096) for at, p in enumerate(policies)), strict=True)
    for size, players in enumerate(rounds, start=HAND_SIZE + 1):
        lasting = np.prod([np.mean(each.arrives * (1 - each.declares)) for each in players])
        if size >= _FIRST_HORIZON and lasting / 4 <= tolerance:
            return size
    return whole_game(rules)
