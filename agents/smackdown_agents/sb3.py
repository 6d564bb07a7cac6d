"""Any Stable-Baselines3 model as a policy or an actor. This module needs the `train` extra."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from smackdown_env.envs.spaces import Training, training_of
from smackdown_env.errors import SmackdownError, one_line
from smackdown_env.game.actions import ACTIONS, DECLARE, MASKS, MAY_DECLARE, PASS, Action
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deal import Deal
from smackdown_env.game.histories import HIDDEN_CARD
from smackdown_env.game.observation import MEMORY_SIZE, OBSERVATION_SIZE, Observations
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import first_memory
from smackdown_env.game.state import View, view_of
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import call_users
from smackdown_env.policies.policy import PlainPolicy, Policy


def _training_of(policy: Any) -> Training:
    if getattr(policy.action_space, "n", None) != ACTIONS:
        raise SmackdownError(f"the model acts in {policy.action_space}, not in Discrete({ACTIONS})")
    return training_of(policy.observation_space)


class _ModelPolicy(PlainPolicy):
    name, pure = "the model", False

    def __init__(self, policy: Any, normalizer: VecNormalize | None) -> None:
        self._policy, self._normalizer, self._training = policy, normalizer, _training_of(policy)
        self.series = self._training.series
        self.symmetric = getattr(policy, "symmetric", False) and not normalizer

    def at(self, rules: Rules) -> PlainPolicy:
        if self._training.wager != bool(rules.wager):
            raise self.unfit(rules, "knows no wager" if rules.wager else "expects a wager")
        return self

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


class _RecurrentActor(Actor):
    """Its memory is fed every step that its training env would have given it, forced ones too."""

    def __init__(self, policy: Any, normalizer: VecNormalize | None) -> None:
        self._policy, self._normalizer = policy, normalizer
        self._size, self._training = policy.observation_space.shape[0], _training_of(policy)
        self._skip_forced = getattr(policy.observation_space, "skip_forced", True)
        self.reset()

    def reset(self) -> None:
        self._memory: Any = None
        self._deals = 0  # that it had been fed at its last choice
        self._fed: tuple[int, ...] = ()  # and the moves of the deal then in play

    def act(self, view: View) -> Action:
        for each in (*view.past[self._deals :], view):
            if not self._continues(each):
                self._fed = ()
            for observation in self._forced_steps(each):
                self._step(observation)
            self._fed = each.moves
        self._deals = len(view.past)
        return DECLARE if self._step(view.observation) == DECLARE else PASS

    def _continues(self, view: View) -> bool:
        """Whether it is a later moment of the deal that was fed last. Cards may have been shown."""
        alike = (old in (new, HIDDEN_CARD) for old, new in zip(self._fed, view.moves, strict=False))
        return len(view.moves) > len(self._fed) and all(alike)

    def _forced_steps(self, view: View) -> Iterator[Observations]:
        """Those of this deal that it has not been fed. A deal in which it had no step at all was
        collected with one."""
        deal, steps = Deal(view.rules), 0
        for at, move in enumerate(view.sample(np.random.default_rng(0)).history):
            choices = len(deal.legal_actions()) * (deal.mover == view.place)
            steps += choices > self._skip_forced
            if at >= len(self._fed) and choices == 1 and not self._skip_forced:
                yield view_of(deal, view.place, memory=view.memory).observation
            deal.play(move)
        if view.payoff is not None and not steps:
            yield view.observation

    def _step(self, observation: Observations) -> int:
        if len(observation) + MEMORY_SIZE == self._size:  # a single deal is a first one
            observation = np.concatenate([observation, first_memory()])
        elif len(observation) - MEMORY_SIZE == self._size:  # it was trained on single deals
            observation = observation[: self._size]
        if len(observation) != self._size:
            raise SmackdownError(
                f"the model sees {self._size} numbers, but this game gives {len(observation)}: "
                "give it the rules that it was trained at"
            )
        seen = self._normalizer.normalize_obs(observation) if self._normalizer else observation
        starts = np.array([self._memory is None])
        action, self._memory = self._policy.predict(seen, self._memory, starts)
        return int(action)

    def __deepcopy__(self, memo: object) -> Self:
        """Copies share the model, but not its memory."""
        return copy.copy(self)


class _SamplingActor(Actor):
    def __init__(self, policy: PlainPolicy) -> None:
        self._policy = policy

    def act(self, view: View) -> Action:
        chance = self._policy.ask(view.observation[None])[0]
        return DECLARE if torch.rand(()) < chance else PASS  # SB3 seeds torch's generator


def _is_recurrent(policy: Any) -> bool:
    return hasattr(policy, "lstm_actor")


def _normalizer_of(model: BaseAlgorithm, given: VecNormalize | None) -> VecNormalize | None:
    if (normalizer := given or model.get_vec_normalize_env()) is None:
        _check_inputs_were_raw(vars(model), "the model")
    return normalizer


def as_policy(model: BaseAlgorithm, normalizer: VecNormalize | None = None) -> PlainPolicy:
    """The model as a policy that follows its training, and plays as the model plays in an env.

    It samples as PPO, MaskablePPO and A2C do, and is greedy for DQN and QRDQN. Observations go
    through the `VecNormalize` of the model's env, or through `normalizer`.
    """
    if _is_recurrent(model.policy):
        raise SmackdownError(
            "a recurrent model's play depends on its memory, but a policy is a function of one "
            "observation: use as_actor(model), and grade it with smackdown_training.audit"
        )
    return _ModelPolicy(model.policy, _normalizer_of(model, normalizer))


def as_actor(model: BaseAlgorithm, normalizer: VecNormalize | None = None) -> Actor:
    """The model as an actor. A recurrent one keeps its memory until it is reset."""
    if _is_recurrent(model.policy):
        return _RecurrentActor(model.policy, _normalizer_of(model, normalizer))
    return _SamplingActor(as_policy(model, normalizer))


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


def load_model(path: Path) -> Policy | Actor:
    """A saved model, whatever its algorithm. This unpickles, so it can run code."""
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
    return (_RecurrentActor if _is_recurrent(policy) else _ModelPolicy)(policy, None)
