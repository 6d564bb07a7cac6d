"""Making a policy ready for a task. It is checked here, once, and given that task's encoding."""

import warnings
from collections import defaultdict
from functools import lru_cache

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.any_game import STATIC, ladders_of
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.lists import GameList, same_house_rules
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Observations, own_size
from smackdown_env.game.rules import Rules, same_game
from smackdown_env.game.task import Task
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import (
    AtOneGame,
    FixedChance,
    PlainPolicy,
    Wrapping,
    as_plain_policy,
    for_single_deals,
)

_MOST_CHECKED = 2048  # games, before play. In a longer list, most are checked when they are met


def ready_for(policy: object, task: Task) -> PlainPolicy:
    """Any policy, as one that takes the task's observations. One with a memory keeps it."""
    plain = as_plain_policy(policy)
    ready = plain.at(task.game) if task.game else _at_a_list(plain, task.games)
    if note := other_rules_note(ready, task):
        warnings.warn(note, stacklevel=1)
    return ready


def seated(policy: object, rules: Rules) -> PlainPolicy:
    """The same, for single deals of one game, as the solver asks. It may be asking at each game of
    a list, so it says nothing of the list that the policy learnt from."""
    ready = as_plain_policy(policy).at(rules)
    if ready.made_for and not same_game(ready.made_for, rules):
        warnings.warn(
            _note(ready, describe_game(ready.made_for), describe_game(rules)), stacklevel=1
        )
    return for_single_deals(ready)


def other_rules_note(policy: PlainPolicy, task: Task) -> str | None:
    """What a report says of an agent that is away from the rules that it was made for."""
    if policy.learnt_from and not same_house_rules(policy.learnt_from, task.games):
        return _note(policy, policy.learnt_from, task)
    if policy.made_for and not same_game(policy.made_for, task.games[0]):
        return _note(policy, describe_game(policy.made_for), task)
    return None


def _note(policy: PlainPolicy, own: object, other: object) -> str:
    return f"{policy.name} was made for {own}, and is playing {other}"


def _at_a_list(policy: PlainPolicy, games: GameList) -> PlainPolicy:
    if isinstance(policy, AtOneGame) or (isinstance(policy, AtEachGame) and policy.games != games):
        policy = policy.policy
    reads_them = policy.encoding == ANY_GAME or isinstance(policy, FixedChance)
    return policy if reads_them else AtEachGame(policy, games)


class AtEachGame(Wrapping):
    """It takes a list's observations, tells each row's game from the rules that they show, and
    asks `policy` as it plays that game, about that game's own observation."""

    def __init__(self, policy: PlainPolicy, games: GameList) -> None:
        for rules in games if len(games) <= _MOST_CHECKED else games.shapes:
            policy.check_plays(rules)
        super().__init__(policy)
        self.made_for, self.encoding, self.games = None, ANY_GAME, games
        self._seated: dict[int, tuple[PlainPolicy, int]] = {}  # and the size of what it takes

    def at(self, rules: Rules) -> PlainPolicy:
        return seated(self.policy, rules)

    def check_plays(self, rules: Rules) -> None:
        self.policy.check_plays(rules)

    def declaring(self, observations: Observations) -> Chances:
        rows_of, numbers = defaultdict(list), _numbers_by_static(self.games)
        for row, static in enumerate(observations[:, STATIC].astype(np.float32)):
            rows_of[numbers.get(static.tobytes())].append(row)
        chances = np.empty(len(observations))
        for game, rows in rows_of.items():
            if game is None:
                raise SmackdownError(
                    f"{self.name} is playing {self.games}, and row {rows[0]} is of another game"
                )
            if game not in self._seated:
                rules = self.games[game]
                self._seated[game] = self.at(rules), own_size(rules)
            policy, size = self._seated[game]
            chances[rows] = policy.ask(observations[rows, :size])
        return chances


@lru_cache(maxsize=8)
def _numbers_by_static(games: GameList) -> dict[bytes, int]:
    return {it.tobytes(): at for at, it in enumerate(ladders_of(games).static())}
