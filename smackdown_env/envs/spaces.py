"""The spaces that the environments share."""

from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.deck import MAX_COMBINATIONS, STANDARD_DECK, Deck
from smackdown_env.game.lists import LADDER, Games
from smackdown_env.game.observation import (
    ANY_GAME_SIZE,
    MEMORY_SIZE,
    OBSERVATION_SIZE,
    PLAIN_SIZE,
    observation_size,
)
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import MAX_SERIES

ActionSpace = spaces.Discrete  # saved SB3 models name this, so it must stay importable here


_SIZES = range(OBSERVATION_SIZE, PLAIN_SIZE + MAX_COMBINATIONS - LADDER + 1)  # of one deal's
_read_deck = lru_cache(maxsize=64)(Deck.read)  # a model asks at every step


def action_space() -> spaces.Space[Any]:
    return spaces.Discrete(ACTIONS)


def unit_box(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (size,), np.float32)


class Training(NamedTuple):
    """What kind of steps a model saw. None stands for what is not known.

    A model that saw a list of games has no deck of its own, and nor has one whose env was wrapped.
    """

    size: int
    deck: Deck | None
    wager: bool | None
    series: int | None
    skip_forced: bool | None

    @property
    def any_game(self) -> bool:
        return self.size == ANY_GAME_SIZE


def learners_box(games: Games, skip_forced: bool, series: int | None) -> spaces.Space[Any]:
    """It is saved with an SB3 model, which is how `training_of` can tell."""
    box: Any = unit_box(observation_size(games, series))
    box.skip_forced, box.series = bool(skip_forced), series
    if isinstance(games, Rules):
        box.wager, box.deck = bool(games.wager), str(games.deck)
    return cast(spaces.Space[Any], box)


def training_of(box: Any, standard: bool = False) -> Training:
    """From the marks on a model's box. A wrapper makes a new box, with none. A stored model's may
    have only some, and is then of the standard deck, as it is if the caller knows it `standard`."""
    shape: Any = getattr(box, "shape", None) or ()
    size = shape[0] if len(shape) == 1 else 0
    longest = MAX_SERIES if size - MEMORY_SIZE in _SIZES else None
    if size not in (*_SIZES, ANY_GAME_SIZE) and not longest:
        raise SmackdownError(f"the model sees shape {shape}, and so not a game of Smackdown")
    series, skip_forced = getattr(box, "series", longest), getattr(box, "skip_forced", None)
    if hasattr(box, "wager"):
        return Training(size, _read_deck(box.deck), box.wager, series, skip_forced)
    if size != ANY_GAME_SIZE and (standard or skip_forced is not None):
        wager = size - MEMORY_SIZE * bool(series) > OBSERVATION_SIZE
        return Training(size, STANDARD_DECK, wager, series, skip_forced)
    return Training(size, None, None, series, skip_forced)
