"""Counterfactual regret minimisation at `tiny`, with CFR+'s clipped regrets and linear average."""

import numpy as np

from smackdown_env.solver import TabularGame

game = TabularGame("tiny")
regrets = np.zeros((2, len(game.observations)))  # for declaring, and for passing
chances = np.full(len(game.observations), 0.5)
declared, reached = np.zeros_like(regrets)

for iteration in range(1, 1001):
    for place in (0, 1):  # the players take turns to update
        found, mine = game.counterfactuals(chances), game.places == place
        values = np.array([found.declare_value, found.pass_value])
        expected = chances * values[0] + (1 - chances) * values[1]
        declared += mine * iteration * found.reach * chances
        reached += mine * iteration * found.reach
        regrets = np.maximum(regrets + mine * (values - expected), 0)
        chances = (regrets[0] + 1e-12) / (regrets.sum(axis=0) + 2e-12)  # regret matching
    if iteration in (10, 100, 1000):
        print(f"after {iteration} iterations: {game.exploitability(declared / reached):.6f}")
