"""A policy's exact figures over a list of games, beside those of two simple baselines."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from smackdown_agents.scripted import SCRIPTED
from smackdown_env.errors import SmackdownError
from smackdown_env.game import GameList, Games, Rules, per_deal, rules_as_words
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.seating import Player
from smackdown_env.solver.core.scope import Progress
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.evaluation.grader import Grader


@dataclass(frozen=True)
class GameGrade:
    """The exploitability, at one game, of the agent, of `random`, and of the best threshold rule.

    The last is None where it would take long to find.
    """

    name: str
    rules: Rules
    exploitability: Bounds
    random: Bounds | None
    threshold: float | None


@dataclass(frozen=True)
class ListGrade:
    """Over a list. The baselines' figures are None unless every game has them.

    Attributes:
        median: of the agent's figures, or where those are bounds, of their upper ends.
        share_of_random: the mean over games of the agent's figure divided by that of `random`.
    """

    games: list[GameGrade] = field(repr=False)
    mean: Bounds
    median: float
    random: Bounds | None
    threshold: float | None
    share_of_random: float | None


def grade_list(
    games: GameList,
    agent: Player,
    baselines: bool,
    tolerance: float | None,
    progress: Progress | None,
) -> ListGrade:
    def figure(rules: Rules, player: Player) -> Bounds:
        return Grader(rules, as_one_policy(player, rules), tolerance=tolerance).exploitability()

    grades = []
    with threadpool_limits(1, "blas"):  # the products are small, and on a busy machine threads wait
        for done, rules in enumerate(games, start=1):
            name, own = " ".join(rules_as_words(rules)), figure(rules, agent)
            coin = figure(rules, SCRIPTED["random"]) if baselines else None
            threshold = best_threshold(rules) if baselines else None
            grades.append(GameGrade(name, rules, own, coin, threshold))
            if progress:
                progress(done / len(games))

    coins = [it.random for it in grades if it.random]
    thresholds = [it.threshold for it in grades if it.threshold is not None]
    shares = [
        it.exploitability.upper / it.random.upper for it in grades if it.random and it.random.upper
    ]
    return ListGrade(
        games=grades,
        mean=mean_of(*(it.exploitability for it in grades)),
        median=float(np.median([it.exploitability.upper for it in grades])),
        random=mean_of(*coins) if coins else None,
        threshold=float(np.mean(thresholds)) if len(thresholds) == len(grades) else None,
        share_of_random=float(np.mean(shares)) if len(shares) == len(grades) else None,
    )


@lru_cache(maxsize=8)
def held_out_from(games: Games) -> GameList | None:
    """`test`, under the same house rules: if `games` are a list that has none of its games."""
    if isinstance(games, GameList):
        with suppress(SmackdownError):  # its decks may not seat so many
            test = GameList("test", games.changes | {"num_players": games.num_players})
            if not set(per_deal(test)) & set(per_deal(games)):
                return test
    return None
