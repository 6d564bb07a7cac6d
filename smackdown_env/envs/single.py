"""The Gymnasium environment: one learner, `player_0`, against policies."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from smackdown_env.actions import MASKS, MAY_DECLARE, MUST_PASS, Action, Referee, as_action
from smackdown_env.deal import chosen_deal
from smackdown_env.envs.spaces import ActionSpace, unit_box
from smackdown_env.errors import SmackdownError
from smackdown_env.game import Game
from smackdown_env.observation import Masks, Observations
from smackdown_env.opponents import LEARNER, Lineup, Opponent
from smackdown_env.policy import choose
from smackdown_env.render.renderer import RENDER_METADATA, Renderer
from smackdown_env.rules import NOBODY, Rules, resolve_rules


class SmackdownEnv(gymnasium.Env[Observations, Any]):
    """`gymnasium.make("smackdown_env:Smackdown-v0")`.

    It takes the arguments of `smackdown_env.env`, and `opponent`: a policy, a list with one for
    each other player, or a `Pool`. The default is `eager`.
    """

    metadata = dict(RENDER_METADATA)

    def __init__(
        self,
        rules: Rules | str = "classic",
        *,
        opponent: Opponent = None,
        skip_forced: bool = False,
        strict: bool = False,
        render_mode: str | None = None,
        view: str = "player_0",
        **house_rules: Any,
    ) -> None:
        self.rules = resolve_rules(rules, **house_rules)
        self.render_mode = render_mode
        self.observation_space = unit_box()
        self.action_space = ActionSpace()
        self._lineup = Lineup(opponent, self.rules.num_players)
        self._skip_forced = skip_forced
        self._referee = Referee(strict)
        self._renderer = Renderer(render_mode, view, self.rules)
        self._game: Game | None = None
        self._paid = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        chosen = chosen_deal(self.rules.num_players, options)
        super().reset(seed=seed)
        game = self._game = Game(self.rules, self.np_random, chosen)
        self._seated = self._lineup.draw(1, self.np_random)[0]
        self._paid = False
        self._play_until_learners_step(game)
        return game.observe(LEARNER), {"action_mask": self.action_masks()}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        game, move, mask = self._current_game(), as_action(action), self.action_masks()
        if self._paid:
            raise SmackdownError("the game is over: call reset()")
        info: dict[str, Any] = {}
        if not mask[move]:
            self._referee.object_to(move, mask, "the learner")
            info["illegal_action"] = True
        if not game.showdown:
            game.play(move)
            self._play_until_learners_step(game)
        reward = 0.0
        if showdown := game.showdown:
            self._paid = True
            reward = showdown.payoffs[LEARNER]
            info["declarer"] = NOBODY if showdown.declarer is None else showdown.declarer
            info["winner"] = NOBODY if showdown.winner is None else showdown.winner
            info["combination"] = int(showdown.combination)
        info["action_mask"] = self.action_masks()
        return game.observe(LEARNER), reward, self._paid, False, info

    def action_masks(self) -> Masks:
        """The legal actions. If the game ended before the learner's first step, only PASS."""
        game = self._current_game()
        if game.showdown and not self._paid:
            return np.array(MASKS[MUST_PASS])
        return game.mask(LEARNER)

    def _play_until_learners_step(self, game: Game) -> None:
        while not game.showdown:
            mover = game.mover
            has_choice = game.situation(mover) == MAY_DECLARE
            if mover == LEARNER and (has_choice or not self._skip_forced):
                break
            game.play(self._opponents_choice(game) if has_choice else Action.PASS)
        if self.render_mode == "human":
            self.render()

    def _opponents_choice(self, game: Game) -> Action:
        policy = self._lineup.policies[self._seated[game.mover - 1]]
        return as_action(choose(policy, *game.question(), self.np_random)[0])

    def render(self) -> NDArray[np.uint8] | str | None:
        return self._renderer.render(self._current_game())

    def close(self) -> None:
        self._renderer.close()

    def _current_game(self) -> Game:
        if self._game is None:
            raise SmackdownError("call reset() first")
        return self._game
