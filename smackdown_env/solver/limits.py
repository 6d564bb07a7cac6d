"""What is within the solver's reach. Every other module asks here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.rules import Rules, describe_game, resolve_rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.duel import always_by_exclusion
from smackdown_env.solver.core.kernel import COLUMNS
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.scope import Scope, whole_game
from smackdown_env.solver.many_players import fourier
from smackdown_env.solver.many_players.fourier import Progress

TOLERANCE = 1e-3
MEMORY_GB = 4.0
QUICK_HANDS = 1_100_000  # a game of this size takes only seconds, so it is always done whole
_QUICK_EQUILIBRIUM = 250_000  # hands, in the largest game that is solved on the spot
# The hands that a pass gets through in about one second, and in a few: symmetric ones, and others.
_HANDS_IN_A_SECOND = {True: 250_000, False: 1_100_000}
_HANDS_IN_SECONDS = {True: 1_400_000, False: 4_300_000}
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

    def last_horizon(self, rules: Rules) -> int:
        if self.horizon is None:
            return whole_game(rules)
        horizon = whole_number("horizon", self.horizon, rules.deck.hand_size + 1)
        return min(whole_game(rules), horizon)


def hands_in(rules: Rules, symmetric: bool) -> int:
    return lattice_of(rules.deck, symmetric).count_up_to(whole_game(rules))


def is_long(rules: Rules) -> bool:
    """Whether its equilibrium would take more than seconds to find."""
    return hands_in(rules, symmetric=True) > _QUICK_EQUILIBRIUM


def information_states(rules: Rules | str) -> int:
    """How many real choices the game has: each is a place, a moment in the deal and a hand."""
    scope = Scope(resolve_rules(rules), symmetric=True)
    sizes = Counter(choice.size for place in scope.places for choice in scope.choices(place))
    hands = {size: int(scope.lattice.twins(size) @ scope.allowed(size)) for size in sizes}
    return sum(count * hands[size] for size, count in sizes.items())


def equilibrium_tolerance(rules: Rules) -> float:
    """How near the commands and `nash` come by default. A wager makes the last digits slow."""
    return 1e-4 if rules.wager else 1e-6


def why_not_exact(rules: Rules, policies: Sequence[PlainPolicy]) -> str | None:
    """Why the solver cannot grade these policies, if it cannot."""
    if rules.num_players > 2 and rules.deck != STANDARD_DECK:
        return f"at {rules.num_players} players the solver's method needs the standard deck"
    if rules.num_players > 2 and not all(it.symmetric for it in policies):
        return (
            f"at {rules.num_players} players the solver needs symmetric policies: grade "
            "symmetrised(policy), or set `symmetric = True` on a policy that is"
        )
    return None


def why_no_table(rules: Rules, symmetric: bool, most: int | None = None) -> str | None:
    """Why a policy cannot be written out hand by hand, if it cannot."""
    hands = hands_in(rules, symmetric)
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
    if (rules.penalty or rules.wager) and is_long(rules):
        return (
            "nash would take too long with a penalty or a wager in so long a game: "
            "run `smackdown solve` with a loose --tolerance, and use the file that it saves"
        )
    return None


def why_no_bayes(rules: Rules) -> str | None:
    if rules.num_players != 2 or is_long(rules):
        return "bayes solves the game before every deal, so it needs 2 players and a short game"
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
    symmetric = all(it.symmetric for it in policies)
    hands = (_HANDS_IN_SECONDS if seconds > 1 else _HANDS_IN_A_SECOND)[symmetric]
    return min(whole_game(rules), lattice_of(rules.deck, symmetric).deepest(hands))


def scope_within(
    memory_gb: float, rules: Rules, symmetric: bool, horizon: int, vectors: int = 7
) -> Scope:
    check_memory(gigabytes(rules, symmetric, horizon, vectors), memory_gb, horizon, symmetric)
    return Scope(rules, symmetric, horizon)


def gigabytes(rules: Rules, symmetric: bool, horizon: int, vectors: int = 7) -> float:
    """An upper estimate, at two players for a pass that keeps `vectors` numbers for every hand."""
    if rules.num_players > 2:
        return fourier.gigabytes(rules, horizon)
    lattice, by_exclusion = lattice_of(rules.deck, symmetric), always_by_exclusion(rules.deck.size)
    widest = lattice.count(horizon)
    tables = lattice.count_up_to(min(horizon, by_exclusion)) + widest
    if horizon > by_exclusion:
        tables = max(tables, lattice.count_up_to(rules.deck.largest_hand) // 2 + widest)
    vectors *= 2 if rules.wager else 1
    numbers = vectors * lattice.count_up_to(horizon) + COLUMNS * tables + 10 * widest
    return 8 * numbers / 1e9


def check_memory(needed: float, memory_gb: float, horizon: int, symmetric: bool) -> None:
    if needed > memory_gb:
        symmetry = "" if symmetric else ", set `symmetric = True` on a policy that is"
        raise MemoryLimitError(
            f"this needs hands of {horizon} cards and about {needed:.2g} GB, over the limit of "
            f"{memory_gb:g} GB: raise the tolerance{symmetry}, lower max_rounds, or raise memory_gb"
        )
