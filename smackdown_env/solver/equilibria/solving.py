"""Finding an equilibrium by CFR+, and certifying how near to one it is.

At two players CFR is sure to converge. At more it is not, and does not fall steadily, so we keep
the best average that has been certified.
"""

import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.game.naming import describe_game
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats, lattice_of
from smackdown_env.solver.core.tabular import TabularPolicy
from smackdown_env.solver.core.tree import (
    ROUNDING,
    PublicState,
    PublicTree,
    Strategy,
    ValuesAndBeliefs,
    exploitability_from,
    whole_game,
)
from smackdown_env.solver.limits import (
    MEMORY_GB,
    MemoryLimitError,
    equilibrium_tolerance,
    hands_in,
    tree_within,
    why_not_exact,
)
from smackdown_env.solver.many_players import fourier
from smackdown_env.solver.terminal_values import terminal_values

_FIRST_HANDS = 250_000  # in the first try at a long game
_CHECK_EVERY = 20
SECONDS = 120.0  # at three or more players
MOST_ITERATIONS = 10_000  # and ten times as many in a small game, where each is quick
_SMALL = 10_000  # hands
_VECTORS = 22  # regrets, strategies, their sums and reaches, for both places


class RegretMinimiser:
    """One place's discounted CFR+. Old regrets fade, and late iterations weigh most in the average.

    Its arrays are by public state, then `[declare or pass, hand]`.
    """

    def __init__(self, tree: PublicTree, place: int) -> None:
        self._tree, self._place = tree, place
        self._allowed = {state: tree.allowed(state.size) for state in tree.states(place)}
        self._regrets = {state: np.zeros((2, len(it))) for state, it in self._allowed.items()}
        self._cumulative = {state: np.zeros((2, len(it))) for state, it in self._allowed.items()}
        self._strategy = {state: allowed / 2 for state, allowed in self._allowed.items()}
        self._steps = 0
        self.reach = tree.reach(self._strategy)

    def update(self, table: Sequence["RegretMinimiser"]) -> None:
        tree, place = self._tree, self._place
        self._steps += 1
        terminals = terminal_values(tree, place, [it.reach for it in table])
        tree.backward_pass(place, terminals, self._update_regrets)
        declared, passed, called = self.reach = tree.reach(self._strategy)
        weight = float(self._steps) ** 4
        for state, cumulative in self._cumulative.items():
            size = state.size
            cumulative[0] += weight * (called[state] if state.answering else declared[size])
            cumulative[1] += weight * (passed[size] - called.get(state, 0))

    def _update_regrets(self, state: PublicState, declaring: Floats, passing: Floats) -> Floats:
        strategy, regrets = self._strategy[state], self._regrets[state]
        gain = declaring - passing[0]
        regrets[0] += (1 - strategy) * gain
        regrets[1] -= strategy * gain
        np.maximum(regrets, 0, out=regrets)
        regrets *= 1 - 1 / (self._steps**1.5 + 1)
        self._strategy[state] = self._normalised(state, regrets)  # regret matching
        values: Floats = passing + strategy * gain
        return values

    def _normalised(self, state: PublicState, weights: Floats) -> Floats:
        total = weights[0] + weights[1]
        share: Floats = np.divide(weights[0], total, out=np.ones_like(total), where=total > 0)
        return share * self._allowed[state]

    def average_strategy(self) -> Strategy:
        return {state: self._normalised(state, it) for state, it in self._cumulative.items()}


class Equilibrium(NamedTuple):
    policy: PlainPolicy
    value: Bounds
    """The first mover's. At two players it is the game's value, and at more this policy's."""
    exploitability: Bounds
    """The policy's own."""

    @property
    def values(self) -> list[Bounds]:
        """By place. At three or more players, another equilibrium may have other values."""
        assert isinstance(self.policy, TabularPolicy) and self.policy.made_for
        if (rules := self.policy.made_for).num_players == 2:
            return [self.value, Bounds(-self.value.upper, -self.value.lower)]
        tree, strategies = PublicTree(rules, symmetric=True), self.policy.strategies
        reaches = [tree.reach(strategy) for strategy in strategies]
        return [
            tree.value(at, terminal_values(tree, at, reaches), strategies[at]) for at in tree.places
        ]


def solve(
    rules: Rules | str,
    *,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    seconds: float | None = None,
    memory_gb: float = MEMORY_GB,
    progress: Callable[[int, float], None] | None = None,
) -> Equilibrium:
    """A policy whose exploitability is at most `tolerance`: 1e-4 with a wager or at three or more
    players, and else 1e-6.

    If you set `max_iterations` or `seconds`, it then returns the policy that it has, with its true
    figures. At three or more players it has 120 `seconds`, and warns if it falls short.
    `progress` is called now and then with the iterations done and the exploitability so far.
    """
    rules = resolve_rules(rules)
    if tolerance is None:
        tolerance = equilibrium_tolerance(rules)
    tolerance = real_number("tolerance", tolerance, 1e-9)
    memory_gb = real_number("memory_gb", memory_gb, 0)
    if max_iterations is not None:
        max_iterations = whole_number("max_iterations", max_iterations, 1)
    if seconds is None and rules.num_players > 2 and max_iterations is None:
        seconds = SECONDS
    allowed = math.inf if seconds is None else real_number("seconds", seconds, 0)
    budget = _Budget(max_iterations, time.monotonic() + allowed, progress or (lambda *_: None))
    if rules.num_players == 2:
        return _solve_two(rules, tolerance, memory_gb, budget)
    found = _solve_table(rules, tolerance, memory_gb, budget)
    if found.exploitability.upper > tolerance and budget.done != max_iterations:
        warnings.warn(
            f"in {allowed:g} seconds, solve came to an exploitability of "
            f"{found.exploitability.upper:.2g} at {describe_game(rules)}, short of {tolerance:g}",
            stacklevel=2,
        )
    return found


