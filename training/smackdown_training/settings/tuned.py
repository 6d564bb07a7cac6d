"""Which of a learner's tuned defaults apply to a run.

A run's own config.yaml lists every setting, and a sweep stores the defaults that it resolved, so
neither meets a later change to them.
"""

from collections.abc import Collection
from typing import Any

from smackdown_training.settings.base import SELF, Settings


def tuned_defaults(settings: Settings, given: Collection[str]) -> dict[str, Any]:
    """`settings` are those `given`, over the learner's untuned defaults."""
    tuned, task = {}, settings.task
    if SELF in settings.opponents and any(it.wager for it in task.games.shapes):
        tuned = settings.wager_defaults.get(settings.algorithm, {})
    if not task.game:
        tuned = settings.list_defaults.get(settings.algorithm, tuned)
    # By default a schedule does not rise: it ends no higher than it starts.
    starts = tuned | settings.model_dump(include=set(given))
    return {
        name: min(value, starts.get(name.removeprefix("final_"), value))
        if name.startswith("final_")
        else value
        for name, value in tuned.items()
    }
