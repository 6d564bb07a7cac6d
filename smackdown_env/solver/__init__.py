"""Exact values, best responses and equilibria, in stakes per deal."""

from smackdown_env.intervals import Bounds, Worth
from smackdown_env.solver.equilibria.generation import generate
from smackdown_env.solver.equilibria.solving import Equilibrium, solve
from smackdown_env.solver.grading.action_values import ActionValues, action_values
from smackdown_env.solver.grading.explanation import Explanation, explain
from smackdown_env.solver.grading.figures import (
    BestResponse,
    best_response,
    exploitability,
    value,
    values,
)
from smackdown_env.solver.grading.mixing import mixture, symmetrised, tabulate
from smackdown_env.solver.grading.review import Mistake, mistakes
from smackdown_env.solver.limits import MemoryLimitError, information_states
from smackdown_env.solver.tabular_game import TabularGame

__all__ = [
    "ActionValues",
    "BestResponse",
    "Bounds",
    "Equilibrium",
    "Explanation",
    "MemoryLimitError",
    "Mistake",
    "TabularGame",
    "Worth",
    "action_values",
    "best_response",
    "explain",
    "exploitability",
    "generate",
    "information_states",
    "mistakes",
    "mixture",
    "solve",
    "symmetrised",
    "tabulate",
    "value",
    "values",
]
