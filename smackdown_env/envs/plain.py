"""What the environments on the plain engine share: drawing the game, and handing it out."""

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.engine import Game
from smackdown_env.game.lists import GameList
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules
from smackdown_env.game.series import new_episode
from smackdown_env.game.shuffles import ChosenDeal
from smackdown_env.game.state import State, View
from smackdown_env.game.task import Task
from smackdown_env.record import Record
from smackdown_env.render.renderer import Renderer


class OnPlainEngine:
    _game: Game | None = None
    _renderer: Renderer
    _task: Task
    _about_game: dict[str, int]
    """What every info of this episode says."""

    @property
    def rules(self) -> Rules | GameList:
        return self._task.rules

    def _new_game(self, rng: np.random.Generator, chosen: ChosenDeal | None) -> Game:
        # Of one game it draws nothing, so the seed deals the same cards as if it had not asked.
        number = chosen.game if chosen else int(rng.integers(len(self._task.games)))
        self._about_game = self._task.info(number)
        self._game = new_episode(self._task, rng, number, chosen)
        return self._game

    def _seen_by(self, player: int) -> Observations:
        game = self._game or self._started()
        return self._task.encoding.fill(game.rules, game.observe(player), game.memory_of(player))

    def current_state(self) -> State:
        """The deal in play, with every hand in it. Its players are numbered by place."""
        return self._started().state

    def current_view(self, player: int = 0) -> View:
        """What one player has seen of the deal in play, and of the episode's earlier deals."""
        game = self._started()
        return game.view(whole_number("player", player, 0, game.rules.num_players - 1))

    @property
    def dealer(self) -> int:
        """The player who dealt, and so has the last place."""
        return self._started().dealer

    def records(self) -> list[Record]:
        """The deals of this episode that have ended, void ones too."""
        return [Record(State(deal)) for _, deal in self._started().finished]

    def render(self) -> NDArray[np.uint8] | str | None:
        return self._renderer.render(self._started())

    def close(self) -> None:
        self._renderer.close()

    def _started(self) -> Game:
        if self._game is None:
            raise SmackdownError("call reset() first")
        return self._game
