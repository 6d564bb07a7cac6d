"""Policies at a list of games, where each row of a batch may be of another game."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError
from smackdown_env.game.any_game import STATIC, ladders_of
from smackdown_env.game.lists import GameList, Games, describe_game, per_deal, same_house_rules
from smackdown_env.game.observation import Observations, observation_size
from smackdown_env.game.rules import Rules
from smackdown_env.policies.border import Chances
from smackdown_env.policies.policy import (
    AtOneGame,
    PlainPolicy,
    Wrapping,
    as_plain_policy,
    made_for_note,
    other_game_note,
    seated,
)


class MadeForEach(PlainPolicy):
    """An agent that is made for one game at a time, such as `nash`, when it first meets each.

    `check` quickly refuses rules that `make` would.
    """

    def __init__(self, make: Callable[[Rules], Any], check: Callable[[Rules], object]) -> None:
        self._make, self._check = make, check
        self.made: dict[Rules, PlainPolicy] = {}

    def at(self, rules: Rules) -> PlainPolicy:
        if (game := per_deal(rules)) not in self.made:
            self.made[game] = as_plain_policy(self._make(game)).named(self.name)
        return self.made[game]

    def check_plays(self, rules: Rules) -> None:
        self._check(rules)

    def declaring(self, observations: Observations) -> Chances:
        raise SmackdownError(f"{self.name} is made for each game: load it with the rules in play")


class AtEachGame(Wrapping):
    """It takes a list's observations, tells each row's game from the rules that they show, and
    asks `policy` as it plays that game, about that game's own observation."""

    any_game = True

    def __init__(self, policy: PlainPolicy, games: GameList) -> None:
        for rules in games:
            policy.check_plays(rules)
        super().__init__(policy)
        self.made_for, self.series, self._games = None, None, games
        self._numbers = {it.tobytes(): at for at, it in enumerate(ladders_of(games).static)}
        self._seated: dict[int, PlainPolicy] = {}

    def serves(self, games: GameList) -> bool:
        return games is self._games or games == self._games

    def at(self, rules: Rules) -> PlainPolicy:
        return seated(self.policy, rules)

    def check_plays(self, rules: Rules) -> None:
        self.policy.check_plays(rules)

    def declaring(self, observations: Observations) -> Chances:
        rows_of = defaultdict(list)
        for row, static in enumerate(observations[:, STATIC].astype(np.float32)):
            rows_of[self._numbers.get(static.tobytes())].append(row)
        chances = np.empty(len(observations))
        for game, rows in rows_of.items():
            if game is None:
                raise SmackdownError(
                    f"{self.name} is playing {describe_game(self._games)}, and row {rows[0]} is of "
                    "another game"
                )
            if game not in self._seated:
                self._seated[game] = self.at(self._games[game])
            size = observation_size(self._games[game])
            chances[rows] = self._seated[game].ask(observations[rows, :size])
        return chances


def seated_at(policy: object, games: Games, remembering: bool = False) -> PlainPolicy:
    """`seated`, at one game or at a list. The result takes the observations of their envs."""
    if note := _other_list_note(plain := as_plain_policy(policy), games):
        warnings.warn(note, stacklevel=1)
    if isinstance(games, Rules):
        return seated(plain, games, remembering)
    if isinstance(plain, AtOneGame) or (isinstance(plain, AtEachGame) and not plain.serves(games)):
        plain = plain.policy
    return plain if plain.any_game else AtEachGame(plain, games)


def other_rules_note(policy: PlainPolicy, games: Games) -> str | None:
    """What a report says of an agent that is away from the rules that it was made for."""
    at_one_game = other_game_note(policy, games) if isinstance(games, Rules) else None
    return _other_list_note(policy, games) or at_one_game


def _other_list_note(policy: PlainPolicy, games: Games) -> str | None:
    if policy.learnt_from is None or same_house_rules(policy.learnt_from, games):
        return None
    return made_for_note(policy, policy.learnt_from, games)
