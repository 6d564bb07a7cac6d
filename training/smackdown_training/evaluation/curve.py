"""The one method by which a learning curve's rows, and the lines beside them, are graded.

In a long game the solver gives bounds, which narrow as its horizon grows. A change of horizon
along a curve would look like learning, so a curve keeps the one that it began with.
"""

from statistics import median

from smackdown_agents.files import Curve
from smackdown_env.game.lists import GameList
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import EAGER, PlainPolicy
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver import Bounds, exploitability
from smackdown_env.solver.core.tree import whole_game
from smackdown_env.solver.limits import TOLERANCE, is_quick, quick_horizon
from smackdown_training.settings.base import FIRST_HELD_OUT

DEALS = 60_000  # in each match against `eager`
HORIZON = "exploitability_horizon"
SOLVERS_METRICS = "exploitability", "exploitability_lower", "held_out", "held_out_lower", HORIZON
_GAMES_IN = "_games_in_"


def naming(metric: str, games: GameList) -> dict[str, float]:
    """Metrics are numbers, so a figure's list is named as in `held_out_games_in_test: 100`."""
    return {f"{metric}{_GAMES_IN}{games.name}": len(games)}


def held_out_in(curve: Curve) -> str | None:
    """The list that the curve's `held_out` figures are on, if it has any."""
    if not (row := next((it for it in curve if "held_out" in it), None)):
        return None
    names = (it.partition(_GAMES_IN)[2] for it in row if it.startswith(f"held_out{_GAMES_IN}"))
    return next(names, FIRST_HELD_OUT)


def horizon_of(curve: Curve, task: Task, policy: PlainPolicy = EAGER) -> int | None:
    """The largest hand that the curve's rows look at, or None if nothing is left out for speed.

    A new curve of a symmetric policy at one game looks as far as a final report can. The others
    would take too long so, and the rows of a stored curve that names no horizon did not.
    """
    graded = [row for row in curve if "exploitability" in row]
    if task.num_players > 2 or (graded and bounds_in(graded[0]).exact):
        return None
    if graded and HORIZON in graded[0]:
        return int(graded[0][HORIZON])
    deep = not graded and task.game and policy.at(task.game).symmetric
    every = task.games
    reach = [(it, quick_horizon(it, [policy.at(it)], seconds=5 if deep else 1)) for it in every]
    short = [horizon for rules, horizon in reach if horizon < whole_game(rules)]
    return max(min(short), *(it.deck.hand_size + 1 for it in every)) if short else None


def grade(
    task: Task, policy: PlainPolicy, horizon: int | None, progress: Progress = no_progress
) -> Bounds:
    """Where that is not quick, it is the final report's method."""
    tolerance = 0 if is_quick(*task.games) else TOLERANCE
    return exploitability(
        task.rules, policy, tolerance=tolerance, horizon=horizon, progress=progress
    )


def bounds_in(row: dict[str, float], metric: str = "exploitability") -> Bounds:
    return Bounds(row[f"{metric}_lower"], row[metric])


def by_one_method(curve: Curve, task: Task) -> Curve:
    """Without the figures that a final report, with its longer horizon, left in a stored curve.

    Nothing marks those rows but their bounds, which are many times closer than the others'.
    """
    gaps = [bounds_in(row).gap for row in curve if "exploitability" in row]
    if task.num_players > 2 or not gaps or HORIZON in curve[0]:
        return curve
    return [
        {name: it for name, it in row.items() if name not in SOLVERS_METRICS}
        if "exploitability" in row and HORIZON not in row and bounds_in(row).gap < median(gaps) / 4
        else row
        for row in curve
    ]
