"""The figures that compare the presets, and whether `eager` is an equilibrium of `classic`.

Name `table` or `eager` to run only that part, and any presets to run only those.
"""

import itertools
import sys
from typing import Any

import numpy as np

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.observation import is_answering
from smackdown_env.game.rules import PRESETS
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver import best_response, exploitability
from smackdown_env.solver.limits import information_states

RESPONSES = 20


class Thresholds(PlainPolicy):
    """Declares from one strength up, and calls from another."""

    def __init__(self, declares: int, calls: int) -> None:
        self.least = declares, calls

    def declaring(self, observations: Any) -> Any:
        strength = observations[:, sd.OBSERVATION_LAYOUT["combination"]].argmax(axis=1)
        return strength >= np.take(self.least, is_answering(sd.Deck(), observations))


def ours(game: str) -> None:
    rules, limits = sd.Rules.preset(game), {"tolerance": 2e-4}
    print(f"{game}: {information_states(rules):,} information states")
    print("  random:", exploitability(rules, load("random"), tolerance=limits["tolerance"]))
    pairs = (
        itertools.product(range(9), repeat=2) if rules.wager else ((it, 0) for it in range(1, 9))
    )
    graded = {it: exploitability(rules, Thresholds(*it), tolerance=0, horizon=12) for it in pairs}
    best = min(graded, key=lambda it: graded[it].upper)
    print("  best thresholds:", best, exploitability(rules, Thresholds(*best), tolerance=2e-4))
    nash = load("nash", rules)
    rounded = exploitability(rules, lambda *asked: np.eye(3)[nash(*asked).argmax(axis=1)])
    print("  nash, rounded to its likelier action:", rounded)
    policy, figures = best_response(rules, load("random"), horizon=14).policy, []
    for _ in range(RESPONSES):
        policy, wins = best_response(rules, policy, horizon=14)
        figures.append(wins.upper)
    print(f"  responses 11 to 20: {min(figures[10:]):.4f} to {max(figures[10:]):.4f}", flush=True)


def leduc() -> None:
    import pyspiel
    from open_spiel.python import policy
    from open_spiel.python.algorithms import best_response as spiel
    from open_spiel.python.algorithms.exploitability import exploitability as of

    game = pyspiel.load_game("leduc_poker")
    table, figures = policy.TabularPolicy(game), []
    print(f"leduc: {len(table.states)} information states\n  random: {of(game, table):.4f}")
    for _ in range(RESPONSES):
        responses = [spiel.BestResponsePolicy(game, player, table) for player in (0, 1)]
        table = policy.TabularPolicy(game)
        for state, row in zip(table.states, table.action_probability_array, strict=True):
            chosen = responses[state.current_player()].action_probabilities(state)
            row[:] = [chosen.get(action, 0) for action in range(len(row))]
        figures.append(of(game, table))
    print(f"  responses 11 to 20: {min(figures[10:]):.4f} to {max(figures[10:]):.4f}")


if __name__ == "__main__":
    if "eager" not in sys.argv:
        for name in [it for it in PRESETS if it in sys.argv] or PRESETS:
            ours(name)
        leduc()
    for players in range(2, 13) if "table" not in sys.argv else ():
        figure = exploitability(sd.Rules(players), load("eager"), tolerance=0)
        print(f"eager at classic, {players} players: {figure.upper:.3e}", flush=True)
