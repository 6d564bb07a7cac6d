"""Exact fictitious play on `trap`: best-respond to the mixture of all earlier responses."""

import sys

from smackdown_agents import load
from smackdown_env.solver import best_response, mixture

average = load("random")
for played in range(1, int(sys.argv[1]) if sys.argv[1:] else 101):
    response, exploitability = best_response("trap", average)
    if played % 10 == 1:
        print(f"a mixture of {played}: exploitability {exploitability}")
    average = mixture("trap", [average, response], [played, 1])

print("in the end:", best_response("trap", average).value.upper)
