"""For your own Stable-Baselines3 loops. This module needs the `train` extra."""

from smackdown_agents.sb3 import as_policy
from smackdown_training.learning.callback import ExploitabilityCallback
from smackdown_training.learning.vec_env import SmackdownVecEnv

__all__ = ["ExploitabilityCallback", "SmackdownVecEnv", "as_policy"]
