"""The spaces that the environments share."""

from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.any_game import ANY_GAME_SIZE, LADDER, PLAIN_SIZE
from smackdown_env.game.deck import MAX_COMBINATIONS, STANDARD_DECK, Deck
from smackdown_env.game.encodings import ANY_GAME, OWN, Encoding, WithMemory
from smackdown_env.game.memory import MAX_SERIES, MEMORY_SIZE
from smackdown_env.game.observation import OBSERVATION_SIZE
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task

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
    encoding: Encoding
    deck: Deck | None
    wager: bool | None
    skip_forced: bool | None


def learners_box(task: Task, skip_forced: bool) -> spaces.Space[Any]:
    """It is saved with an SB3 model, which is how `training_of` can tell."""
    box: Any = unit_box(task.observation_size)
    box.skip_forced, box.series = bool(skip_forced), task.encoding.series
    if task.game:
        box.wager, box.deck = bool(task.game.wager), str(task.game.deck)
    return cast(spaces.Space[Any], box)


def training_of(box: Any, standard: bool = False) -> Training:
    """From the marks on a model's box. A wrapper makes a new box, with none, but no two encodings
    have the same size. A stored model's may have only some, and is then of the standard deck, as
    it is if the caller knows it `standard`."""
    shape: Any = getattr(box, "shape", None) or ()
    size, skip_forced = shape[0] if len(shape) == 1 else 0, getattr(box, "skip_forced", None)
    if size == ANY_GAME_SIZE:
        return Training(size, ANY_GAME, None, None, skip_forced)
    remembers = size - MEMORY_SIZE in _SIZES
    if size not in _SIZES and not remembers:
        raise SmackdownError(f"the model sees shape {shape}, and so not a game of Smackdown")
    encoding = WithMemory(getattr(box, "series", MAX_SERIES)) if remembers else OWN
    if hasattr(box, "wager"):
        return Training(size, encoding, _read_deck(box.deck), box.wager, skip_forced)
    if standard or skip_forced is not None:
        return Training(size, encoding, STANDARD_DECK, size > encoding.size(Rules()), skip_forced)
    return Training(size, encoding, None, None, skip_forced)
