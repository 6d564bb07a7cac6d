"""The PettingZoo AEC environment, in which the caller plays every seat."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from smackdown_env.actions import ACTIONS, Referee, as_action
from smackdown_env.deal import chosen_deal, seeded
from smackdown_env.envs.spaces import ActionSpace, unit_box
from smackdown_env.errors import SmackdownError
from smackdown_env.game import Game, Showdown
from smackdown_env.observation import OBSERVATION_SIZE
from smackdown_env.render.renderer import RENDER_METADATA, Renderer
from smackdown_env.rules import Rules, player_names, resolve_rules

Observation = dict[str, NDArray[Any]]


class SmackdownAECEnv(AECEnv[str, Observation, Any]):
    """See `env`. It checks its own input, so it needs none of PettingZoo's slow wrappers."""

    metadata = {"name": "smackdown_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(
        self, rules: Rules, skip_forced: bool, strict: bool, render_mode: str | None, view: str
    ) -> None:
        self.rules = rules
        self.render_mode = render_mode
        self.possible_agents = player_names(rules)
        self.agents = []
        self.observation_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Dict(
                observation=unit_box(), action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: ActionSpace() for agent in self.possible_agents}
        self.state_space = unit_box(rules.num_players * OBSERVATION_SIZE)
        self._player_of = {agent: player for player, agent in enumerate(self.possible_agents)}
        self._skip_forced = skip_forced
        self._referee = Referee(strict)
        self._renderer = Renderer(render_mode, view, rules)
        self._rng = seeded(None)
        self._game: Game | None = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        chosen = chosen_deal(self.rules.num_players, options)
        if seed is not None:
            self._rng = seeded(seed)
        game = self._game = Game(self.rules, self._rng, chosen)
        if self._skip_forced:
            game.skip_forced(stay_open=True)
        agents = self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: {} for agent in agents}
        self.agent_selection = agents[game.mover]
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        game = self._game or self._not_started()
        if game.showdown:
            self._retire(action)
            return
        agent, move = self.agent_selection, as_action(action)
        if not game.allows(move):
            self._referee.object_to(move, game.mask(game.mover), agent)
            self.infos[agent] = {"illegal_action": True}
        elif self.infos[agent]:
            self.infos[agent] = {}
        game.play(move)
        if self._skip_forced:
            game.skip_forced()
        self.agent_selection = self.possible_agents[game.mover]
        if game.showdown:
            self._finish(game.showdown)
        if self.render_mode == "human":
            self.render()

    def _finish(self, showdown: Showdown) -> None:
        agents = self.agents
        self.rewards = dict(zip(agents, showdown.payoffs, strict=True))
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, True)
        result = {
            "declarer": None if showdown.declarer is None else agents[showdown.declarer],
            "winner": None if showdown.winner is None else agents[showdown.winner],
            "combination": showdown.combination,
        }
        self.infos = {agent: info | result for agent, info in self.infos.items()}

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise SmackdownError("the game is over: call reset()")
        if action is not None:
            raise SmackdownError(f"the game is over, so {self.agent_selection} must step with None")
        agent = self.agent_selection
        self.agents.remove(agent)
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self._cumulative_rewards[agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:  # type: ignore[override]
        """As PettingZoo's, as a plain generator with less to do on each step."""
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> Observation:
        game, player = self._game or self._not_started(), self._player_of[agent]
        return {"observation": game.observe(player), "action_mask": game.mask(player)}

    def state(self) -> NDArray[np.float32]:
        """Every player's observation, end to end from `player_0` on."""
        game = self._game or self._not_started()
        return np.concatenate([game.observe(player) for player in self._player_of.values()])

    def render(self) -> NDArray[np.uint8] | str | None:
        return self._renderer.render(self._game or self._not_started())

    def close(self) -> None:
        self._renderer.close()

    def _not_started(self) -> Game:
        raise SmackdownError("call reset() first")


def env(
    rules: Rules | str = "classic",
    *,
    skip_forced: bool = False,
    strict: bool = False,
    render_mode: str | None = None,
    view: str = "spectator",
    **house_rules: Any,
) -> SmackdownAECEnv:
    """The game as a PettingZoo AEC environment.

    Args:
        rules: a `Rules` or a preset's name. Any field of `Rules` may follow as a keyword.
        skip_forced: make forced moves here, so that steps are real choices.
        strict: raise on a masked-out action, and leave the game as it was.
        render_mode: "ansi", "rgb_array" or "human".
        view: whose cards are drawn face up: "spectator" for all, or one agent's name.
    """
    rules = resolve_rules(rules, **house_rules)
    return SmackdownAECEnv(rules, skip_forced, strict, render_mode, view)
