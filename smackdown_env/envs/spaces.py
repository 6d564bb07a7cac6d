"""The spaces that the environments share."""

from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.observation import observation_size
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import MAX_SERIES

ActionSpace = spaces.Discrete  # saved SB3 models name this, so it must stay importable here


_read_deck = lru_cache(maxsize=64)(Deck.read)  # a model asks at every step


def action_space() -> spaces.Space[Any]:
    return spaces.Discrete(ACTIONS)


def unit_box(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (size,), np.float32)


class Training(NamedTuple):
    """What kind of steps a model saw."""

    deck: Deck
    wager: bool
    series: int | None
    skip_forced: bool | None
    """None if that is not known."""


def learners_box(rules: Rules, skip_forced: bool, series: int | None) -> spaces.Space[Any]:
    """It is saved with an SB3 model, which is how `training_of` can tell."""
    box: Any = unit_box(observation_size(rules, series))
    box.wager, box.skip_forced, box.series = bool(rules.wager), bool(skip_forced), series
    box.deck = str(rules.deck)
    return cast(spaces.Space[Any], box)


def training_of(box: Any) -> Training:
    """A stored model's box may say less. It is then of the standard deck, where each size is of
    one kind of game."""
    if hasattr(box, "wager"):
        return Training(_read_deck(box.deck), box.wager, box.series, box.skip_forced)
    kinds = {(27,): (False, None), (28,): (True, None)}
    longest = {(58,): (False, MAX_SERIES), (59,): (True, MAX_SERIES)}
    if box.shape not in kinds | longest:
        raise SmackdownError(f"the model sees shape {box.shape}, and so not a game of Smackdown")
    wager, series = (kinds | longest)[box.shape]
    series, skip_forced = getattr(box, "series", series), getattr(box, "skip_forced", None)
    return Training(STANDARD_DECK, wager, series, skip_forced)
