"""The spaces that the environments share."""

from typing import Any, cast

import numpy as np
from gymnasium import spaces

from smackdown_env.game.actions import ACTIONS

ActionSpace = spaces.Discrete  # saved SB3 models name this, so it must stay importable here


def action_space() -> spaces.Space[Any]:
    return spaces.Discrete(ACTIONS)


def unit_box(size: int) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (size,), np.float32)


def learners_box(size: int, skip_forced: bool, series: int | None) -> spaces.Space[Any]:
    """It is saved with an SB3 model, and so tells us later what kind of steps the model saw."""
    box: Any = unit_box(size)
    box.skip_forced, box.series = bool(skip_forced), series
    return cast(spaces.Space[Any], box)
