"""Magnetic mirror descent (Sokota and others, 2023), with one gradient step on each batch of deals.

It is policy gradient with an entropy bonus, and a KL penalty towards a magnet: a copy of the policy
that is renewed now and then, as in NashPG (arXiv 2510.18183). With `magnet_step` below 1 it trails
the policy as a moving average instead. The paper's own deep MMD has a uniform magnet, which is
`magnet=0` here. Its KL to the latest policy has no gradient on a first step, so the learning rate
stands for it. `examples/mmd.py` is the whole algorithm in plain torch, with its loss written as a
loss: read that first. Here, `policy_gradient/` has its gradient by hand.

The weights circle round an equilibrium, so what is saved is their moving average.
"""

from typing import Annotated, cast

from smackdown_env.compiled.jit import CORES
from smackdown_env.game.arrays import arrays_of
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import Learner, LearnerState, annealed
from smackdown_training.learners.models.choice import new_model
from smackdown_training.learners.models.dense import DenseLayers
from smackdown_training.learners.models.model import Model
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.learners.policy_gradient.critic import Critic
from smackdown_training.learners.policy_gradient.loss import policy_gradient, warm_up
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients
from smackdown_training.learners.policy_gradient.self_play import ThreadedSelfPlay
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.settings.base import ModelSettings
from smackdown_training.settings.fields import (
    SELF,
    Batch,
    Count,
    Layers,
    Optional,
    Rate,
    Share,
    Steps,
    Weight,
)

_DEALS_AT_ONCE = 1 << 16  # in threaded self-play: a tenth of a second or so


class MMDSettings(ModelSettings):
    steps: Steps = 140_000_000
    tables: Batch = 1024
    learning_rate: Rate = 0.005
    final_learning_rate: Share = 0.002
    entropy: Weight = 0.06
    final_entropy: Weight = 0.003
    magnet: Weight = 0.12
    magnet_every: Count = 200
    magnet_step: Rate = 1.0
    gae_lambda: Share = 0.8
    value_weight: Weight = 0.5
    critic: Annotated[Layers | None, Optional] = None
    averaging: Share = 0.2

    wager_defaults = {"mmd": {"magnet": 0.6, "magnet_every": 4, "magnet_step": 0.2}}
    list_defaults = {
        "mmd": {
            "steps": 24_000_000,
            "reports": 3,
            "checkpoint_every": 8_000_000,
            "hidden": [64, 64],
            "learning_rate": 0.003,
            "final_learning_rate": 0.0006,
            "entropy": 0.068,
            "final_entropy": 0.025,
            "magnet": 0.1,
            "value_weight": 0.1,
            "averaging": 0.3,
        }
    }


class MMD(Learner):
    Settings = MMDSettings

    def __init__(self, settings: MMDSettings) -> None:
        super().__init__(settings)
        self.model, self.magnet, self.average = (new_model(settings, self.rng) for _ in range(3))
        self.magnet.move_to(self.model)
        self.average.move_to(self.model)
        self.critic = Critic(self._task, settings.critic, self.rng) if settings.critic else None
        self.steps = 0
        self._latest: dict[str, float] = {}
        self._self_play: ThreadedSelfPlay | None = None
        # The coefficients scale with what is at stake, which in a list is taken as its mean.
        self._at_risk = 1 + float(arrays_of(self._task.games).wager.mean())
        plain_self_play = list(settings.opponents) == [SELF] and not self.critic
        if isinstance(self.model, Perceptron) and plain_self_play:
            models = self.model, cast(Perceptron, self.magnet)
            self._self_play = ThreadedSelfPlay(
                self.rules, *models, settings.tables, settings.threads or CORES
            )
        else:
            self._collector = Collector(self.rules, settings.tables, states=bool(self.critic))
            warm_up(self.model, self._collector)

    def update(self, progress: float) -> int:
        settings, at_risk = self.settings, self._at_risk
        learning_rate = annealed(settings, "learning_rate", progress, 1)
        entropy = annealed(settings, "entropy", progress, 3)
        penalties = entropy * at_risk, settings.magnet * at_risk
        coefs = Coefficients(*penalties, settings.value_weight, settings.gae_lambda)
        if self._self_play:  # `_step`, compiled, and repeated for a small part of the run
            updates = max(1, min(_DEALS_AT_ONCE, settings.steps // 500) // settings.tables)
            seeds = self.rng.integers(1 << 63, size=(updates, self._self_play.shards))
            steps = self._self_play.run(
                seeds, coefs, learning_rate, settings.magnet_every, settings.magnet_step
            )
        else:
            steps = self._step(coefs, learning_rate)
        self.steps += steps
        self.average.move_to(self.model, steps / max(1, steps, settings.averaging * self.steps))
        self._latest = {"learning_rate": learning_rate, "entropy": entropy}
        return steps

    def _step(self, coefs: Coefficients, learning_rate: float) -> int:
        policy = self.model.player()
        choices = self._collector.play(policy, self.rng, self.opponents(policy)).made_by(policy)
        critic = self.critic
        assessed = critic.assess(choices, coefs.gae_lambda, learning_rate) if critic else None
        gradient = policy_gradient(self.model, choices, coefs, self.magnet, assessed)
        self.model.step(gradient, len(choices), learning_rate)
        if self.model.steps % self.settings.magnet_every == 0:
            self.magnet.move_to(self.model, self.settings.magnet_step)
        return len(choices)

    def policy(self) -> PlainPolicy:
        return self.average.policy()

    def metrics(self) -> dict[str, float]:
        return self._latest

    def state(self) -> LearnerState:
        return {name: it.state() for name, it in self._networks().items()} | {"steps": self.steps}

    def restore(self, state: LearnerState) -> None:
        for name, network in self._networks().items():
            network.restore(state[name])
        self.steps = state["steps"]

    def _networks(self) -> dict[str, Model | DenseLayers]:
        models = {"model": self.model, "magnet": self.magnet, "average": self.average}
        return {**models, "critic": self.critic.layers} if self.critic else {**models}
