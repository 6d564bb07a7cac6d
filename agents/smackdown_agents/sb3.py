"""Any Stable-Baselines3 model as a policy. This module needs the `train` extra."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file

from smackdown_env.actions import ACTIONS, Action
from smackdown_env.errors import SmackdownError
from smackdown_env.observation import OBSERVATION_SIZE, Masks, Observations
from smackdown_env.policy import Policy, Probabilities, declaring_with


class _ModelPolicy:
    def __init__(self, policy: Any) -> None:
        shape, actions = policy.observation_space.shape, policy.action_space
        if shape != (OBSERVATION_SIZE,) or getattr(actions, "n", None) != ACTIONS:
            raise SmackdownError(
                f"the model sees shape {shape} and acts in {actions}, "
                f"but Smackdown has ({OBSERVATION_SIZE},) and Discrete({ACTIONS})"
            )
        self._policy = policy
        self.symmetric = getattr(policy, "symmetric", False)

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        policy = self._policy
        inputs = torch.tensor(observations, device=policy.device)
        with torch.no_grad():
            if hasattr(policy, "q_net"):
                values = policy.q_net(inputs)
                declares = values[:, Action.DECLARE] >= values[:, Action.PASS]
            else:
                logits = policy.get_distribution(inputs).distribution.logits.double()
                declares = torch.sigmoid(logits[:, Action.DECLARE] - logits[:, Action.PASS])
        return declaring_with(declares.cpu().numpy().astype(np.float64), masks)


def as_policy(model: BaseAlgorithm) -> Policy:
    """The model as a policy that follows its training, with masked actions ruled out.

    It samples as PPO, MaskablePPO and A2C do, and is greedy for DQN.
    """
    return _ModelPolicy(model.policy)


def load_model(path: Path) -> Policy:
    """The policy of a saved model, whatever its algorithm. This unpickles, so it can run code."""
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no settings"
        spaces = data["observation_space"], data["action_space"]
        policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
        policy.set_training_mode(False)
    except Exception as error:  # unpickling can raise anything
        reason = " ".join(str(error).split())[:200]
        raise SmackdownError(f"{path} is not an SB3 model that loads here: {reason}") from error
    return _ModelPolicy(policy)
