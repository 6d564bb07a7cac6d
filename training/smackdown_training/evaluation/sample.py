"""The fixed sample of a long training list, on which a run's curve and final report are graded."""

import itertools
import math
import random
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from smackdown_agents.files import Curve
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds, Confident, mean_of
from smackdown_training.settings.algorithms import BUILT_IN
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import MOST_GRADED

SAMPLED = "sampled_games"
"""The metric that gives the sample's size. A row that is of the whole list lacks it."""
_MOST_FOR_OWN_CODE = 50  # the solver checks its answers, which makes a game several times as slow
# Games' figures are skewed. For 50 of `mmd-train`'s, t at 95% held the mean only 93% of the time.
_NOMINAL = 0.99


def sample_size(settings: Settings, curve: Curve) -> int | None:
    """None stands for the whole list. A curve keeps the games that it began with."""
    if curve:
        return sample_size_in(curve)
    is_own = getattr(settings, "network", None) or settings.algorithm not in BUILT_IN
    most = _MOST_FOR_OWN_CODE if is_own else MOST_GRADED
    return most if len(settings.task.games) > most else None


def sample_size_in(curve: Curve) -> int | None:
    return int(curve[0][SAMPLED]) if curve and SAMPLED in curve[0] else None


def sample_of(task: Task, size: int | None) -> Task:
    return _one_from_each_part(task, size) if size and size < len(task.games) else task


@lru_cache(maxsize=16)
def _one_from_each_part(task: Task, parts: int) -> Task:
    """Unlike NumPy's, Python's `random()` is promised to give the same numbers in every version."""
    rng, ends = random.Random(0), (at * len(task.games) // parts for at in range(parts + 1))
    picks = (low + int(rng.random() * (high - low)) for low, high in itertools.pairwise(ends))
    return Task.of([task.games[it] for it in picks])


def in_a_list_of(length: int, sample: Sequence[Bounds]) -> Confident:
    """A 95% interval for the mean over a whole list, by Student's t, from its sample's figures."""
    count, mean = len(sample), mean_of(*sample)
    variance = np.var([it.middle for it in sample], ddof=1) / count * (1 - count / length)
    margin = float(stdtrit(count - 1, (1 + _NOMINAL) / 2)) * math.sqrt(variance)
    return Confident(max(0.0, mean.lower - margin), mean.upper + margin)


def name_of(task: Task, size: int | None = None) -> str:
    """Of a training list, or of its sample of that `size`."""
    name = task.games.name or "its own list"
    return f"a sample of {size:,} games of {name}" if size else name
