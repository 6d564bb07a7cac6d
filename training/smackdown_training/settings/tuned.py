"""Defaults for self-play with a wager, which is harder to settle.

A run's own config.yaml lists every setting, so a stored run never meets them. A stored sweep lists
only what its user chose, so it goes on with the edition of the defaults that it began with.
"""

from collections.abc import Iterable
from typing import Any

from smackdown_training.settings.base import SELF, Settings

EDITION = 2
"""Edition 0 had no tuning. In edition 1, a schedule whose start was given had an untuned end."""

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

_PPO_OF_EDITION_1 = {
    "batch_size": 2048,
    "learning_rate": 0.012,
    "final_learning_rate": 0.006,
    "entropy": 0.6,
    "final_entropy": 0.03,
    "gae_lambda": 0.8,
    "averaging": 0.2,
}


def tuned_defaults(settings: Settings, given: Iterable[str], edition: int) -> dict[str, Any]:
    """`settings` are those `given`, over the learner's untuned defaults."""
    if edition == 0 or not settings.game.wager or SELF not in settings.opponents:
        return {}
    tuned = WITH_A_WAGER.get(settings.algorithm, {})
    if edition == 1:
        tuned = _PPO_OF_EDITION_1 if settings.algorithm == "ppo" else tuned
        ends = {f"final_{name}" for name in given}
        return {name: value for name, value in tuned.items() if name not in ends}
    # By default a schedule does not rise: it ends no higher than it starts.
    starts = tuned | settings.model_dump(include=set(given))
    return {
        name: min(value, starts.get(name.removeprefix("final_"), value))
        if name.startswith("final_")
        else value
        for name, value in tuned.items()
    }
