"""Any Stable-Baselines3 model as a policy or an actor. This module needs the `train` extra."""

import copy
import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from smackdown_env.envs.spaces import Training, training_of
from smackdown_env.errors import SmackdownError, one_line
from smackdown_env.game.actions import ACTIONS, DECLARE, MASKS, MAY_DECLARE, Action
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deal import Deal
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Observations, own_size
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.state import View, view_of
from smackdown_env.game.task import Named, Task, observation_size
from smackdown_env.policies.actor import Actor, Sampler
from smackdown_env.policies.border import call_users
from smackdown_env.policies.policy import PlainPolicy, UnfitError
from smackdown_env.policies.seating import PolicyActor

Normalizer = VecNormalize | Literal[False] | None


def _training_of(policy: Any, told: Named | None = None) -> Training:
    """What the marks on its space say, unless the user has `told` us which rules it is for."""
    training = training_of(policy.observation_space, standard=_is_ours(policy))
    if getattr(policy.action_space, "n", None) != ACTIONS:
        raise SmackdownError(f"the model acts in {policy.action_space}, not in Discrete({ACTIONS})")
    if told is None:
        return training
    _check_size(training, task := Task.of(told))
    return training._replace(deck=it.deck, wager=bool(it.wager)) if (it := task.game) else training


def _is_ours(policy: Any) -> bool:
    return type(policy).__module__.startswith("smackdown_")


def _check_size(training: Training, task: Task) -> None:
    if training.size != (size := observation_size(task.rules, training.encoding.series)):
        raise UnfitError(
            f"the model sees {training.size} numbers, so it cannot play {task}, which has {size}"
        )


def _check_deck(training: Training, rules: Rules) -> None:
    if training.deck not in (None, rules.deck):
        made = (
            "the standard deck" if training.deck == STANDARD_DECK else f"the deck {training.deck}"
        )
        raise SmackdownError(
            f"the model was made for {made}, so it cannot play {describe_game(rules)}. If it has "
            "learnt that game too, say so: sb3:PATH,rules=NAME, or in Python as_policy(model, "
            "rules=...)"
        )


class _ModelPolicy(PlainPolicy):
    name, pure = "the model", False

    def __init__(self, policy: Any, normalizer: Normalizer, rules: Named | None) -> None:
        self._policy, self._normalizer = policy, normalizer
        self._training = _training_of(policy, rules)
        self.encoding = self._training.encoding
        # Our own networks sort the interchangeable ranks of the deck that they were made for.
        own_deck = self._training.deck == _training_of(policy).deck
        self.symmetric = getattr(policy, "symmetric", False) and own_deck and not normalizer

    def at(self, rules: Rules) -> PlainPolicy:
        if self.encoding != ANY_GAME:
            _check_deck(self._training, rules)
            self.check_wager(bool(self.own_game(rules).wager), rules)
            _check_size(self._training, Task.of(rules))
        return super().at(rules)

    def own_game(self, rules: Rules) -> Rules:
        """With no mark, it has the entry `answering` if its size leaves room for that."""
        plain = resolve_rules(rules, wager=0)
        knows_wagers = self._training.wager
        if knows_wagers is None:
            knows_wagers = self._training.size > self.encoding.size(plain)
        _check_deck(self._training, rules)
        return resolve_rules(rules, wager=rules.wager or 1) if knows_wagers else plain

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
            return offered.distribution.logits.cpu().double().softmax(1)[:, DECLARE].numpy()
        finally:
            policy.set_training_mode(training)

    def __deepcopy__(self, memo: object) -> Self:
        """It stands for the live model, which Gymnasium could not copy into an env's spec."""
        return self


