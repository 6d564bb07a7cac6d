"""A policy's exact figures over a list of games, beside those of two simple baselines."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from smackdown_agents.files import Agent
from smackdown_agents.scripted import SCRIPTED
from smackdown_env.errors import SmackdownError
from smackdown_env.game.lists import GameList, Games, describe_game, each_game, games_in_common
from smackdown_env.game.rules import Rules, rules_as_words
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.policy import PlainPolicy, as_plain_policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_env.progress import Progress
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.solver.limits import why_not_exact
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
        notes: what the agent says of itself at each game, and why any figure is missing.
    """

    games: list[GameGrade] = field(repr=False)
    mean: Bounds
    median: float
    random: Bounds | None
    threshold: float | None
    share_of_random: float | None
    notes: list[str] = field(repr=False)


def grade_list(
    games: GameList,
    agent: Player,
    baselines: bool,
    tolerance: float | None,
    progress: Progress | None,
) -> ListGrade:
    def figure(rules: Rules, policy: PlainPolicy) -> Bounds:
        return Grader(rules, policy, tolerance=tolerance).exploitability()

    check_each_is_exact(
        games, [as_plain_policy(it) for it in Pool([agent]).policies], "leave that game out"
    )
    grades, notes = [], list[str]()
    with threadpool_limits(1, "blas"):  # the products are small, and on a busy machine threads wait
        for done, rules in enumerate(games, start=1):
            name, policy = " ".join(rules_as_words(rules)), as_one_policy(agent, rules)
            coin = figure(rules, SCRIPTED["random"]) if baselines else None
            threshold = best_threshold(rules) if baselines else None
            grades.append(GameGrade(name, rules, figure(rules, policy), coin, threshold))
            notes += policy.notes
            if progress:
                progress(done / len(games))

    coins = [it.random for it in grades if it.random]
    thresholds = [it.threshold for it in grades if it.threshold is not None]
    shares = [
        it.exploitability.upper / it.random.upper for it in grades if it.random and it.random.upper
    ]
    if baselines and (missing := len(grades) - len(thresholds)):
        notes.insert(
            0,
            f"the best threshold rule has no figure at {missing:,} of these games, and so no mean: "
            "to try every rule there would take minutes",
        )
    return ListGrade(
        games=grades,
        mean=mean_of(*(it.exploitability for it in grades)),
        median=float(np.median([it.exploitability.upper for it in grades])),
        random=mean_of(*coins) if coins else None,
        threshold=float(np.mean(thresholds)) if len(thresholds) == len(grades) else None,
        share_of_random=float(np.mean(shares)) if len(shares) == len(grades) else None,
        notes=list(dict.fromkeys(notes)),
    )


def check_each_is_exact(games: Games, policies: Sequence[PlainPolicy], advice: str) -> None:
    """Before any work is done, refuse a game at which these policies have no exact figure."""
    for rules in each_game(games):
        if reason := why_not_exact(rules, all(it.symmetric for it in policies)):
            raise SmackdownError(
                f"{describe_game(rules)} has no exact figure, as {reason.partition(':')[0]}: "
                f"{advice}"
            )


def overlap_note(agent: Agent, games: Games) -> str | None:
    """Of an agent from a list: how many of `games` are not new to it. Its own list needs no such
    word, unless that could be taken for a test."""
    own = getattr(agent.policy, "learnt_from", None)
    if (
        not own
        or not (seen := games_in_common(games, own))
        or (games == own and held_out_from(own))
    ):
        return None
    which = (
        f"{seen:,} of these {count:,} games"
        if (count := len(each_game(games))) > 1
        else "this game"
    )
    return f"{agent.name} learnt from {which}, so this is no figure for unseen games"


def games_of_test_in(games: Games) -> int:
    """How many of the games of `test` a list has, under the list's house rules."""
    test = _test_for(games)
    return games_in_common(test, games) if test else 0


def held_out_from(games: Games) -> GameList | None:
    """`test`, under the same house rules: if `games` are a list that has none of its games."""
    return None if games_of_test_in(games) else _test_for(games)


def _test_for(games: Games) -> GameList | None:
    if isinstance(games, GameList):
        with suppress(SmackdownError):  # its decks may not seat so many
            return GameList("test", games.changes | {"num_players": games.num_players})
    return None
