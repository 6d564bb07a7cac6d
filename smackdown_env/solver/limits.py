"""What is within the solver's reach. Every other module asks here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.game.rules import HAND_SIZE, Rules, describe_game, resolve_rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.duel import ALWAYS_BY_EXCLUSION
from smackdown_env.solver.core.lattice import LARGEST_HAND, Lattice, lattice_of
from smackdown_env.solver.core.scope import whole_game
from smackdown_env.solver.many_players import fourier
from smackdown_env.solver.many_players.fourier import Progress

TOLERANCE = 1e-3
MEMORY_GB = 4.0
QUICK_HANDS = 1_100_000  # a game of this size takes only seconds, so it is always done whole
QUICK_ROUNDS = 8  # the longest game whose equilibrium is found on the spot
TABLE_ENTRIES = 70_000_000  # the largest table that we make or save: about half a gigabyte


class MemoryLimitError(SmackdownError):
    """The solver would need more memory than it was allowed."""


class LimitKeywords(TypedDict, total=False):
    """The fields of `Limits`, as keywords."""

    tolerance: float
    horizon: int | None
    memory_gb: float
    progress: Progress | None


@dataclass
class Limits:
    """How much work the solver is to do.

    Attributes:
        tolerance: how far apart the bounds may be. 0 asks for the whole game.
        horizon: leave out hands of more cards than this, even if the bounds are then wider.
        memory_gb: work that would need more is refused with `MemoryLimitError`.
        progress: at three or more players, it is called now and then with the share that is done.
    """

    tolerance: float = TOLERANCE
    horizon: int | None = None
    memory_gb: float = MEMORY_GB
    progress: Progress | None = None

    def __post_init__(self) -> None:
        self.tolerance = real_number("tolerance", self.tolerance, 0)
        self.memory_gb = real_number("memory_gb", self.memory_gb, 0)
        if self.horizon is not None:
            self.horizon = whole_number("horizon", self.horizon, HAND_SIZE + 1)


def equilibrium_tolerance(rules: Rules) -> float:
    """How near the commands and `nash` come by default. A wager makes the last digits slow."""
    return 1e-4 if rules.wager else 1e-6


def why_not_exact(rules: Rules, policies: Sequence[PlainPolicy]) -> str | None:
    """Why the solver cannot grade these policies, if it cannot."""
    if rules.num_players > 2 and not all(it.symmetric for it in policies):
        return (
            f"at {rules.num_players} players the solver needs symmetric policies: grade "
            "symmetrised(policy), or set `symmetric = True` on a policy that is"
        )
    return None


def why_no_table(rules: Rules, symmetric: bool, most: int | None = None) -> str | None:
    """Why a policy cannot be written out hand by hand, if it cannot."""
    hands = lattice_of(symmetric).count_up_to(whole_game(rules))
    entries = (
        hands * min(rules.num_players, rules.turns) * (rules.num_players if rules.wager else 1)
    )
    if entries <= (most := most or TABLE_ENTRIES):
        return None
    advice = "lower max_rounds" if symmetric else "use symmetrised(policy), or lower max_rounds"
    return (
        f"a table for {describe_game(rules)} would have {entries:,} entries, "
        f"over the limit of {most:,}: {advice}"
    )


def why_no_quick_equilibrium(rules: Rules) -> str | None:
    """Why `nash` is not on offer, if it is not."""
    if rules.num_players != 2:
        return (
            f"nash exists only at 2 players, not {rules.num_players}: "
            "try eager, a threshold or a trained agent"
        )
    if rules.rounds > QUICK_ROUNDS and (rules.penalty or rules.wager):
        return (
            f"nash would take too long with a penalty or a wager and over {QUICK_ROUNDS} rounds: "
            "run `smackdown solve` with a loose --tolerance, and use the file that it saves"
        )
    return None


def why_no_bayes(rules: Rules) -> str | None:
    if rules.num_players != 2 or rules.rounds > QUICK_ROUNDS:
        return (
            "bayes solves the game before every deal, so it needs 2 players and at most "
            f"{QUICK_ROUNDS} rounds"
        )
    return None


def two_player_rules(rules: Rules | str, what: str) -> Rules:
    rules = resolve_rules(rules)
    if rules.num_players != 2:
        raise SmackdownError(
            f"{what} is for 2 players, not {rules.num_players}: at larger tables use `values` and "
            "`exploitability`, or `smackdown evaluate --players N`, which adds simulation"
        )
    return rules


def quick_horizon(rules: Rules, policies: Sequence[PlainPolicy], seconds: int = 5) -> int:
    """The largest horizon that takes about one second, or a few, at two players."""
    if all(it.symmetric for it in policies):
        return min(whole_game(rules), 16 if seconds > 1 else 12)
    return min(whole_game(rules), 12 if seconds > 1 else 10)


def gigabytes(rules: Rules, lattice: Lattice, horizon: int, vectors: int = 7) -> float:
    """An upper estimate, at two players for a pass that keeps `vectors` numbers for every hand."""
    if rules.num_players > 2:
        return fourier.gigabytes(rules, horizon)
    widest = lattice.count(horizon)
    tables = lattice.count_up_to(min(horizon, ALWAYS_BY_EXCLUSION)) + widest
    if horizon > ALWAYS_BY_EXCLUSION:
        tables = max(tables, lattice.count_up_to(LARGEST_HAND) // 2 + widest)
    vectors *= 2 if rules.wager else 1
    numbers = vectors * lattice.count_up_to(horizon) + STRENGTHS * tables + 10 * widest
    return 8 * numbers / 1e9


def check_memory(needed: float, memory_gb: float, horizon: int, symmetric: bool) -> None:
    if needed > memory_gb:
        symmetry = "" if symmetric else ", set `symmetric = True` on a policy that is"
        raise MemoryLimitError(
            f"this needs hands of {horizon} cards and about {needed:.2g} GB, over the limit of "
            f"{memory_gb:g} GB: raise the tolerance{symmetry}, lower max_rounds, or raise memory_gb"
        )
