"""Defaults for self-play with a wager, which is harder to settle.

Each is that learner's best variant in `configs/tuning.yaml`. A run's own config.yaml lists every
setting, so a stored run never meets them.
"""

from collections.abc import Iterable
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
    "a2c": {
        "tables": 1024,
        "rollout_steps": 4,
        "learning_rate": 0.005,
        "final_learning_rate": 0.003,
        "entropy": 0.6,
        "final_entropy": 0.04,
        "gae_lambda": 0.8,
        "averaging": 0.2,
    },
    "dqn": {
        "learning_rate": 0.003,
        "final_learning_rate": 0.003,
        "averaging": 0.6,
        "replay_size": 50_000,
    },
    "mmd": {"magnet": 0.6, "magnet_every": 4, "magnet_step": 0.2},
    "nfsp": {
        "tables": 1024,
        "batch_size": 2048,
        "learning_rate": 0.005,
        "exploration": 0.02,
        "replay_size": 50_000,
        "reservoir_size": 1_000_000,
    },
    "psro": {"tables": 2048, "oracle_steps": 300_000},
}


def tuned_defaults(settings: Settings, given: Iterable[str]) -> dict[str, Any]:
    """Whoever gives the start of a schedule does not get our end for it, which may be higher."""
    if not settings.wager or SELF not in settings.opponents:
        return {}
    ends = {f"final_{name}" for name in given}
    tuned = WITH_A_WAGER.get(settings.algorithm, {})
    return {name: value for name, value in tuned.items() if name not in ends}
