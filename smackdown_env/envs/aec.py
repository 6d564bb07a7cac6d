"""The PettingZoo AEC environment, in which the caller plays every seat."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from smackdown_env.envs.plain import OnPlainEngine
from smackdown_env.envs.spaces import action_space, unit_box
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import ACTIONS, PASS, Referee, as_action
from smackdown_env.game.deal import Showdown
from smackdown_env.game.engine import Game
from smackdown_env.game.naming import player_names
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.shuffles import chosen_deal, seeded
from smackdown_env.game.task import Named, Task
from smackdown_env.render.renderer import RENDER_METADATA, Renderer

Observation = dict[str, NDArray[Any]]


class SmackdownAECEnv(OnPlainEngine, AECEnv[str, Observation, Any]):
    """See `env`. It checks its own input, so it needs none of PettingZoo's slow wrappers."""

    metadata = {"name": "smackdown_v0", "is_parallelizable": False, **RENDER_METADATA}

    def __init__(
        self,
        task: Task,
        skip_forced: bool,
        strict: bool,
        render_mode: str | None,
        view: str,
        show_hands: bool,
    ) -> None:
        self._task, size = task, task.observation_size
        self.render_mode = render_mode
        self.possible_agents = player_names(task.num_players)
        self.agents = []
        self.observation_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Dict(
                observation=unit_box(size), action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in self.possible_agents
        }
        self.action_spaces = {agent: action_space() for agent in self.possible_agents}
        self.state_space = unit_box(task.num_players * size)
        self._player_of = {agent: player for player, agent in enumerate(self.possible_agents)}
        self._skip_forced = skip_forced
        self._referee = Referee(strict)
        self._renderer = Renderer(render_mode, view, task.num_players)
        self._show_hands = show_hands
        self._rng: np.random.Generator | None = None  # made now, copies would deal the same cards

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        chosen = chosen_deal(self._task, options)
        if seed is not None or self._rng is None:
            self._rng = seeded(seed)
        game = self._new_game(self._rng, chosen)
        if self._skip_forced:
            game.skip_forced(stay_open=True)
        agents = self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {agent: self._about_game.copy() for agent in agents}
        self.agent_selection = agents[game.mover]
        if self._show_hands:
            self._deals_seen = dict.fromkeys(agents, 0)
            self._tell_hands(game)
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        game = self._game or self._started()
        if game.showdown:
            self._retire(action)
            return
        agent, move = self.agent_selection, as_action(action)
        if move not in game.legal:
            self._referee.object_to(move, game.mask(game.mover), agent)
            self.infos[agent] = self._about_game | {"illegal_action": True}
        elif self.infos[agent]:
            self.infos[agent] = self._about_game.copy()
        if self._show_hands:
            self.mark_hands_seen(agent)
        game.play(move)
        if self._skip_forced:
            game.skip_forced()
        if self._task.encoding.series:
            self._pay_and_go_on(game, agent)
        elif game.showdown:
            self.rewards = dict(zip(self.agents, game.showdown.payoffs, strict=True))
            self._cumulative_rewards = self.rewards.copy()
        self.agent_selection = self.possible_agents[game.mover]
        if game.showdown:
            self._finish(game.showdown)
        if self._show_hands:
            self._tell_hands(game)
        if self.render_mode == "human":
            self.render()

    def mark_hands_seen(self, *agents: str) -> None:
        if self._show_hands:
            for agent in agents:
                self._deals_seen[agent] = len(self._started().finished)
                self.infos[agent] = {k: v for k, v in self.infos[agent].items() if k != "shown"}

    def _tell_hands(self, game: Game) -> None:
        for agent, seen in self._deals_seen.items():
            if seen < len(game.finished):
                self.infos[agent] = self.infos[agent] | {"shown": game.shown_hands(seen)}

    def _pay_and_go_on(self, game: Game, mover: str) -> None:
        """In a series, each deal pays in the step that ends it."""
        paid = game.showdown.payoffs if game.showdown else [0.0, 0.0]
        self.rewards = dict(zip(self.agents, paid, strict=True))
        self._cumulative_rewards[mover] = 0.0
        self._accumulate_rewards()
        if game.showdown and game.go_on() and self._skip_forced:
            game.skip_forced(stay_open=True)

    def _finish(self, showdown: Showdown) -> None:
        agents = self.agents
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
        game, player = self._game or self._started(), self._player_of[agent]
        return {"observation": self._seen_by(player), "action_mask": game.mask(player)}

    def state(self) -> NDArray[np.float32]:
        """Every player's observation, end to end from `player_0` on."""
        return np.concatenate([self._seen_by(player) for player in self._player_of.values()])


class PaddedAECEnv(SmackdownAECEnv):
    """See `env`'s option `padded`."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._pad_infos()

    def step(self, action: Any) -> None:
        super().step(action)
        self._pad_infos()

    def _pad_infos(self) -> None:
        showdown = self._started().showdown
        declarer, winner, combination = showdown[:3] if showdown else (None, None, 0)
        for agent, info in self.infos.items():
            self.infos[agent] = self._about_game | {
                "declarer": NOBODY if declarer is None else declarer,
                "winner": NOBODY if winner is None else winner,
                "combination": int(combination),
                "illegal_action": info.get("illegal_action", False),
            }

    def _retire(self, action: Any) -> None:
        super()._retire(None)  # its mask offered a pass

    def observe(self, agent: str) -> Observation:
        seen = super().observe(agent)
        seen["action_mask"][PASS] |= not seen["action_mask"].any()
        return seen


def env(
    rules: Named = "classic",
    *,
    skip_forced: bool = False,
    strict: bool = False,
    render_mode: str | None = None,
    view: str = "spectator",
    show_hands: bool = False,
    padded: bool = False,
    series: int | None = None,
    **house_rules: Any,
) -> SmackdownAECEnv:
    """The game as a PettingZoo AEC environment.

    Args:
        rules: a `Rules`, a preset's name, or a list of games such as "train", from which each
            episode draws its own. Any field of `Rules` may follow as a keyword.
        skip_forced: make forced moves here, so that steps are real choices.
        strict: raise on a masked-out action, and leave the game as it was.
        render_mode: "ansi", "rgb_array" or "human".
        view: whose cards are drawn face up: "spectator" for all, or one agent's name.
        show_hands: put the hands shown since an agent's last step in its `info["shown"]`.
        padded: for libraries that stack what they get. Every info has the same keys, and only
            numbers. An agent that is not to act has a mask that allows `PASS`, which is ignored.
        series: at two players, an episode is this many deals, and observations recall them.
    """
    task = Task.of(rules, house_rules, series)
    if padded and show_hands:
        raise SmackdownError("shown hands vary in number, so they cannot go in padded infos")
    kind = PaddedAECEnv if padded else SmackdownAECEnv
    return kind(task, skip_forced, strict, render_mode, view, show_hands)
