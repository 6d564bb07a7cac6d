"""The native Gymnasium vector environment, on the compiled engine."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from smackdown_env.batch.engine import Flags
from smackdown_env.envs.many import OnSoloTables
from smackdown_env.envs.spaces import action_space, unit_box
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.observation import Observations
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.seating import Opponent

Info = dict[str, Any]


class SmackdownVectorEnv(OnSoloTables, VectorEnv[Observations, Any, NDArray[Any]]):
    """`gymnasium.make_vec("smackdown_env:Smackdown-v0", num_envs=...)`.

    It takes the single environment's arguments, but does not render. `autoreset_mode` is
    Gymnasium's NEXT_STEP or SAME_STEP.
    """

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: Named = "classic",
        *,
        opponent: Opponent = None,
        skip_forced: bool = False,
        strict: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: None = None,
        show_hands: bool = False,
        series: int | None = None,
        **house_rules: Any,
    ) -> None:
        if render_mode is not None:
            raise SmackdownError("the native vector env does not render: use a single env")
        if getattr(autoreset_mode, "value", autoreset_mode) not in ("NextStep", "SameStep"):
            raise SmackdownError(
                f"autoreset_mode must be 'NextStep' or 'SameStep', not {shown(autoreset_mode)}"
            )
        task = Task.of(rules, house_rules, series)
        self._set_tables(task, num_envs, opponent, skip_forced, strict, show_hands)
        self.metadata = {**self.metadata, "autoreset_mode": AutoresetMode(autoreset_mode)}
        self.num_envs = num_envs
        self.single_observation_space = unit_box(task.observation_size)
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._collected = np.zeros(num_envs, dtype=np.bool_)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        if options and "reset_mask" in options:
            raise SmackdownError("reset_mask is not supported: slots reset themselves as they end")
        super().reset(seed=seed)
        self._tables.reset(self.np_random, options)
        self._collected[:] = False
        return self._observe({})

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float32], Flags, Flags, Info]:
        tables, idle = self._tables, self._collected
        played, info = tables.play(actions, idle), Info()
        ended, illegal = played.done, played.illegal
        if ended.any():
            for key, facts in tables.final_facts(played).items():
                info[key], info[f"_{key}"] = np.zeros(self.num_envs, dtype=np.int64), ended.copy()
                info[key][ended] = facts
        if illegal.any():
            info |= {"illegal_action": illegal, "_illegal_action": illegal.copy()}
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            tables.deal(np.flatnonzero(idle))
            self._collected = ended.copy()
        elif ended.any():
            for key, facts in tables.game_facts().items():
                info[key], info[f"_{key}"] = facts * ended, ended.copy()
            info = {
                "final_obs": tables.observe(),
                "_final_obs": ended.copy(),
                "final_info": info,
                "_final_info": ended.copy(),
            } | {key: value for key, value in info.items() if key.endswith("illegal_action")}
            tables.deal(np.flatnonzero(ended))
        observations, info = self._observe(info)
        return observations, played.rewards, ended, np.zeros_like(ended), info

    def _observe(self, info: Info) -> tuple[Observations, Info]:
        observations = self._tables.observe(self._collected)
        if self._tables.engine.show_hands and (
            shown := self._tables.engine.take_shown().by_table()
        ):
            info["shown"] = np.full(self.num_envs, None)
            info["_shown"] = np.zeros(self.num_envs, bool)
            for table, hands in shown.items():
                info["shown"][table], info["_shown"][table] = hands, True
        for key, facts in (
            {"action_mask": self.action_masks()} | self._tables.game_facts()
        ).items():
            info[key], info[f"_{key}"] = facts, np.ones(self.num_envs, dtype=np.bool_)
        return observations, info
