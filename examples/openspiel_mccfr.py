"""OpenSpiel's outcome-sampling MCCFR on `tiny`, graded by our solver.

It keeps a row for every hand, so a game such as `trap` would take it hours.
"""

import sys

import numpy as np
import pyspiel
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

from smackdown_env.openspiel import from_openspiel, rules_of
from smackdown_env.solver import exploitability

np.random.seed(0)  # noqa: NPY002 (OpenSpiel samples with the global generator)
game = pyspiel.load_game("python_smackdown", {"rules": "tiny"})
solver = OutcomeSamplingSolver(game)
for iterations in (0, int(sys.argv[1]) if sys.argv[1:] else 20_000):
    for _ in range(iterations):
        solver.iteration()
    policy = from_openspiel(game, solver.average_policy())
    print(f"after {iterations} iterations:", exploitability(rules_of(game), policy).upper)
