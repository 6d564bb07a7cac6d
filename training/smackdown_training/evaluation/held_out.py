"""Which games are new to an agent that learnt from a list."""

import json
from contextlib import suppress
from functools import lru_cache

from smackdown_agents.files import Agent
from smackdown_env.errors import SmackdownError
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.lists import games_in_common
from smackdown_env.game.task import Task


def overlap_note(agent: Agent, task: Task) -> str | None:
    """How many of the task's games are not new to it. Its own list needs no such word, unless that
    could be taken for a test."""
    own, games = getattr(agent.policy, "learnt_from", None), task.games
    if not own or (games == own and held_out_from(Task.of(own))):
        return None
    decks = {it.deck for it in own} - {STANDARD_DECK}
    same, alike = games_in_common(games, own), sum(it.deck in decks for it in games)
    if not (seen := max(same, alike)):
        return None
    which = f"{seen:,} of these {len(games):,} games" if len(games) > 1 else "this game"
    how = "" if seen == same else f"{', some' * bool(same)} under other house rules"
    return f"{agent.name} learnt from {which}{how}, so this is no figure for unseen games"


def games_of_test_in(task: Task) -> int:
    """How many of the games of `test` a list has, under the list's house rules."""
    test = _test_for(task)
    return games_in_common(test.games, task.games) if test else 0


def held_out_from(task: Task) -> Task | None:
    """`test`, under the same house rules: if the task is a list that has none of its games."""
    return None if games_of_test_in(task) else _test_for(task)


def _test_for(task: Task) -> Task | None:
    if task.game:
        return None
    return _test_with(
        json.dumps(task.games.changes | {"num_players": task.num_players}, default=str)
    )


@lru_cache(maxsize=8)
def _test_with(house_rules: str) -> Task | None:
    with suppress(SmackdownError):  # its decks may not seat so many
        return Task.of("test", json.loads(house_rules))
    return None
