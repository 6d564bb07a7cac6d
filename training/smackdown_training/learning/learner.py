"""One model, its tables and its opponents, advanced one update at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from stable_baselines3.common.utils import ConstantSchedule
from threadpoolctl import threadpool_limits

from smackdown_agents.network import Network
from smackdown_env.batch.engine import Indices, Showdowns
from smackdown_env.batch.learner import LearnerTables
from smackdown_env.errors import SmackdownError
from smackdown_env.opponents import LEARNER, Lineup
from smackdown_env.policy import Policy
from smackdown_env.rules import per_deal
from smackdown_training.learning.algorithms import build_model
from smackdown_training.learning.policies import portable
from smackdown_training.learning.rivals import Rivals
from smackdown_training.learning.vec_env import Flags, Info, SmackdownVecEnv
from smackdown_training.settings import Settings


class TrainingEnv(SmackdownVecEnv):
    """Keeps totals in place of infos. No episode is ever truncated, so SB3 needs none."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.tables, per_deal(settings.game), skip_forced=True, strict=True)
        self.deals, self.winnings = 0, 0.0

    @property
    def tables(self) -> LearnerTables:
        return self._tables

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        """All the masks as one item: SB3 stacks the items one by one, and then reshapes them."""
        return [super().env_method(method_name, *args, **kwargs)]

    def _report(self, ended: Indices, showdowns: Showdowns, illegal: Flags) -> Sequence[Info]:
        self.deals += len(ended)
        self.winnings += float(showdowns.payoffs[:, LEARNER].sum())
        return [{}] * self.num_envs


@contextmanager
def learning_threads(threads: int) -> Iterator[None]:
    """Give torch `threads` and NumPy one, since two spinning pools slow each other down."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)


class Learner:
    """`fixed` holds the policy of each opponent in the settings other than `self` and `past`."""

    def __init__(self, settings: Settings, fixed: Mapping[str, Policy]) -> None:
        self.settings = settings
        self.env = TrainingEnv(settings)
        self.model = build_model(settings, self.env)
        self.rivals = Rivals(settings, fixed)
        self.schedules: dict[str, float] = {}

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    @property
    def finished(self) -> bool:
        return self.steps >= self.settings.steps

    def policy(self) -> Network:
        return portable(self.model.policy)

    def update(self) -> None:
        """Play one rollout and learn from it."""
        self._anneal()
        pool = self.rivals.pool(self.policy(), self.steps)
        self.env.tables.lineup = Lineup(pool, self.settings.num_players)
        self.model.learn(self.settings.rollout, reset_num_timesteps=False, log_interval=None)
        if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            raise SmackdownError("the network's weights are no longer finite: lower learning_rate")

    def _anneal(self) -> None:
        """Both fall fast and level off: a mixed strategy needs many small steps to settle."""
        settings, model = self.settings, self.model
        progress = self.steps / settings.steps

        def annealed(name: str, power: int) -> float:
            start, end = getattr(settings, name), getattr(settings, f"final_{name}")
            self.schedules[name] = end + (start - end) * (1 - progress) ** power
            return self.schedules[name]

        model.lr_schedule = ConstantSchedule(annealed("learning_rate", 2))
        if settings.algorithm == "dqn":
            model.exploration_rate = annealed("exploration", 1)
            model.exploration_schedule = ConstantSchedule(model.exploration_rate)
        else:
            model.ent_coef = annealed("entropy", 3)