@dataclass
class _Budget:
    """The iterations and the time that the user allows, and how many have been `done`."""

    iterations: int | None
    deadline: float
    report: Callable[[int, float], None]
    done: int = 0

    @property
    def spent(self) -> bool:
        return self.done == self.iterations or time.monotonic() >= self.deadline

    def learn(self, table: Sequence[RegretMinimiser]) -> list[Strategy]:
        """Iterate until the next check is due, and give the average strategies."""
        for _ in range(_CHECK_EVERY):
            for learner in table:
                learner.update(table)
            self.done += 1
            if self.spent:
                break
        return [learner.average_strategy() for learner in table]

    def tell(self, found: Equilibrium) -> None:
        self.report(self.done, found.exploitability.upper)


def _solve_table(rules: Rules, tolerance: float, memory_gb: float, budget: _Budget) -> Equilibrium:
    if fourier.is_needed(rules):
        raise SmackdownError(
            f"at {rules.num_players} players solve needs a small deck, such as tiny's: with the "
            "standard one, train mmd by self-play, and grade that"
        )
    if reason := why_not_exact(rules, True, memory_gb):
        raise MemoryLimitError(reason)
    tree = PublicTree(rules, symmetric=True)
    table, best = [RegretMinimiser(tree, place) for place in tree.places], None
    while True:
        found = certify(tree, budget.learn(table))
        best = found if best is None or found.exploitability < best.exploitability else best
        budget.tell(best)
        if best.exploitability.upper <= tolerance or budget.spent:
            return best


def _solve_two(rules: Rules, tolerance: float, memory_gb: float, budget: _Budget) -> Equilibrium:
    if not rules.wager and (eager := _declaring_at_once(rules, tolerance, memory_gb, budget)):
        return eager
    most = MOST_ITERATIONS * (10 if hands_in(rules, symmetric=True) <= _SMALL else 1)
    for horizon in _horizons(rules):
        tree = tree_within(memory_gb, rules, True, horizon, _VECTORS)
        # A long game is learnt as if all had to show at the horizon, then graded as it really is.
        short = PublicTree(resolve_rules(rules, max_rounds=horizon - tree.hand_size), True)
        table = [RegretMinimiser(short, place) for place in short.places]
        while True:
            found = certify(tree, strategies := budget.learn(table))
            budget.tell(found)
            if found.exploitability.upper <= tolerance or budget.spent:
                return found
            if budget.iterations is None and budget.done >= most:
                raise SmackdownError(
                    f"after {most:,} iterations at {describe_game(rules)}, the exploitability is "
                    f"still {found.exploitability.upper:.2g}: solve it with a looser tolerance "
                    f"than {tolerance:g}, or with more max_iterations"
                )
            if not tree.whole and _outgrown(short, strategies, found):
                break
    raise AssertionError("the last horizon is the whole game, which only ends by returning")


def _horizons(rules: Rules) -> list[int]:
    first = lattice_of(rules.deck, True).deepest(_FIRST_HANDS)
    return [*range(first, whole_game(rules), 2), whole_game(rules)]


def _outgrown(short: PublicTree, strategies: Sequence[Strategy], found: Equilibrium) -> bool:
    """Whether most of what is left to exploit comes from cutting the game short."""
    within = certify(short, strategies)
    return within.exploitability.upper < found.exploitability.upper / 10


def _declaring_at_once(
    rules: Rules, tolerance: float, memory_gb: float, budget: _Budget
) -> Equilibrium | None:
    """`eager`, if it can be shown to be near enough. With no penalty it is an equilibrium."""
    for horizon in _horizons(rules):
        tree = tree_within(memory_gb, rules, True, horizon)
        eager = [{it: tree.allowed(it.size) for it in tree.states(at)} for at in tree.places]
        found = certify(tree, eager)
        budget.tell(found)
        if found.exploitability.upper <= tolerance:
            return found._replace(policy=TabularPolicy(rules, [{}, {}], symmetric=True))
        if found.exploitability.lower > tolerance:
            break
    return None


def certify(tree: PublicTree, strategies: Sequence[Strategy]) -> Equilibrium:
    """The strategies as one policy, with its figures from a best response in each place."""

    def against(place: int) -> ValuesAndBeliefs:
        reaches = {at: tree.reach(it) for at, it in enumerate(strategies) if at != place}
        return terminal_values(tree, place, reaches)

    wins = [tree.best_response(at, against(at))[0] for at in tree.places]
    if len(strategies) == 2:
        # The first mover's strategy guarantees the lower end, and the second's the upper.
        value = Bounds(-wins[1].upper - ROUNDING, wins[0].upper + ROUNDING)
    else:
        value = tree.value(0, against(0), strategies[0])
    return Equilibrium(
        TabularPolicy(tree.rules, strategies, symmetric=True), value, exploitability_from(wins)
    )
