"""A policy's exact figures over a list of games, beside those of two simple baselines."""

import warnings
from collections.abc import Sequence
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from smackdown_agents.scripted import SCRIPTED
from smackdown_env.errors import SmackdownError, option
from smackdown_env.game.lists import GameList
from smackdown_env.game.naming import describe_game, rules_as_words
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import why_not_exact
from smackdown_training.console import progress_bar
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.results import Evaluation, GameGrade, ListGrade
from smackdown_training.settings.fields import MOST_GRADED

_MOST_NOTES = 5  # that are shown, as each game may have its own


def a_list_of_games(
    report: Evaluation,
    *,
    exact: bool = True,
    tolerance: float | None = None,
    symmetrised: bool = False,
    quiet: bool = True,
) -> None:
    if is_actor(report.entrant.policy):
        raise SmackdownError("an actor is audited at one game at a time, such as test-17")
    if not exact:
        raise SmackdownError(f"a list is only graded exactly: leave out {option('exact', False)}")
    if symmetrised and not isinstance(report.entrant.policy, Pool):
        report.symmetrise()
    report.games = grade_list(report.task.games, report.entrant.policy, tolerance, quiet)
    report.exploitability, notes = report.games.mean, report.games.notes
    for text in notes[:_MOST_NOTES]:
        report.note(text)
    if others := notes[_MOST_NOTES:]:
        report.notes += others
        warnings.warn(f"the report's JSON has {len(others):,} more notes", stacklevel=1)


def grade_list(
    games: GameList,
    agent: Player,
    tolerance: float | None = None,
    quiet: bool = True,
    baselines: bool = True,
) -> ListGrade:
    def figure(rules: Rules, policy: PlainPolicy) -> Bounds:
        return cast(Bounds, Grader(rules, policy, tolerance=tolerance).exploitability())

    grades, notes = [], list[str]()
    check_each_is_exact(games, Pool([agent]).symmetric, "leave that game out")
    bar = progress_bar(f"Grading {len(games):,} game{'s' * (len(games) > 1)}", quiet)
    # The products are small, and on a busy machine threads would wait for each other.
    with bar as progress, threadpool_limits(1, "blas"):
        for done, rules in enumerate(games, start=1):
            name, policy = " ".join(rules_as_words(rules)), as_one_policy(agent, rules)
            check_each_is_exact([rules], policy.symmetric, "leave that game out")
            coin = figure(rules, SCRIPTED["random"]) if baselines else None
            threshold = best_threshold(rules) if baselines else None
            grades.append(GameGrade(name, rules, figure(rules, policy), coin, threshold))
            notes += policy.notes
            progress(done / len(games))

    coins = [it.random for it in grades if it.random]
    thresholds = [it.threshold for it in grades if it.threshold is not None]
    shares = [
        it.exploitability.upper / it.random.upper for it in grades if it.random and it.random.upper
    ]
    if baselines and (missing := len(grades) - len(thresholds)):
        notes[:0] = [
            f"the best threshold rule has no figure at {missing:,} of these games, and so no mean: "
            "to try every rule there would take minutes"
        ]
    return ListGrade(
        games=grades,
        mean=mean_of(*(it.exploitability for it in grades)),
        median=float(np.median([it.exploitability.upper for it in grades])),
        random=mean_of(*coins) if coins else None,
        threshold=float(np.mean(thresholds)) if len(thresholds) == len(grades) else None,
        share_of_random=float(np.mean(shares)) if len(shares) == len(grades) else None,
        notes=list(dict.fromkeys(notes)),
        name=games.name,
    )


def check_each_is_exact(games: Sequence[Rules], symmetric: bool, advice: str) -> None:
    """Before any work is done, refuse a game at which a policy would have no exact figure. Of a
    long list, one game of each shape is tried."""
    if isinstance(games, GameList) and len(games) > MOST_GRADED:
        games = games.shapes
    for rules in games:
        if reason := why_not_exact(rules, symmetric):
            raise SmackdownError(
                f"{describe_game(rules)} has no exact figure, as {reason.partition(':')[0]}: "
                f"{advice}"
            )
