"""The torch networks. Saved SB3 models name these classes, so they must stay importable."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from smackdown_agents.network import INPUTS
from smackdown_env.envs.spaces import training_of
from smackdown_env.game.actions import MASKS, MAY_DECLARE, MUST_PASS
from smackdown_env.game.any_game import ANY_GAME_LAYOUT
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.observation import COMBINATION_AT, Observations, start_of
from smackdown_env.game.task import Task
from smackdown_training.learners.models.module_policy import ModulePolicy
from smackdown_training.learners.models.torch_model import own_module

_RULED_OUT = -1e8


class HandFeatures(BaseFeaturesExtractor):
    """The portable policy's own features. They have no weights, so need no gradient."""

    def __init__(self, observation_space: spaces.Box) -> None:
        training = training_of(observation_space, standard=True)
        self._deck, self.inputs = (
            training.deck,
            "ladder" if training.encoding == ANY_GAME else "features",
        )
        width = INPUTS[self.inputs](self._deck, np.zeros((0, training.size), np.float32)).shape[1]
        super().__init__(observation_space, width)

    def forward(self, observations: Tensor) -> Tensor:
        inputs = INPUTS[self.inputs](self._deck, observations.cpu().numpy())
        return torch.from_numpy(inputs).to(observations.device)


class OwnFeatures(BaseFeaturesExtractor):
    """The user's `network`. At one game, it sees interchangeable ranks sorted."""

    def __init__(
        self, observation_space: spaces.Box, spec: str, width: int, hidden: Sequence[int] = ()
    ) -> None:
        super().__init__(observation_space, width)
        training = training_of(observation_space, standard=True)
        self._deck, self.inputs = (
            training.deck,
            "raw" if training.encoding == ANY_GAME else "sorted",
        )
        self.module = own_module(spec, training.size, width, hidden)

    def forward(self, observations: Tensor) -> Any:
        inputs = torch.from_numpy(INPUTS[self.inputs](self._deck, observations.cpu().numpy()))
        return self.module(inputs.to(observations.device))


def masks_from(space: Any, observations: Tensor) -> Tensor:
    """The masks of an env with `skip_forced`, for algorithms that are never handed any."""
    training = training_of(space, standard=True)
    deck, wager = training.deck or STANDARD_DECK, observations.new_tensor(bool(training.wager)) > 0
    if training.encoding == ANY_GAME:
        wager = observations[:, ANY_GAME_LAYOUT["wager"].start] > 0
    drawn = observations[:, start_of(deck, "drawn")] > 0
    choice = drawn & (wager | (observations[:, COMBINATION_AT] == 0))
    if wager.any():
        choice |= observations[:, start_of(deck, "answering")] > 0
    return observations.new_tensor(MASKS)[torch.where(choice, MAY_DECLARE, MUST_PASS)]


def _extractor_of(policy: Any) -> Any:
    return (policy.q_net if isinstance(policy, QPolicy) else policy).features_extractor


def _is_symmetric(policy: Any) -> bool:
    return bool(_extractor_of(policy).inputs != "raw")


class _QuickActorCritic:
    """SB3's two hot methods without its distribution objects, which cost more than the network."""

    symmetric = property(_is_symmetric)

    def _log_chances_and_values(self: Any, obs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        masks = (
            masks_from(self.observation_space, obs)
            if masks is None
            else torch.as_tensor(masks, device=obs.device)
        )
        actor, critic = self.mlp_extractor(self.features_extractor(obs))
        logits = self.action_net(actor) + _RULED_OUT * (masks.reshape(len(obs), -1) == 0)
        # With actions as rows, torch works along the batch, which is many times faster.
        return logits.T.contiguous().log_softmax(0), self.value_net(critic)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        if deterministic:
            actions = log_chances.argmax(0)
        else:
            totals = log_chances.exp().cumsum(0)
            actions = (totals[:-1] <= torch.rand_like(totals[0]) * totals[-1]).sum(0)
        return actions, values, log_chances.gather(0, actions[None])[0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._log_chances_and_values(obs, action_masks)
        entropy = -(log_chances.exp() * log_chances).sum(0)
        return values, log_chances.gather(0, actions[None])[0], entropy


class PPOPolicy(_QuickActorCritic, MaskableActorCriticPolicy):
    pass


class A2CPolicy(_QuickActorCritic, ActorCriticPolicy):
    def get_distribution(self, obs: Any) -> Any:
        return self.action_dist.proba_distribution(self._log_chances_and_values(obs, None)[0].T)


class MaskedQNetwork(QNetwork):
    def forward(self, obs: Any) -> Tensor:
        return super().forward(obs) + _RULED_OUT * (masks_from(self.observation_space, obs) == 0)


class QPolicy(DQNPolicy):
    symmetric = property(_is_symmetric)

    def make_q_net(self) -> QNetwork:
        return MaskedQNetwork(**self._update_features_extractor(self.net_args)).to(self.device)


class _Chooser(ModulePolicy):
    """Its module is a Q-network, or a list of an actor's three parts, and is run as SB3 runs it."""

    module: Any

    def outputs(self, observations: Observations) -> Any:
        seen = torch.tensor(observations, device=next(self.module.parameters()).device)
        if isinstance(self.module, QNetwork):
            return self.module(seen)
        extractor, hidden, head = self.module
        return head(hidden(extractor(seen))[0])

    def stack(self) -> Sequence[nn.Module]:
        if isinstance(self.module, QNetwork):
            extractor, layers = self.module.features_extractor, [self.module.q_net]
        else:
            extractor, hidden, head = self.module
            layers = [hidden.policy_net, head]
        return [extractor.module, *layers] if isinstance(extractor, OwnFeatures) else layers


def chooser_of(policy: Any, task: Task) -> ModulePolicy:
    """The part that chooses actions."""
    greedy, extractor = isinstance(policy, QPolicy), _extractor_of(policy)
    module = (
        policy.q_net
        if greedy
        else nn.ModuleList([extractor, policy.mlp_extractor, policy.action_net])
    )
    return _Chooser(task, module, range(3), greedy, extractor.inputs)
