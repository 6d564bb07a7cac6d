"""Exact values, best responses and equilibria, in stakes per deal."""

from smackdown_env.intervals import Bounds, Worth
from smackdown_env.solver.equilibrium import Equilibrium, solve
from smackdown_env.solver.explanation import Explanation, explain
from smackdown_env.solver.grading import BestResponse, best_response, exploitability, value, values
from smackdown_env.solver.limits import MemoryLimitError
from smackdown_env.solver.review import Mistake, mistakes
from smackdown_env.solver.transforms import mixture, symmetrised, tabulate

__all__ = [
    "BestResponse",
    "Bounds",
    "Equilibrium",
    "Explanation",
    "MemoryLimitError",
    "Mistake",
    "Worth",
    "best_response",
    "explain",
    "exploitability",
    "mistakes",
    "mixture",
    "solve",
    "symmetrised",
    "tabulate",
    "value",
    "values",
]
