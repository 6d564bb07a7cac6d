"""Defaults for self-play with a wager, which is harder to settle, and for a list of games.

A run's own config.yaml lists every setting, and a sweep stores the defaults that it resolved, so
neither meets a later change here.
"""

from collections.abc import Collection
from typing import Any

from smackdown_training.settings.base import SELF, Settings

WITH_A_WAGER: dict[str, dict[str, Any]] = {
    "ppo": {
        "tables": 2048,
        "rollout_steps": 4,
        "batch_size": 1024,
        "learning_rate": 0.004,
        "final_learning_rate": 0.002,
        "clip_range": 0.05,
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

FOR_A_LIST: dict[str, dict[str, Any]] = {
    "ppo": WITH_A_WAGER["ppo"] | {"steps": 6_000_000, "hidden": [64, 64], "reports": 3},
    "mmd": {
        "steps": 24_000_000,
        "reports": 3,
        "checkpoint_every": 8_000_000,
        "hidden": [64, 64],
        "learning_rate": 0.003,
        "final_learning_rate": 0.0006,
        "entropy": 0.068,
        "final_entropy": 0.025,
        "magnet": 0.1,
        "value_weight": 0.1,
        "averaging": 0.3,
    },
}


def tuned_defaults(settings: Settings, given: Collection[str]) -> dict[str, Any]:
    """`settings` are those `given`, over the learner's untuned defaults."""
    tuned, task = {}, settings.task
    if SELF in settings.opponents and any(it.wager for it in task.games):
        tuned = WITH_A_WAGER.get(settings.algorithm, {})
    if not task.game:
        tuned = FOR_A_LIST.get(settings.algorithm, tuned)
    # By default a schedule does not rise: it ends no higher than it starts.
    starts = tuned | settings.model_dump(include=set(given))
    return {
        name: min(value, starts.get(name.removeprefix("final_"), value))
        if name.startswith("final_")
        else value
        for name, value in tuned.items()
    }
