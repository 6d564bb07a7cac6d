"""The compiled engine as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from smackdown_env.batch.engine import Flags, Indices
from smackdown_env.batch.solo import Played
from smackdown_env.envs.many import OnSoloTables
from smackdown_env.envs.spaces import action_space, learners_box
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.observation import Observations
from smackdown_env.game.shuffles import seeded
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.seating import Opponent

Info = dict[str, Any]


class SmackdownVecEnv(OnSoloTables, VecEnv):
    """`num_envs` tables with one learner each. It takes the Gymnasium environment's arguments.

    As SB3 expects, a game that ends is replaced in the same step.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Named | Task = "classic",
        *,
        opponent: Opponent = None,
        skip_forced: bool = False,
        strict: bool = False,
        seed: int | None = None,
        render_mode: None = None,
        show_hands: bool = False,
        series: int | None = None,
        **house_rules: Any,
    ) -> None:
        if render_mode is not None:
            raise SmackdownError("SmackdownVecEnv does not render: use a single env")
        task, self.render_mode = Task.of(rules, house_rules, series), None
        self._set_tables(task, num_envs, opponent, skip_forced, strict, show_hands)
        self._lengths, self._returns = np.zeros(num_envs, np.int64), np.zeros(num_envs)
        super().__init__(num_envs, learners_box(task, skip_forced), action_space())
        self._first_seed = None if seed is None else whole_number("seed", seed, 0)
        self._started = False

    def reset(self) -> Observations:
        if self._options.count(self._options[0]) < self.num_envs:
            raise SmackdownError("the tables share one dict of options, not one each")
        seed, rng = self._seeds[0], self._tables.rng
        if seed is not None or not self._started:  # not sooner, or unseeded copies would agree
            rng, self._started = seeded(self._first_seed if seed is None else seed), True
        self._tables.reset(rng, self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._lengths[:] = self._returns[:] = 0
        observations = self._tables.observe()
        self._report_more(self.reset_infos, self._tables.engine.all_rows)
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, NDArray[np.float32], Flags, list[Info]]:
        played = self._tables.play(self._actions)
        ended, (done, infos) = np.flatnonzero(played.done), self._report(played)
        self._tables.deal(ended)
        observations = self._tables.observe()
        self._report_more(infos, ended)
        return observations, played.rewards, done, infos

    def _report(self, played: Played) -> tuple[Flags, list[Info]]:
        """Where SB3 is told that an episode ended, and the infos."""
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for table in np.flatnonzero(played.illegal):
            infos[table]["illegal_action"] = True
        for key, facts in self._tables.game_facts().items():  # of the episode that made the step
            for info, fact in zip(infos, facts.tolist(), strict=True):
                info[key] = fact
        self._lengths += 1
        self._returns += played.rewards
        ended = np.flatnonzero(played.done)
        totals = zip(self._returns[ended].tolist(), self._lengths[ended].tolist(), strict=True)
        columns: dict[str, Any] = {
            **{key: it.tolist() for key, it in self._tables.final_facts(played).items()},
            "terminal_observation": self._tables.observations_at(ended),
            "TimeLimit.truncated": [False] * len(ended),
            "episode": [{"r": paid, "l": length} for paid, length in totals],
        }
        for row, at in enumerate(ended.tolist()):
            infos[at] |= {key: column[row] for key, column in columns.items()}
        self._lengths[ended] = self._returns[ended] = 0
        return played.done, infos

    def _report_more(self, infos: Sequence[Info], restarted: Indices) -> None:
        """Add what is known only once the new games are dealt."""
        facts = self._tables.game_facts()
        for table, mask in zip(restarted.tolist(), self._tables.masks[restarted], strict=True):
            self.reset_infos[table] = {"action_mask": mask} | {
                key: int(it[table]) for key, it in facts.items()
            }
        if self._tables.engine.show_hands:
            for table, hands in self._tables.engine.take_shown().by_table().items():
                infos[table]["shown"] = hands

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
        if attr_name != "opponent" or len(set(self._get_indices(indices))) < self.num_envs:
            raise AttributeError(
                f"cannot set {attr_name!r}: the tables are not separate environments, "
                "and only their 'opponent' can be set, for all of them at once"
            )
        self.opponent = value

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def close(self) -> None:
        """There is nothing to release."""
