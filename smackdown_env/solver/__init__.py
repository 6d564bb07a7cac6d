"""Exact values, best responses and equilibria for two players, in stakes per deal."""

from smackdown_env.solver.bounds import Bounds
from smackdown_env.solver.equilibrium import Equilibrium, solve
from smackdown_env.solver.grading import BestResponse, best_response, exploitability, value
from smackdown_env.solver.horizons import MemoryLimitError
from smackdown_env.solver.review import Mistake, mistakes

__all__ = [
    "BestResponse",
    "Bounds",
    "Equilibrium",
    "MemoryLimitError",
    "Mistake",
    "best_response",
    "exploitability",
    "mistakes",
    "solve",
    "value",
]
