"""Any Stable-Baselines3 model as a policy. This module needs the `train` extra."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from smackdown_env.errors import SmackdownError, one_line
from smackdown_env.game import (
    ACTIONS,
    DECLARE,
    MASKS,
    MAY_DECLARE,
    OBSERVATION_SIZE,
    RANKS,
    SUITS,
    Observations,
)
from smackdown_env.policies import BuiltInPolicy, Policy, call_users


class _ModelPolicy(BuiltInPolicy):
    pure = False

    def __init__(self, policy: Any, normalizer: VecNormalize | None) -> None:
        shape, actions = policy.observation_space.shape, policy.action_space
        if hasattr(policy, "lstm_actor"):
            raise SmackdownError(
                "a recurrent model's play depends on its memory, but a policy is a function of "
                "one observation, which holds all that matters: train a model with no LSTM"
            )
        sizes = (OBSERVATION_SIZE,), (OBSERVATION_SIZE + 1,)
        if shape not in sizes or getattr(actions, "n", None) != ACTIONS:
            raise SmackdownError(
                f"the model sees shape {shape} and acts in {actions}, "
                f"but Smackdown has {sizes[0]} or {sizes[1]} and Discrete({ACTIONS})"
            )
        self._policy, self._normalizer, self.size = policy, normalizer, shape[0]
        self.name = "the model"
        self.symmetric = getattr(policy, "symmetric", False) and not normalizer

    def declaring(self, observations: Observations) -> Any:
        return call_users(self.name, self._declaring, observations)

    def _declaring(self, observations: Observations) -> Any:
        """A model that takes no mask may choose to draw, which the env turns into a pass."""
        policy, training = self._policy, self._policy.training
        inputs = self._normalizer.normalize_obs(observations) if self._normalizer else observations
        policy.set_training_mode(False)
        try:
            if not hasattr(policy, "get_distribution"):
                return policy.predict(inputs, deterministic=True)[0] == DECLARE
            masks = np.tile(MASKS[MAY_DECLARE], (len(observations), 1))
            masked = [masks] if isinstance(policy, MaskableActorCriticPolicy) else []
            with torch.no_grad():
                offered = policy.get_distribution(
                    torch.tensor(inputs, device=policy.device), *masked
                )
            return offered.distribution.logits.double().softmax(1)[:, DECLARE].cpu().numpy()
        finally:
            policy.set_training_mode(training)

    def __deepcopy__(self, memo: object) -> Self:
        """It stands for the live model, which Gymnasium could not copy into an env's spec."""
        return self


def as_policy(model: BaseAlgorithm, normalizer: VecNormalize | None = None) -> Policy:
    """The model as a policy that follows its training, and plays as the model plays in an env.

    It samples as PPO, MaskablePPO and A2C do, and is greedy for DQN and QRDQN. Observations go
    through the `VecNormalize` of the model's env, or through `normalizer`.
    """
    normalizer = normalizer or model.get_vec_normalize_env()
    if normalizer is None:
        _check_inputs_were_raw(vars(model), "the model")
    return _ModelPolicy(model.policy, normalizer)


def _check_inputs_were_raw(attributes: dict[str, Any], what: str) -> None:
    """A model keeps the last observation that it was given, and with VecNormalize the raw one."""
    last, original = attributes.get("_last_obs"), attributes.get("_last_original_obs")
    if isinstance(last, np.ndarray) and last.shape[-1] >= OBSERVATION_SIZE:
        counts = SUITS * last[..., :RANKS]
        raw = last.min() >= 0 and last.max() <= 1 and np.allclose(counts, counts.round())
    else:  # only off-policy models keep an original when nothing is normalised
        raw = original is None or "buffer_size" in attributes
    if not raw:
        raise SmackdownError(
            f"{what} was trained on rescaled observations, and their statistics are missing: in "
            "Python, use as_policy(model, VecNormalize.load(path, env)), and `save` the result"
        )


def load_model(path: Path) -> Policy:
    """The policy of a saved model, whatever its algorithm. This unpickles, so it can run code."""
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no settings"
        spaces = data["observation_space"], data["action_space"]
        policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:  # unpickling can raise anything
        reason = one_line(error, 200)
        raise SmackdownError(f"{path} is not an SB3 model that loads here: {reason}") from error
    _check_inputs_were_raw(data, str(path))
    return _ModelPolicy(policy, None)
