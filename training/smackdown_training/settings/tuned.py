"""Defaults for self-play with a wager, which needs more entropy and smaller steps to settle.

Each is that learner's best variant in `configs/tuning.yaml`. A run's own config.yaml lists every
setting, so a stored run never meets them.
"""

from typing import Any

from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import SELF

WITH_A_WAGER: dict[str, dict[str, Any]] = {
    "ppo": {
        "batch_size": 2048,
        "learning_rate": 0.012,
        "final_learning_rate": 0.006,
        "entropy": 0.6,
        "final_entropy": 0.03,
        "gae_lambda": 0.8,
        "averaging": 0.2,
    },
    "mmd": {"magnet": 0.6, "magnet_every": 4, "magnet_step": 0.2},
}


def tuned_defaults(settings: Settings) -> dict[str, Any]:
    applies = settings.wager and SELF in settings.opponents
    return WITH_A_WAGER.get(settings.algorithm, {}) if applies else {}
