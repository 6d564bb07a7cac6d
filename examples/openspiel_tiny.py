"""Check our solver with OpenSpiel's own, on a game that is small enough for it to walk whole."""

import sys

import pyspiel
from open_spiel.python.algorithms import cfr
from open_spiel.python.algorithms import exploitability as spiel

from smackdown_env.openspiel import from_openspiel
from smackdown_env.solver import exploitability, solve, value

game = pyspiel.load_game("python_smackdown", {"rules": "tiny"})
solver = cfr.CFRPlusSolver(game)
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 100):
    solver.evaluate_and_update_policy()
theirs = solver.average_policy()
ours = from_openspiel(game, theirs)

print("its exploitability, by OpenSpiel:", spiel.exploitability(game, theirs))
print("its exploitability, by our solver:", exploitability("tiny", ours).upper)
print("what it wins as first mover:", value("tiny", ours, ours).upper)
print("the game's value:", solve("tiny").value.upper)
