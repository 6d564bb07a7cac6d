"""What a learning algorithm must provide, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from smackdown_env.game.task import Task
from smackdown_env.policies.policy import Policy
from smackdown_env.policies.seating import Player, Pool
from smackdown_training.settings import base

LearnerState = dict[str, Any]
"""NumPy arrays, torch tensors, and what JSON can hold, in dicts and lists of any depth."""


class Learner(ABC):
    """A learning algorithm. The loop adds the run folder, metrics, grading, resuming and sweeps.

    Attributes:
        Settings: the class of its settings. Subclass `smackdown_training.Settings` to add some.
        rules: the game or the list of games, set up so that an episode is one deal and rewards are
            in stakes.
        rng: seeded, and saved for it. Draw all chance from here, and a resumed run is exact.
        opponents: given the learner's present policy, the pool that the settings ask it to face.
    """

    Settings: ClassVar[type[base.Settings]] = base.Settings

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        self._task: Task = settings.task.in_stakes()
        self.rules: Any = self._task.rules
        self.rng = np.random.default_rng(settings.seed)
        self.opponents: Callable[[Policy], Pool] = lambda present: Pool([present])

    @abstractmethod
    def update(self, progress: float) -> int:
        """Play a little and learn from it. `progress` runs from 0 to 1 over the whole run.

        Returns the steps made: the number of choices that it learnt from.
        """

    @abstractmethod
    def policy(self) -> Player:
        """What is graded and saved, as it stands now."""

    @abstractmethod
    def state(self) -> LearnerState:
        """All that `restore` needs."""

    @abstractmethod
    def restore(self, state: LearnerState) -> None:
        """Make a new learner the same as the one that gave `state`."""

    def metrics(self) -> dict[str, float]:
        """Its own numbers for the next row of the metrics."""
        return {}

    def files(self) -> dict[str, bytes]:
        """Any files of its own for the run folder, by name."""
        return {}


def restore_arrays(live: LearnerState, stored: LearnerState) -> None:
    """Write into each live array the stored one of its name. Another shape is a ValueError."""
    for name, own in live.items():
        if own.shape != stored[name].shape:
            raise ValueError(f"{name} has shape {stored[name].shape}, not {own.shape}")
        own[...] = stored[name]


def annealed(settings: Any, name: str, progress: float, power: float) -> float:
    """From the setting `name` to `final_<name>`. The gap shrinks as a power of what is left."""
    start, end = getattr(settings, name), getattr(settings, f"final_{name}")
    return float(end + (start - end) * (1 - progress) ** power)
