"""The spaces that the environments share."""

from typing import Any

import numpy as np
from gymnasium import spaces

from smackdown_env.actions import ACTIONS, MASKS
from smackdown_env.observation import OBSERVATION_SIZE

_LEGAL = {mask.tobytes(): tuple(np.flatnonzero(mask)) for mask in MASKS if mask.any()}


class ActionSpace(spaces.Discrete):
    """`Discrete(3)`, quick at `sample(mask)`: the general way takes longer than a whole step."""

    def __init__(self) -> None:
        super().__init__(ACTIONS)

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is None and isinstance(mask, np.ndarray):
            legal = _LEGAL.get(mask.tobytes())
            if legal:
                return legal[len(legal) > 1 and self.np_random.random() < 0.5]
        return super().sample(mask, probability)


def unit_box(size: int = OBSERVATION_SIZE) -> spaces.Space[Any]:
    return spaces.Box(0, 1, (size,), np.float32)
