"""The compiled engine as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from smackdown_env.batch.engine import Indices, Showdowns
from smackdown_env.batch.learner import LearnerTables
from smackdown_env.deal import seeded
from smackdown_env.envs.spaces import ActionSpace, unit_box
from smackdown_env.errors import SmackdownError
from smackdown_env.observation import Masks, Observations
from smackdown_env.opponents import LEARNER, Opponent
from smackdown_env.rules import Rules, resolve_rules

Flags = NDArray[np.bool_]
Info = dict[str, Any]


class _Infos(Sequence[Info]):
    """SB3's list of infos. Each is made when it is first read, so a step loops over no tables."""

    def __init__(self, count: int, make: Callable[[int], Info]) -> None:
        self._tables, self._make = range(count), make
        self._made: dict[int, Info] = {}

    def __len__(self) -> int:
        return len(self._tables)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[table] for table in self._tables[index]]
        table = self._tables[index]
        if table not in self._made:
            self._made[table] = self._make(table)
        return self._made[table]


class SmackdownVecEnv(VecEnv):
    """`num_envs` tables with one learner each. It takes the Gymnasium environment's arguments.

    As SB3 expects, a game that ends is replaced in the same step.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules | str = "classic",
        *,
        opponent: Opponent = None,
        skip_forced: bool = False,
        strict: bool = False,
        seed: int | None = None,
        **house_rules: Any,
    ) -> None:
        self.rules = resolve_rules(rules, **house_rules)
        self.render_mode = None
        self._tables = LearnerTables(self.rules, num_envs, opponent, skip_forced, strict)
        self._tables.rng = seeded(seed)
        self._lengths = np.zeros(num_envs, dtype=np.int64)
        super().__init__(num_envs, unit_box(), ActionSpace())

    def reset(self) -> Observations:
        if self._options.count(self._options[0]) < self.num_envs:
            raise SmackdownError("the tables share one dict of options, not one each")
        seed = self._seeds[0]
        self._tables.reset(self._tables.rng if seed is None else seeded(seed), self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._lengths[:] = 0
        return self._tables.observe()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, NDArray[np.float32], Flags, Any]:
        done, illegal = self._tables.play(self._actions)
        ended = np.flatnonzero(done)
        showdowns = self._tables.engine.showdowns(ended)
        rewards = np.zeros(self.num_envs, dtype=np.float32)
        rewards[ended] = showdowns.payoffs[:, LEARNER]
        infos = self._report(ended, showdowns, illegal)
        self._tables.deal(ended)
        return self._tables.observe(), rewards, done, infos

    def _report(self, ended: Indices, showdowns: Showdowns, illegal: Flags) -> Sequence[Info]:
        final, _ = self._tables.engine.observe(ended, np.full(len(ended), LEARNER))
        entry = np.full(self.num_envs, -1)
        entry[ended] = np.arange(len(ended))
        self._lengths += 1
        lengths, self._lengths[ended] = self._lengths[ended], 0

        def make(table: int) -> Info:
            info: Info = {"illegal_action": True} if illegal[table] else {}
            if (at := entry[table]) >= 0:
                info["terminal_observation"], info["TimeLimit.truncated"] = final[at], False
                info["episode"] = {
                    "r": float(showdowns.payoffs[at, LEARNER]),
                    "l": int(lengths[at]),
                }
                for key in ("declarer", "winner", "combination"):
                    info[key] = int(getattr(showdowns, key)[at])
            return info

        return _Infos(self.num_envs, make)

    def action_masks(self) -> Masks:
        return self._tables.masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the tables have no method {method_name!r}, only 'action_masks'")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the tables are not separate environments")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def close(self) -> None:
        """There is nothing to release."""
