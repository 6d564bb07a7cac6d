"""SB3's MaskablePPO, A2C and DQN, set up for thousands of tables."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3 import A2C, DQN
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from smackdown_env.game.actions import Action
from smackdown_training.learners.models.torch_model import checked_device
from smackdown_training.learners.sb3.policies import (
    A2CPolicy,
    HandFeatures,
    OwnFeatures,
    PPOPolicy,
    QPolicy,
    masks_from,
)
from smackdown_training.learners.sb3.settings import SB3Settings


class ChoicesBuffer(MaskableRolloutBuffer):
    """Trains on real choices only: not on the pass that collects a game lost before any turn.

    Saved SB3 models name this class, so it must stay importable.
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


class _ExploringDQN(DQN):
    def predict(self, observation: Any, *args: Any, deterministic: bool = False, **_: Any) -> Any:
        """Explore table by table and among legal actions, where SB3 would do neither."""
        actions, _state = self.policy.predict(observation)
        if deterministic:
            return actions, None
        explores, declares = torch.rand(2, len(actions)).numpy()
        masks = masks_from(self.observation_space, torch.as_tensor(observation))
        may_declare = masks[:, Action.DECLARE].numpy() > 0
        random = np.where(may_declare & (declares < 0.5), Action.DECLARE, Action.PASS)
        return np.where(explores < self.exploration_rate, random, actions), None


def build_model(settings: SB3Settings, env: VecEnv) -> Any:
    network: dict[str, Any] = {
        "features_extractor_class": HandFeatures,
        "net_arch": list(settings.hidden),
        "activation_fn": torch.nn.ReLU,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
    }
    if settings.network:
        own = {"spec": settings.network, "width": settings.hidden[-1], "hidden": settings.hidden}
        network |= {"features_extractor_class": OwnFeatures, "features_extractor_kwargs": own}
        network["net_arch"] = []
    shared: dict[str, Any] = {
        "env": env,
        "gamma": 1.0,  # a deal is short, and a stake is worth the same whenever it is won
        "seed": settings.seed,
        "device": checked_device(settings.device),
        "policy_kwargs": network,
    }
    on_policy: dict[str, Any] = dict(
        shared, n_steps=settings.rollout_steps, gae_lambda=settings.gae_lambda
    )
    model: Any
    if settings.algorithm == "ppo":
        model = MaskablePPO(
            PPOPolicy,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            clip_range=settings.clip_range,
            rollout_buffer_class=ChoicesBuffer,
            **on_policy,
        )
    elif settings.algorithm == "a2c":
        model = A2C(A2CPolicy, normalize_advantage=True, use_rms_prop=False, **on_policy)
    else:
        model = _ExploringDQN(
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
