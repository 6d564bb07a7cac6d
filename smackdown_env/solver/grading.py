"""The value of two policies, and the best response to one.

Each function takes the same three limits:
    tolerance: how far apart the bounds may be. 0 asks for the whole game.
    horizon: leave out hands of more cards than this, even if the bounds are then wider.
    memory_gb: work that would need more is refused with `MemoryLimitError`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from smackdown_env.policy import EAGER, Policy
from smackdown_env.rules import Rules
from smackdown_env.solver.bounds import Bounds, mean_of
from smackdown_env.solver.horizons import MEMORY_GB, TOLERANCE, deepen
from smackdown_env.solver.strategy import Strategy, tabulate
from smackdown_env.solver.sweep import Duel


class BestResponse(NamedTuple):
    policy: Policy
    """Plays either place, and wins at least `value.lower`."""
    value: Bounds
    """The most that can be won, averaged over both places."""


def value(
    rules: Rules | str,
    first: Policy,
    second: Policy,
    *,
    tolerance: float = TOLERANCE,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> Bounds:
    """What `first`, moving first, wins from `second`."""

    def job(duel: Duel) -> tuple[Bounds, None]:
        opponent = duel.reach(tabulate(duel, second, 1))
        return duel.value_of(0, tabulate(duel, first, 0), opponent), None

    return deepen(job, rules, [first, second], tolerance, horizon, memory_gb)[0]


def best_response(
    rules: Rules | str,
    policy: Policy,
    *,
    tolerance: float = TOLERANCE,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> BestResponse:
    """The policy that wins the most from `policy`, and what it wins."""

    def job(duel: Duel) -> tuple[Bounds, Strategy]:
        wins, plans = zip(
            *(duel.best_reply(1 - at, duel.reach(tabulate(duel, policy, at))) for at in (1, 0)),
            strict=True,
        )
        return exploitability_from(wins), Strategy(plans, duel.lattice.symmetric)

    # No responder can end a deal sooner than `eager` does.
    wins, strategy = deepen(job, rules, [EAGER, policy], tolerance, horizon, memory_gb)
    return BestResponse(strategy, wins)


def exploitability(
    rules: Rules | str,
    policy: Policy,
    *,
    tolerance: float = TOLERANCE,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> Bounds:
    """What a best response wins from `policy`, averaged over both places. Perfect play gives 0."""
    limits = {"tolerance": tolerance, "memory_gb": memory_gb}
    return best_response(rules, policy, horizon=horizon, **limits).value


def exploitability_from(wins: Sequence[Bounds]) -> Bounds:
    """The mean over places. Copying a policy wins 0 from it, so nothing less can be best."""
    lower, upper = mean_of(*wins)
    return Bounds(max(0.0, lower), max(0.0, upper))
