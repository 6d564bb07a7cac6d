"""The settings of `ppo`, `a2c` and `dqn`."""

from typing import Self

from pydantic import Field, model_validator

from smackdown_env.errors import SmackdownError
from smackdown_training.settings.base import NetworkSettings
from smackdown_training.settings.fields import (
    Batch,
    Count,
    Memory,
    Rate,
    Real,
    Share,
    Weight,
    Whole,
)

MAX_ROLLOUT = 1 << 22

_OF_DQN = {"exploration", "final_exploration", "replay_size"}
_UNUSED = {
    "ppo": _OF_DQN,
    "a2c": _OF_DQN | {"batch_size", "epochs", "clip_range"},
    "dqn": {"entropy", "final_entropy", "gae_lambda", "clip_range"},
}


class SB3Settings(NetworkSettings):
    tables: Batch = 4096
    rollout_steps: Count = 8
    batch_size: Batch = 4096
    epochs: Whole = Field(1, ge=1, le=100)
    learning_rate: Rate = 0.015
    final_learning_rate: Share = 0.0
    entropy: Weight = 0.1
    final_entropy: Weight = 0.006
    gae_lambda: Share = 0.5
    clip_range: Real = Field(0.2, gt=0, le=10)
    averaging: Share = 0.0
    exploration: Share = 0.5
    final_exploration: Share = 0.02
    replay_size: Memory = 250_000

    wager_defaults = {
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
    }
    list_defaults = {
        "ppo": wager_defaults["ppo"] | {"steps": 6_000_000, "hidden": [64, 64], "reports": 3}
    }

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise SmackdownError(
                f"tables * rollout_steps is {self.rollout:,}, over the limit of {MAX_ROLLOUT:,}"
            )
        if self.optimizer != "adam":
            raise SmackdownError(
                "SB3 steps one optimiser, and muon needs two: use a learner of ours, such as mmd"
            )
        if self.precision != "float32":
            raise SmackdownError(
                f"SB3 learns only in float32, so {self.algorithm} cannot take precision="
                f"{self.precision}: use a learner of ours, such as mmd"
            )
        return self

    @property
    def rollout(self) -> int:
        """Steps between one update and the next."""
        return self.tables * self.rollout_steps

    def unused(self) -> set[str]:
        return super().unused() | _UNUSED[self.algorithm]
