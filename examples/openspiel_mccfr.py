"""OpenSpiel's outcome-sampling MCCFR on one round of `trap`, graded by our solver.

It keeps a row for every hand, so a whole game of six rounds would take it hours.
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

from smackdown_env.openspiel import from_openspiel, rules_of
from smackdown_env.solver import exploitability

np.random.seed(0)  # noqa: NPY002 (OpenSpiel samples with the global generator)
game = pyspiel.load_game("python_smackdown", {"rules": "trap", "max_rounds": 1, "penalty": 4.0})
solver = OutcomeSamplingSolver(game)
for iterations in (0, int(sys.argv[1]) if sys.argv[1:] else 100_000):
    for _ in range(iterations):
        solver.iteration()
    policy = from_openspiel(game, solver.average_policy())
    print(f"after {iterations} iterations:", exploitability(rules_of(game), policy).upper)
