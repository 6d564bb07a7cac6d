"""What is within the solver's reach. Every other module asks here.

Whether a job can be done at all: `why_not_exact`, `why_no_equilibrium` and `why_no_table`.
Whether it is worth waiting for: `is_quick` to grade, `solves_in_seconds`, `explains_in_seconds`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.kernel import COLUMNS
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tree import PublicTree, whole_game
from smackdown_env.solver.core.two_players import always_by_exclusion
from smackdown_env.solver.many_players import fourier, small_decks

TOLERANCE = 1e-3
MEMORY_GB = 4.0
QUICK_HANDS = 1_100_000  # a game of this size takes only seconds, so it is always done whole
# In `small_decks.effort`: what takes about a second; what `solve` gets through often enough in
# its time to be worth starting; and what it finishes in seconds.
_EFFORT_OF_A_SECOND, _SOLVABLE, _QUICKLY_SOLVABLE = 20_000_000, 15_000_000, 600_000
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


class Limits:
    """How much work the solver is to do.

    Attributes:
        tolerance: how far apart the bounds may be. 0 asks for the whole game.
        horizon: leave out hands of more cards than this, even if the bounds are then wider.
        memory_gb: work that would need more is refused with `MemoryLimitError`.
        progress: at three or more players or for a list, it is called now and then with the share
            that is done.
    """

    def __init__(
        self,
        tolerance: float = TOLERANCE,
        horizon: int | None = None,
        memory_gb: float = MEMORY_GB,
        progress: Progress | None = None,
    ) -> None:
        self.tolerance = real_number("tolerance", tolerance, 0)
        self.memory_gb = real_number("memory_gb", memory_gb, 0)
        self.horizon, self.progress = horizon, progress or no_progress

    def last_horizon(self, rules: Rules) -> int:
        if self.horizon is None:
            return whole_game(rules)
        horizon = whole_number("horizon", self.horizon, rules.deck.hand_size + 1)
        return min(whole_game(rules), horizon)


def hands_in(rules: Rules, symmetric: bool) -> int:
    return lattice_of(rules.deck, symmetric).count_up_to(whole_game(rules))


def information_states(rules: Rules | str) -> int:
    """How many the game has with a real choice: each is a place, a public state and a hand."""
    tree = PublicTree(resolve_rules(rules), symmetric=True)
    sizes = Counter(state.size for place in tree.places for state in tree.states(place))
    hands = {size: int(tree.lattice.twins(size) @ tree.allowed(size)) for size in sizes}
    return sum(count * hands[size] for size, count in sizes.items())


def equilibrium_tolerance(rules: Rules) -> float:
    """How near `solve` and `nash` come by default. A wager or a third player makes it slower."""
    return 1e-4 if rules.wager or rules.num_players > 2 else 1e-6


def nash_iterations(rules: Rules) -> int | None:
    """The most that `nash` has at a larger table, where CFR may never converge. It is a count and
    not a time, so that a busy machine gets the same agent. It takes a minute or two."""
    if rules.num_players == 2:
        return None
    return 300 * _EFFORT_OF_A_SECOND // small_decks.effort(rules)


def is_quick(*games: Rules) -> bool:
    """Whether a policy can be graded again and again as it learns: in about a second for a game at
    two players, and in about ten for all of a list's larger tables."""
    if games[0].num_players == 2:
        return True
    return sum(map(small_decks.effort, games)) <= _EFFORT_OF_A_SECOND * min(10, len(games))


def solves_in_seconds(rules: Rules) -> bool:
    """Whether it takes only seconds to find an equilibrium, or to grade dozens of policies."""
    if rules.num_players > 2:
        return small_decks.effort(rules) <= _QUICKLY_SOLVABLE
    return hands_in(rules, symmetric=True) <= _QUICK_EQUILIBRIUM


def explains_in_seconds(rules: Rules, policies: Sequence[PlainPolicy] = (), cards: int = 0) -> bool:
    """Whether the solver has the figures for a hand of so many `cards` within seconds."""
    if rules.num_players > 2:
        exact = not why_not_exact(rules, symmetric=False)
        return exact and small_decks.effort(rules) <= 5 * _EFFORT_OF_A_SECOND
    return min(cards + 1, whole_game(rules)) <= quick_horizon(rules, policies)


def why_not_exact(rules: Rules, symmetric: bool, memory_gb: float = MEMORY_GB) -> str | None:
    """Why the solver cannot grade every policy, or every `symmetric` one, if it cannot."""
    small = rules.num_players > 2 and not fourier.is_needed(rules)
    if small and (needed := small_decks.gigabytes(rules)) > memory_gb:
        return (
            f"at {rules.num_players} players this deck needs about {_rounded(needed)} GB, over the "
            f"limit of {memory_gb:g} GB: use fewer ranks or suits, or raise memory_gb"
        )
    if fourier.is_needed(rules) and not symmetric:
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
    """Why `nash` is not worth waiting for when nobody has asked for it, as beside a chart."""
    if rules.num_players > 2 and not solves_in_seconds(rules):
        return why_no_equilibrium(rules) or "nash takes a minute or two to find at this table"
    return why_no_equilibrium(rules)


def why_no_equilibrium(rules: Rules) -> str | None:
    """Why `nash` is not on offer, if it is not."""
    if rules.num_players > 2:
        if small_decks.effort(rules) <= _SOLVABLE:
            return None
        return (
            f"at {rules.num_players} players nash exists only for a small deck, such as tiny's: "
            "try eager, a threshold or a trained agent"
        )
    if (rules.penalty or rules.wager) and not solves_in_seconds(rules):
        return (
            "nash would take too long with a penalty or a wager in so long a game: "
            "run `smackdown solve` with a loose --tolerance, and use the file that it saves"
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
    """The largest horizon that takes about one second, or a few. A larger table is done whole."""
    if rules.num_players > 2:
        return whole_game(rules)
    symmetric = all(it.symmetric for it in policies)
    hands = (_HANDS_IN_SECONDS if seconds > 1 else _HANDS_IN_A_SECOND)[symmetric]
    return min(whole_game(rules), lattice_of(rules.deck, symmetric).deepest(hands))


def tree_within(
    memory_gb: float, rules: Rules, symmetric: bool, horizon: int, vectors: int = 7
) -> PublicTree:
    check_memory(gigabytes(rules, symmetric, horizon, vectors), memory_gb, horizon, symmetric)
    return PublicTree(rules, symmetric, horizon)


def gigabytes(rules: Rules, symmetric: bool, horizon: int, vectors: int = 7) -> float:
    """An upper estimate, at two players for a pass that keeps `vectors` numbers for every hand."""
    if fourier.is_needed(rules):
        return fourier.gigabytes(rules, horizon)
    if rules.num_players > 2:
        return small_decks.gigabytes(rules)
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
            f"this needs hands of {horizon} cards and about {_rounded(needed)} GB, over the limit "
            f"of {memory_gb:g} GB: raise the tolerance{symmetry}, lower max_rounds, or raise "
            "memory_gb"
        )


def _rounded(number: float) -> str:
    """To two figures, with no exponent."""
    return f"{float(f'{number:.2g}'):,g}"
