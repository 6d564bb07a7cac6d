"""Which games are new to an agent that learnt from a list."""

import json
from contextlib import suppress
from functools import lru_cache

from smackdown_agents.files import Agent
from smackdown_env.errors import SmackdownError
from smackdown_env.game.lists import decks_in_common, games_in_common
from smackdown_env.game.task import Task
from smackdown_training.settings.base import HELD_OUT


def overlap_note(agent: Agent, task: Task) -> str | None:
    """How many of the task's games are not new to it. Its own list needs no such word, unless that
    could be taken for a test."""
    own, games = getattr(agent.policy, "learnt_from", None), task.games
    if not own or (games == own and not learnt_from_held_out(task, HELD_OUT)):
        return None
    same, alike = games_in_common(games, own), decks_in_common(games, own)
    if not (seen := max(same, alike)):
        return None
    which = f"{seen:,} of these {len(games):,} games" if len(games) > 1 else "this game"
    how = "" if seen == same else f"{', some' * bool(same)} under other house rules"
    return f"{agent.name} learnt from {which}{how}, so this is no figure for unseen games"


def learnt_from_held_out(task: Task, name: str | None) -> list[str]:
    """The end of a sentence for each of `name` and `test` with which a list shares games."""
    lists = filter(None, (_beside(task, it) for it in dict.fromkeys([name, "test"])))
    return [
        f"learnt from {seen:,} of the {len(it.games):,} games of {it.games.name}, so that list "
        "gives no figure for unseen games"
        for it in lists
        if (seen := games_in_common(it.games, task.games))
    ]


def held_out_from(task: Task, name: str | None) -> Task | None:
    """The list `name`, under the same house rules, if the task is a list with none of its games."""
    other = _beside(task, name)
    return None if other and games_in_common(other.games, task.games) else other


def _beside(task: Task, name: str | None) -> Task | None:
    if task.game or not name:
        return None
    house_rules = task.games.changes | {"num_players": task.num_players}
    return _list_with(name, json.dumps(house_rules, default=str))


@lru_cache(maxsize=8)
def _list_with(name: str, house_rules: str) -> Task | None:
    with suppress(SmackdownError):  # its decks may not seat so many
        return Task.of(name, json.loads(house_rules))
    return None
