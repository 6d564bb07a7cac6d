"""Finding an equilibrium, and certifying how near to one it is."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

from smackdown_env.errors import real_number, whole_number
from smackdown_env.policy import Policy
from smackdown_env.rules import HAND_SIZE, Rules
from smackdown_env.solver.bounds import Bounds
from smackdown_env.solver.grading import exploitability_from
from smackdown_env.solver.horizons import MEMORY_GB, check_memory, two_player_rules
from smackdown_env.solver.lattice import lattice_of
from smackdown_env.solver.regret import RegretMinimiser
from smackdown_env.solver.strategy import Strategy
from smackdown_env.solver.sweep import ROUNDING, Duel, Plan, whole_game

_FIRST_HORIZON = 12
_CHECK_EVERY = 20
_VECTORS = 22  # regrets, totals, plans and reaches, for both places

Progress = Callable[[int, float], None]


class Equilibrium(NamedTuple):
    policy: Policy
    value: Bounds
    """The game's value for the first mover."""
    exploitability: Bounds
    """The policy's own."""


def solve(
    rules: Rules | str,
    *,
    tolerance: float = 1e-6,
    max_iterations: int = 10_000,
    memory_gb: float = MEMORY_GB,
    progress: Progress | None = None,
) -> Equilibrium:
    """A policy whose exploitability is at most `tolerance`.

    After `max_iterations` it returns the policy that it has, with its true exploitability.
    `progress` is called now and then with the iterations done and the exploitability so far.
    """
    rules = two_player_rules(rules)
    tolerance = real_number("tolerance", tolerance, 1e-9)
    max_iterations = whole_number("max_iterations", max_iterations, 1)
    memory_gb = real_number("memory_gb", memory_gb, 0)
    if eager := _declaring_at_once(rules, tolerance, memory_gb, progress):
        return eager
    done = 0
    for horizon in _horizons(rules):
        check_memory(lattice_of(True), horizon, memory_gb, _VECTORS)
        duel = Duel(rules, lattice_of(True), horizon)
        # A long game is learnt as if all had to show at the horizon, then graded as it really is.
        short = Duel(
            dataclasses.replace(rules, max_rounds=horizon - HAND_SIZE), duel.lattice, horizon
        )
        first, second = RegretMinimiser(short, 0), RegretMinimiser(short, 1)
        while True:
            for _ in range(min(_CHECK_EVERY, max_iterations - done)):
                first.improve_against(second)
                second.improve_against(first)
                done += 1
            found = _certify(duel, [first.average_plan(), second.average_plan()])
            if progress:
                progress(done, found.exploitability.upper)
            if found.exploitability.upper <= tolerance or done == max_iterations:
                return found
            if not duel.whole and _outgrown(short, first, second, found):
                break
    raise AssertionError("the last horizon is the whole game, which only ends by returning")


def _horizons(rules: Rules) -> list[int]:
    return [*range(_FIRST_HORIZON, whole_game(rules), 2), whole_game(rules)]


def _outgrown(
    short: Duel, first: RegretMinimiser, second: RegretMinimiser, found: Equilibrium
) -> bool:
    """Whether most of what is left to exploit comes from cutting the game short."""
    within = _certify(short, [first.average_plan(), second.average_plan()])
    return within.exploitability.upper < found.exploitability.upper / 10


def _declaring_at_once(
    rules: Rules, tolerance: float, memory_gb: float, progress: Progress | None
) -> Equilibrium | None:
    """`eager`, if it can be shown to be near enough. With no penalty it is an equilibrium."""
    lattice = lattice_of(True)
    for horizon in _horizons(rules):
        check_memory(lattice, horizon, memory_gb)
        duel = Duel(rules, lattice, horizon)
        plan = {size: lattice.strengths(size) > 0 for size in duel.sizes}
        found = _certify(duel, [plan, plan])
        if progress:
            progress(0, found.exploitability.upper)
        if found.exploitability.upper <= tolerance:
            return found._replace(policy=Strategy([{}, {}], symmetric=True))
        if found.exploitability.lower > tolerance:
            break
    return None


def _certify(duel: Duel, plans: Sequence[Plan]) -> Equilibrium:
    wins = [duel.best_reply(place, duel.reach(plans[1 - place]))[0] for place in (0, 1)]
    # The first mover's plan guarantees the lower end, and the second's holds it to the upper.
    value = Bounds(-wins[1].upper - ROUNDING, wins[0].upper + ROUNDING)
    return Equilibrium(Strategy(plans, symmetric=True), value, exploitability_from(wins))
