"""The settings of `ppo`, `a2c` and `dqn`."""

from typing import Self

from pydantic import Field, model_validator

from smackdown_env.errors import SmackdownError
from smackdown_training.settings.base import (
    Batch,
    Count,
    Memory,
    NetworkSettings,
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

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise SmackdownError(
                f"tables * rollout_steps is {self.rollout:,}, over the limit of {MAX_ROLLOUT:,}"
            )
        return self

    @property
    def rollout(self) -> int:
        """Steps between one update and the next."""
        return self.tables * self.rollout_steps

    def unused(self) -> set[str]:
        return super().unused() | _UNUSED[self.algorithm]
