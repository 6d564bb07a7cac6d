"""The defaults that a sweep began with, which it keeps whatever we tune later."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from smackdown_env.storage import digest
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import SELF
from smackdown_training.settings.reading import Defaults
from smackdown_training.settings.tuned import tuned_defaults

EVERY_LIST = "every list"


class KeptDefaults:
    """For the settings that each trial was given, the defaults that they were resolved with; and
    under `EVERY_LIST`, those of all trials on lists, even trials that are added later."""

    def __init__(self, kept: Mapping[str, dict[str, Any]], new: Defaults = tuned_defaults) -> None:
        self.kept, self._new = dict(kept), new

    def __call__(self, settings: Settings, given: Collection[str]) -> dict[str, Any]:
        chosen = settings.model_dump(mode="json", include=set(given) - {"seed"})
        key = digest(json.dumps(chosen, sort_keys=True).encode())[:16]
        own = self.kept.setdefault(key, self._new(settings, given))
        return own if settings.task.game else self.kept.get(EVERY_LIST, {}) | own


def _untuned(settings: Settings, given: Collection[str]) -> dict[str, Any]:
    return {}


def _first_tuning(settings: Settings, given: Collection[str]) -> dict[str, Any]:
    """`ppo` took larger steps, and a schedule whose start was given had an untuned end."""
    if not getattr(settings.game, "wager", 0) or SELF not in settings.opponents:
        return {}
    tuned = settings.wager_defaults.get(settings.algorithm, {})
    if settings.algorithm == "ppo":
        tuned = {
            name: tuned[name] for name in ("entropy", "final_entropy", "gae_lambda", "averaging")
        }
        tuned |= {"batch_size": 2048, "learning_rate": 0.012, "final_learning_rate": 0.006}
    ends = {f"final_{name}" for name in given}
    return {name: value for name, value in tuned.items() if name not in ends}


EARLIER = _first_tuning, _untuned
"""A stored sweep with no record of its defaults has today's, or one of these. This never grows."""
