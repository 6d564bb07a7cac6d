"""Finding an equilibrium by CFR+, and certifying how near to one it is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smackdown_env.errors import SmackdownError, real_number, whole_number
from smackdown_env.game.rules import Rules, describe_game, resolve_rules
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.duel import Duel, duel_against
from smackdown_env.solver.core.lattice import Floats, lattice_of
from smackdown_env.solver.core.scope import (
    ROUNDING,
    Choice,
    Plan,
    Scope,
    exploitability_from,
    whole_game,
)
from smackdown_env.solver.core.strategy import Strategy
from smackdown_env.solver.limits import (
    MEMORY_GB,
    equilibrium_tolerance,
    hands_in,
    scope_within,
    two_player_rules,
)

_FIRST_HANDS = 250_000  # in the first try at a long game
_CHECK_EVERY = 20
MOST_ITERATIONS = 10_000  # and ten times as many in a small game, where each is quick
_SMALL = 10_000  # hands
_VECTORS = 22  # regrets, totals, plans and reaches, for both places

SolveProgress = Callable[[int, float], None]


class RegretMinimiser:
    """One place's play. Old regrets fade, and late iterations weigh most in the average.

    Its arrays are by choice, then `[declare or pass, hand]`.
    """

    def __init__(self, scope: Scope, place: int) -> None:
        self._scope, self._place = scope, place
        self._allowed = {choice: scope.allowed(choice.size) for choice in scope.choices(place)}
        self._regrets = {choice: np.zeros((2, len(it))) for choice, it in self._allowed.items()}
        self._totals = {choice: np.zeros((2, len(it))) for choice, it in self._allowed.items()}
        self._plan = {choice: allowed / 2 for choice, allowed in self._allowed.items()}
        self._steps = 0
        self.reach = scope.reach(self._plan)

    def improve_against(self, opponent: "RegretMinimiser") -> None:
        scope, place = self._scope, self._place
        self._steps += 1
        scope.work_back(place, Duel(scope, place, opponent.reach), self._learn)
        declared, passed, called = self.reach = scope.reach(self._plan)
        weight = float(self._steps) ** 4
        for choice, totals in self._totals.items():
            size = choice.size
            totals[0] += weight * (called[choice] if choice.answering else declared[size])
            totals[1] += weight * (passed[size] - called.get(choice, 0))

    def _learn(self, choice: Choice, declaring: Floats, passing: Floats) -> Floats:
        gain, plan, regrets = declaring - passing[0], self._plan[choice], self._regrets[choice]
        regrets[0] += (1 - plan) * gain
        regrets[1] -= plan * gain
        np.maximum(regrets, 0, out=regrets)
        regrets *= 1 - 1 / (self._steps**1.5 + 1)
        self._plan[choice] = self._declaring_share(choice, regrets)
        values: Floats = passing + plan * gain
        return values

    def _declaring_share(self, choice: Choice, weights: Floats) -> Floats:
        total = weights[0] + weights[1]
        share: Floats = np.divide(weights[0], total, out=np.ones_like(total), where=total > 0)
        return share * self._allowed[choice]

    def average_plan(self) -> Plan:
        return {choice: self._declaring_share(choice, it) for choice, it in self._totals.items()}


class Equilibrium(NamedTuple):
    policy: PlainPolicy
    value: Bounds
    """The game's value for the first mover."""
    exploitability: Bounds
    """The policy's own."""


def solve(
    rules: Rules | str,
    *,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    memory_gb: float = MEMORY_GB,
    progress: SolveProgress | None = None,
) -> Equilibrium:
    """A policy whose exploitability is at most `tolerance`: 1e-6, or in a game that has a wager and
    is not small, 1e-4.

    If you set `max_iterations`, it then returns the policy that it has, with its true figures.
    `progress` is called now and then with the iterations done and the exploitability so far.
    """
    rules = two_player_rules(rules, "solve")
    small = hands_in(rules, symmetric=True) <= _SMALL
    if tolerance is None:
        tolerance = 1e-6 if small else equilibrium_tolerance(rules)
    tolerance = real_number("tolerance", tolerance, 1e-9)
    most = MOST_ITERATIONS * (10 if small else 1)
    if max_iterations is not None:
        most = whole_number("max_iterations", max_iterations, 1)
    memory_gb = real_number("memory_gb", memory_gb, 0)
    if not rules.wager and (eager := _declaring_at_once(rules, tolerance, memory_gb, progress)):
        return eager
    done = 0
    for horizon in _horizons(rules):
        scope = scope_within(memory_gb, rules, True, horizon, _VECTORS)
        # A long game is learnt as if all had to show at the horizon, then graded as it really is.
        short = Scope(resolve_rules(rules, max_rounds=horizon - scope.hand_size), symmetric=True)
        first, second = RegretMinimiser(short, 0), RegretMinimiser(short, 1)
        while True:
            for _ in range(min(_CHECK_EVERY, most - done)):
                first.improve_against(second)
                second.improve_against(first)
                done += 1
            found = certify(scope, [first.average_plan(), second.average_plan()])
            if progress:
                progress(done, found.exploitability.upper)
            if found.exploitability.upper <= tolerance or done == max_iterations:
                return found
            if done == most:
                raise SmackdownError(
                    f"after {most:,} iterations at {describe_game(rules)}, the exploitability is "
                    f"still {found.exploitability.upper:.2g}: solve it with a looser tolerance "
                    f"than {tolerance:g}, or with more max_iterations"
                )
            if not scope.whole and _outgrown(short, first, second, found):
                break
    raise AssertionError("the last horizon is the whole game, which only ends by returning")


def _horizons(rules: Rules) -> list[int]:
    first = lattice_of(rules.deck, True).deepest(_FIRST_HANDS)
    return [*range(first, whole_game(rules), 2), whole_game(rules)]


def _outgrown(
    short: Scope, first: RegretMinimiser, second: RegretMinimiser, found: Equilibrium
) -> bool:
    """Whether most of what is left to exploit comes from cutting the game short."""
    within = certify(short, [first.average_plan(), second.average_plan()])
    return within.exploitability.upper < found.exploitability.upper / 10


def _declaring_at_once(
    rules: Rules, tolerance: float, memory_gb: float, progress: SolveProgress | None
) -> Equilibrium | None:
    """`eager`, if it can be shown to be near enough. With no penalty it is an equilibrium."""
    for horizon in _horizons(rules):
        scope = scope_within(memory_gb, rules, True, horizon)
        plans = [{it: scope.allowed(it.size) for it in scope.choices(at)} for at in scope.places]
        found = certify(scope, plans)
        if progress:
            progress(0, found.exploitability.upper)
        if found.exploitability.upper <= tolerance:
            return found._replace(policy=Strategy(rules, [{}, {}], symmetric=True))
        if found.exploitability.lower > tolerance:
            break
    return None


def certify(scope: Scope, plans: Sequence[Plan]) -> Equilibrium:
    wins = [scope.play(at, duel_against(scope, at, plans[1 - at]))[0] for at in (0, 1)]
    # The first mover's plan guarantees the lower end, and the second's holds it to the upper.
    value = Bounds(-wins[1].upper - ROUNDING, wins[0].upper + ROUNDING)
    return Equilibrium(
        Strategy(scope.rules, plans, symmetric=True), value, exploitability_from(wins)
    )
