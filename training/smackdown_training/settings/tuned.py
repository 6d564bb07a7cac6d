"""Which of a learner's tuned defaults apply to a run.

A run's own config.yaml lists every setting, and a sweep stores the defaults that it resolved, so
neither meets a later change to them.
"""

from collections.abc import Collection
from typing import Any

from smackdown_training.settings.base import Settings


def tuned_defaults(settings: Settings, given: Collection[str]) -> dict[str, Any]:
    """`settings` are those `given`, over the learner's untuned defaults."""
    tuned = settings.tuned()
    # By default a schedule does not rise: it ends no higher than it starts.
    starts = tuned | settings.model_dump(include=set(given))
    return {
        name: min(value, starts.get(name.removeprefix("final_"), value))
        if name.startswith("final_")
        else value
        for name, value in tuned.items()
    }
