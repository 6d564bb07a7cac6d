"""Tianshou's DQN with masks, on the single-learner environment.

Its multi-agent collector gives the final reward only to the last mover, so it cannot be used here.
"""

from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import smackdown_env as sd
from smackdown_agents import load


def make_env() -> gymnasium.Env[Any, Any]:
    """Tianshou looks for the mask inside the observation."""
    env = gymnasium.make("Smackdown-v0", opponent=load("random"), skip_forced=True, strict=True)
    masks = env.get_wrapper_attr("action_masks")
    space = gymnasium.spaces.Dict(obs=env.observation_space, mask=gymnasium.spaces.MultiBinary(3))
    return gymnasium.wrappers.TransformObservation(
        env, lambda o: {"obs": o, "mask": masks()}, space
    )


torch.manual_seed(0)
np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator)
envs = DummyVectorEnv([make_env] * 16)
envs.seed(0)
network = Net(state_shape=sd.OBSERVATION_SIZE, action_shape=3, hidden_sizes=[32])
policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0], eps_training=0.3)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), gamma=1, target_update_freq=50)
collector = Collector(dqn, envs, VectorReplayBuffer(30_000, len(envs)), exploration_noise=True)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=30_000,
        collection_step_num_env_steps=160,
        update_step_num_gradient_steps_per_sample=0.02,
        batch_size=512,
        show_progress=False,
    )
)
result = Collector(dqn, envs).collect(n_episode=6000, reset_before_collect=True)
print("mean return against random:", result.returns.mean())
