"""An SB3 model as a `Learner`. It learns in one seat, from games that may outlast an update.

In self-play the weights circle round an equilibrium. With `averaging`, what is graded and saved is
their moving average, while the latest weights go on playing and learning.
"""

import copy
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import ConstantSchedule

from smackdown_env.batch.engine import Flags, Indices
from smackdown_env.batch.snapshot import restore_snapshot, take_snapshot
from smackdown_env.batch.solo import Played, SoloTables
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Seating
from smackdown_training.learners.interface import Learner, LearnerState, annealed, restore_arrays
from smackdown_training.learners.models.torch_model import (
    restore_torch,
    restore_weights,
    torch_state,
)
from smackdown_training.learners.sb3.algorithms import build_model
from smackdown_training.learners.sb3.policies import chooser_of
from smackdown_training.learners.sb3.settings import SB3Settings
from smackdown_training.learners.sb3.vec_env import Info, SmackdownVecEnv

_LOGGED = ("loss", "value_loss", "entropy_loss", "approx_kl", "explained_variance")
_REPLAY = ("observations", "next_observations", "actions", "rewards", "dones")


class TrainingEnv(SmackdownVecEnv):
    """Keeps totals in place of infos. No episode is ever truncated, so SB3 needs none.

    In a series, each deal counts as an episode, and only the memory carries over. A choice is then
    judged by its own deal's payoff, which spreads far less than the series' total.
    """

    def __init__(self, task: Task, count: int) -> None:
        super().__init__(count, task, skip_forced=True, strict=True)
        self.deals, self.winnings = 0, 0.0

    @property
    def tables(self) -> SoloTables:
        return self._tables

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        """All the masks as one item: SB3 stacks the items one by one, and then reshapes them."""
        return [super().env_method(method_name, *args, **kwargs)]

    def _report(self, played: Played) -> tuple[Flags, list[Info]]:
        self.deals += int(played.paid.sum())
        self.winnings += float(played.rewards.sum())
        return played.paid, [{}] * self.num_envs

    def _report_more(self, infos: Sequence[Info], restarted: Indices) -> None:
        """There is no reader for masks in infos."""


class SB3Learner(Learner):
    Settings = SB3Settings

    def __init__(self, settings: SB3Settings) -> None:
        super().__init__(settings)
        self.env = TrainingEnv(self._task, settings.tables)
        self.model = build_model(settings, self.env)
        self.average = _second_policy(self.model) if settings.averaging else None
        self._replay = getattr(self.model, "replay_buffer", None)
        self._schedules: dict[str, float] = {}

    def update(self, progress: float) -> int:
        settings, model = self.settings, self.model
        # They fall fast and level off: a mixed strategy needs many small steps to settle.
        powers = {"learning_rate": 2, "entropy": 3, "exploration": 1}
        self._schedules = now = {
            name: annealed(settings, name, progress, power)
            for name, power in powers.items()
            if name not in settings.unused()
        }
        model.lr_schedule = ConstantSchedule(now["learning_rate"])
        if "entropy" in now:
            model.ent_coef = now["entropy"]
        if "exploration" in now:
            model.exploration_rate = now["exploration"]
            model.exploration_schedule = ConstantSchedule(now["exploration"])
        # Games in play keep their positions in the pool, and so meet the updated self at once.
        seats = self.rules.num_players - 1
        latest = chooser_of(model.policy, self._task).unchecked()
        self.env.tables.seating = Seating(self._task, self.opponents(latest), seats)
        model.learn(settings.rollout, reset_num_timesteps=False, log_interval=None)
        if self.average:
            window = max(settings.rollout, settings.averaging * model.num_timesteps)
            _move(self.average, model.policy, settings.rollout / window)
        return int(settings.rollout)

    def policy(self) -> PlainPolicy:
        graded = self.average or self.model.policy
        return chooser_of(graded, self._task).frozen()

    def metrics(self) -> dict[str, float]:
        env, logged = self.env, self.model.logger.name_to_value
        row = {"reward": env.winnings / env.deals} if env.deals else {}
        env.deals, env.winnings = 0, 0.0
        losses = {name: logged[f"train/{name}"] for name in _LOGGED if f"train/{name}" in logged}
        return row | self._schedules | losses

    def files(self) -> dict[str, bytes]:
        saved, model = io.BytesIO(), copy.copy(self.model)
        if self.average:
            self.average.optimizer.load_state_dict(model.policy.optimizer.state_dict())
            model.policy = self.average
        model.save(saved, exclude=["_last_obs", "_last_original_obs", "_last_episode_starts"])
        return {"model.zip": saved.getvalue()}

    def _arrays(self) -> LearnerState:
        """Views of its state: read to save it, and written into to restore it."""
        replay = {f"replay.{name}": getattr(self._replay, name) for name in _REPLAY if self._replay}
        starts = self.model._last_episode_starts
        return self.env.tables.arrays() | {"episode_starts": starts} | replay

    def _counters(self) -> dict[str, tuple[Any, str]]:
        counters = {
            "steps": (self.model, "num_timesteps"),
            "updates": (self.model, "_n_updates"),
            "deals": (self.env, "deals"),
            "winnings": (self.env, "winnings"),
            "opponents_rng": (self.env.tables.rng.bit_generator, "state"),
        }
        if self._replay:
            counters["calls"] = self.model, "_n_calls"
            counters["replay_position"] = self._replay, "pos"
            counters["replay_full"] = self._replay, "full"
        return counters

    def state(self) -> LearnerState:
        return {
            "torch": torch_state(self.model.policy, self.model.policy.optimizer),
            **({"average": self.average.state_dict()} if self.average else {}),
            "games": dict(take_snapshot(self.env.tables.engine)),
            "arrays": self._arrays(),
            "counters": {name: getattr(*where) for name, where in self._counters().items()},
            "numpy_rng": list(np.random.get_state()),  # noqa: NPY002 (SB3 uses the global one)
        }

    def restore(self, state: LearnerState) -> None:
        model, tables = self.model, self.env.tables
        self.env.reset()
        model._last_episode_starts = np.zeros(self.env.num_envs, dtype=np.bool_)
        restore_snapshot(tables.engine, state["games"])
        restore_arrays(self._arrays(), state["arrays"])
        model._last_obs = tables.observe()
        for name, where in self._counters().items():
            setattr(*where, state["counters"][name])
        restore_torch(model.policy, model.policy.optimizer, state["torch"])
        if self.average:
            restore_weights(self.average, state.get("average", state["torch"]["weights"]))
        np.random.set_state(tuple(state["numpy_rng"]))  # noqa: NPY002


def _second_policy(model: Any) -> Any:
    """Built afresh, since in a copy a user's replaced `forward` would run the first's layers."""
    spaces = model.observation_space, model.action_space
    with torch.random.fork_rng(devices=[]):
        policy = model.policy_class(*spaces, model.lr_schedule, **model.policy_kwargs)
    policy.load_state_dict(model.policy.state_dict())
    return policy.to(model.device)


def _move(average: torch.nn.Module, latest: torch.nn.Module, share: float) -> None:
    """Buffers, such as a batch norm's statistics, are copied."""
    with torch.no_grad():
        for kept, new in zip(average.parameters(), latest.parameters(), strict=True):
            kept.lerp_(new, share)
        for kept_buffer, new_buffer in zip(average.buffers(), latest.buffers(), strict=True):
            kept_buffer.copy_(new_buffer)
