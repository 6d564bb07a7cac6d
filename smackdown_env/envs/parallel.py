"""The game for libraries that take only PettingZoo's Parallel API."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from smackdown_env.envs.aec import Observation, SmackdownAECEnv, env
from smackdown_env.envs.plain import OnPlainEngine
from smackdown_env.errors import SmackdownError
from smackdown_env.game.task import Named

Observations = dict[str, Observation]
Infos = dict[str, dict[str, Any]]


class SmackdownParallelEnv(OnPlainEngine, ParallelEnv[str, Observation, Any]):
    """See `parallel_env`."""

    metadata = SmackdownAECEnv.metadata

    def __init__(self, turns: SmackdownAECEnv) -> None:
        self._turns, self._renderer = turns, turns._renderer
        self._task = turns._task
        self.render_mode = turns.render_mode
        self.possible_agents = turns.possible_agents
        self.observation_spaces = turns.observation_spaces
        self.action_spaces = turns.action_spaces
        self.state_space = turns.state_space
        self.agents = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self._turns.reset(seed, options)
        self.agents, self._game = self.possible_agents.copy(), self._turns._game
        return self._observe(), self._infos()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        turns = self._turns
        if not self.agents:
            raise SmackdownError("no game is in play: call reset()")
        mover = turns.agent_selection
        if mover not in actions:
            raise SmackdownError(f"{mover} is to act, but has no entry in the actions")
        turns.step(actions[mover])
        if turns.terminations[mover]:
            self.agents = []
        flags = dict(turns.terminations), dict(turns.truncations)
        return self._observe(), dict(turns.rewards), *flags, self._infos()

    def _observe(self) -> Observations:
        return {agent: self._turns.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> Infos:
        infos = {agent: dict(info) for agent, info in self._turns.infos.items()}
        self._turns.mark_hands_seen(*self._turns.agents)  # every agent gets every step
        return infos

    def state(self) -> NDArray[np.float32]:
        return self._turns.state()


def parallel_env(rules: Named = "classic", **options: Any) -> SmackdownParallelEnv:
    """The game as a PettingZoo Parallel environment. It takes the arguments of `env`.

    One agent moves in each step. The others have an all-zero mask, and their actions are ignored.
    """
    return SmackdownParallelEnv(env(rules, **options))
