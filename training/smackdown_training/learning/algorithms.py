"""SB3's MaskablePPO, A2C and DQN, set up for thousands of tables."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from smackdown_env.actions import Action
from smackdown_training.learning.policies import (
    A2CPolicy,
    HandFeatures,
    PPOPolicy,
    QPolicy,
    masks_from,
)
from smackdown_training.settings import Settings


class ChoicesBuffer(MaskableRolloutBuffer):
    """Trains on real choices only: not on the pass that collects a game lost before any turn.

    Saved SB3 models name this class, so it must stay importable here.
    """

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        parts = self.observations, self.actions, self.values, self.log_probs
        flat = [
            part.reshape(-1, *part.shape[2:])
            for part in (*parts, self.advantages, self.returns, self.action_masks)
        ]
        choices = np.flatnonzero(flat[-1].sum(axis=1) > 1)
        if len(choices) < 2:  # advantages cannot be normalised over fewer
            choices = np.arange(len(flat[-1]))
        np.random.shuffle(choices)  # noqa: NPY002 (SB3 seeds the global generator)
        for batch in np.array_split(choices, max(1, len(choices) // (batch_size or len(choices)))):
            tensors = (self.to_torch(part.take(batch, axis=0), copy=False) for part in flat)
            yield MaskableRolloutBufferSamples(*tensors)


class _NoEpisodeInfos:
    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        """SB3 would loop over every table here. The env keeps totals instead."""


class _PPO(_NoEpisodeInfos, MaskablePPO):
    pass


class _A2C(_NoEpisodeInfos, A2C):
    pass


class _DQN(_NoEpisodeInfos, DQN):
    def _sample_action(self, *_: Any, **__: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Explore table by table and among legal actions, where SB3 would do neither."""
        actions, _state = self.policy.predict(self._last_obs)  # type: ignore[arg-type]
        explores, declares = torch.rand(2, self.n_envs).numpy()
        may_declare = masks_from(torch.as_tensor(self._last_obs))[:, Action.DECLARE].numpy() > 0
        random = np.where(may_declare & (declares < 0.5), Action.DECLARE, Action.PASS)
        actions = np.where(explores < self.exploration_rate, random, actions)
        return actions, actions


def build_model(settings: Settings, env: VecEnv) -> Any:
    network = {
        "features_extractor_class": HandFeatures,
        "net_arch": list(settings.hidden),
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    shared: dict[str, Any] = {
        "env": env,
        "gamma": 1.0,  # a deal is short, and a stake is worth the same whenever it is won
        "seed": settings.seed,
        "device": "cpu",
        "policy_kwargs": network,
    }
    on_policy: dict[str, Any] = dict(
        shared, n_steps=settings.rollout_steps, gae_lambda=settings.gae_lambda
    )
    model: Any
    if settings.algorithm == "ppo":
        model = _PPO(
            PPOPolicy,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            clip_range=settings.clip_range,
            rollout_buffer_class=ChoicesBuffer,
            **on_policy,
        )
    elif settings.algorithm == "a2c":
        model = _A2C(A2CPolicy, normalize_advantage=True, use_rms_prop=False, **on_policy)
    else:
        model = _DQN(
            QPolicy,
            buffer_size=settings.replay_size,
            learning_starts=0,
            batch_size=settings.batch_size,
            train_freq=settings.rollout_steps,
            gradient_steps=max(1, settings.epochs * settings.rollout // settings.batch_size),
            target_update_interval=settings.rollout,
            replay_buffer_kwargs={"handle_timeout_termination": False},
            **shared,
        )
    model.set_logger(Logger(folder=None, output_formats=[]))
    return model