class _RecurrentActor(Sampler):
    """Its memory is fed every step that its training env would have given it, forced ones too."""

    def __init__(
        self, policy: Any, normalizer: Normalizer, skip_forced: bool | None, rules: Named | None
    ) -> None:
        super().__init__()
        self._policy, self._normalizer = policy, normalizer
        self._training = _training_of(policy, rules)
        self._skip_forced = self._training.skip_forced if skip_forced is None else skip_forced
        if self._skip_forced is None:
            raise SmackdownError(
                "the model does not say whether its env had skip_forced, which changes what it "
                "remembers: in Python, use as_actor(model, skip_forced=True), or False"
            )
        self._lock = threading.Lock()  # SB3's policy keeps its latest answer, and copies share it
        self.reset()

    @property
    def identity(self) -> dict[str, Any]:
        weights = torch.nn.utils.parameters_to_vector(self._policy.parameters()).numpy(force=True)
        return {"weights": hashlib.sha256(weights.tobytes()).hexdigest()[:16]}

    def reset(self) -> None:
        self._memory: Any = None
        self._deal, self._moves_fed = 0, 0  # how far through the episode it has been fed

    def act(self, view: View) -> Action:
        if self._training.encoding != ANY_GAME:
            _check_deck(self._training, view.rules)
            _check_size(self._training, Task.of(view.rules))
        else:
            ANY_GAME.check(view.rules)
        deals = (*view.past, view)
        if view.memory and not self._training.encoding.series and self._deal < len(view.past):
            self.reset()  # each deal of a series is an episode of its own to it
            self._deal = len(view.past)
        for number in range(self._deal, len(deals)):
            fed = self._moves_fed if number == self._deal else 0
            for observation in self._forced_steps(deals[number], fed):
                self._step(view.rules, observation)
        self._deal, self._moves_fed = len(view.past), len(view.moves)
        return self.toss(self._step(view.rules, view.observation))

    def _forced_steps(self, view: View, fed: int) -> Iterator[Observations]:
        """Those of this deal from the move `fed` on. In a series, a deal in which it had no step at
        all was collected with one."""
        deal, steps = Deal(view.rules), 0
        for at, move in enumerate(view.sample(np.random.default_rng(0)).history):
            legal = deal.legal_actions() if deal.mover == view.place else []
            forced_step = len(legal) == 1 and not self._skip_forced
            steps += forced_step or len(legal) > 1
            if forced_step and at >= fed:
                yield view_of(deal, view.place, memory=view.memory).observation
            deal.play(move)
        if view.memory and view.payoff is not None and not steps:
            yield view.observation

    def _step(self, rules: Rules, observation: Observations) -> float:
        """Its chance of declaring. For a model of series, a single deal is a first one."""
        encoding, (own, memory) = self._training.encoding, np.split(observation, [own_size(rules)])
        seen: Any = encoding.fill(rules, own[None], memory if len(memory) else None)
        seen = self._normalizer.normalize_obs(seen) if self._normalizer else seen
        policy = self._policy
        with self._lock, torch.no_grad():
            policy.set_training_mode(False)
            blank = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
            inputs = torch.tensor(seen, device=policy.device)
            offered, self._memory = policy.get_distribution(
                inputs, self._memory or (blank, blank), inputs.new_zeros(1)
            )
            return float(offered.distribution.probs[0, DECLARE])

    def __deepcopy__(self, memo: object) -> Self:
        """Copies share the model, but not its memory."""
        return copy.copy(self)


def _is_recurrent(policy: Any) -> bool:
    return hasattr(policy, "lstm_actor")


def _normalizer_of(model: BaseAlgorithm, given: Normalizer) -> Normalizer:
    if given is None and (given := model.get_vec_normalize_env()) is None:
        _check_inputs_were_raw(vars(model), "the model")
    return given


def as_policy(
    model: BaseAlgorithm, normalizer: Normalizer = None, *, rules: Named | None = None
) -> PlainPolicy:
    """The model as a policy that follows its training, and plays as the model plays in an env.

    It samples as PPO, MaskablePPO and A2C do, and is greedy for DQN and QRDQN. Observations go
    through the `VecNormalize` of the model's env, or through `normalizer`. False says that the
    model was trained on them as they are. It plays the deck of its first env, unless `rules` say
    which game it is for. A model that learnt from a list of games plays any.
    """
    if _is_recurrent(model.policy):
        raise SmackdownError(
            "a recurrent model's play depends on its memory, but a policy is a function of one "
            "observation: use as_actor(model), and grade it with smackdown_training.audit"
        )
    return _ModelPolicy(model.policy, _normalizer_of(model, normalizer), rules)


def as_actor(
    model: BaseAlgorithm,
    normalizer: Normalizer = None,
    *,
    skip_forced: bool | None = None,
    rules: Named | None = None,
) -> Actor:
    """The model as an actor. A recurrent one keeps its memory until it is reset. If it was not
    trained straight on one of our Gymnasium or SB3 envs, say whether its env had `skip_forced`."""
    if _is_recurrent(model.policy):
        return _RecurrentActor(model.policy, _normalizer_of(model, normalizer), skip_forced, rules)
    return PolicyActor(as_policy(model, normalizer, rules=rules))


def _check_inputs_were_raw(attributes: dict[str, Any], what: str) -> None:
    """A model keeps the last observation that it was given, until it is loaded with a new env.
    Under VecNormalize, or off-policy, it keeps an original too, which alone proves nothing."""
    last, box = attributes.get("_last_obs"), attributes["observation_space"]
    if last is None and attributes.get("_last_original_obs") is not None:
        raise SmackdownError(
            f"{what} no longer says whether its observations were rescaled: use "
            "as_policy(model, normalizer=False) if not, or else give its VecNormalize"
        )
    raw: Any = np.all(box.low == 0) and np.all(box.high == 1)
    if isinstance(last, np.ndarray):
        counts = SUITS * last[..., :RANKS]
        raw = raw and last.min() >= 0 and last.max() <= 1 and np.allclose(counts, counts.round())
    if not raw:
        raise SmackdownError(
            f"{what} was trained on rescaled observations, and their statistics are missing: in "
            "Python, use as_policy(model, VecNormalize.load(path, env)), and `save` the result"
        )


def load_model(path: Path, rules: str | None) -> PlainPolicy | Actor:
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
    _training_of(policy)
    _check_inputs_were_raw(data, str(path))
    if _is_recurrent(policy):
        return _RecurrentActor(policy, False, None, rules)
    return _ModelPolicy(policy, False, rules)
