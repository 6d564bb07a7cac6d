"""Three players: our solver on small decks, beside OpenSpiel's C++ on its Kuhn and Leduc poker.

Each side grades uniform play, and then runs CFR+ until the exploitability, which is NashConv over
three, is 1e-4, or for a minute. Our time includes the checks on the way, and OpenSpiel's does not.
"""

import time
from functools import partial

import pyspiel
from timing import seconds_for

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability, information_states, solve

AIM, SECONDS = 1e-4, 60


def row(name: str, states: int, grading: float, solving: float, reached: float) -> None:
    print(f"{name}: {states:,} information states, graded in {grading:.3g} s, ", end="")
    print(f"at {reached:.2g} after {solving:.3g} s", flush=True)


def ours(name: str, rules: sd.Rules) -> None:
    grading = seconds_for(partial(exploitability, rules, load("random")), 5)
    start = time.perf_counter()
    reached = solve(rules, tolerance=AIM, seconds=SECONDS).exploitability.upper
    row(name, information_states(rules), grading, time.perf_counter() - start, reached)


def openspiels(name: str) -> None:
    game = pyspiel.load_game(name, {"players": 3})
    uniform = pyspiel.UniformRandomPolicy(game)
    grading = seconds_for(partial(pyspiel.nash_conv, game, uniform))
    solver, solving, reached = pyspiel.CFRPlusSolver(game), 0.0, 1.0
    while reached > AIM and solving < SECONDS:
        solving += seconds_for(solver.evaluate_and_update_policy)
        if grading < 0.1 or solving >= SECONDS:  # a slow check is made only at the end
            reached = pyspiel.nash_conv(game, solver.average_policy()) / 3
    row(name, len(uniform.policy_table()), grading, solving, reached)


if __name__ == "__main__":
    ours("tiny", sd.Rules.preset("tiny", num_players=3))
    seven = sd.Deck("8 9 10 J Q K A", 4, 2, ["A", "J-Q", "8-8", "9-10-K", "K-K"])
    ours("seven ranks in four suits", sd.Rules(3, wager=4, max_rounds=2, deck=seven))
    openspiels("kuhn_poker")
    openspiels("leduc_poker")
