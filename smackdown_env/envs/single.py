"""The Gymnasium environment: one learner, `player_0`, against policies."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from smackdown_env.envs.plain import OnPlainEngine
from smackdown_env.envs.spaces import action_space, learners_box
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import PASS, Referee, as_action, mask_of
from smackdown_env.game.engine import Game
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.shuffles import chosen_deal
from smackdown_env.game.task import Named, Task
from smackdown_env.policies.seating import LEARNER, AnyAgent, SeatsAtOneTable, seat_of
from smackdown_env.render.renderer import RENDER_METADATA, Renderer


class SmackdownEnv(OnPlainEngine, gymnasium.Env[Observations, Any]):
    """`gymnasium.make("smackdown_env:Smackdown-v0")`.

    It takes the arguments of `smackdown_env.env`, and `opponent`: a policy, an actor, a `Pool`, or
    a list with one for each other player. The default is `eager`.
    """

    metadata = dict(RENDER_METADATA)

    def __init__(
        self,
        rules: Named = "classic",
        *,
        opponent: AnyAgent | Sequence[AnyAgent] | None = None,
        skip_forced: bool = False,
        strict: bool = False,
        render_mode: str | None = None,
        view: str = "player_0",
        show_hands: bool = False,
        series: int | None = None,
        **house_rules: Any,
    ) -> None:
        self._task, self.render_mode = Task.of(rules, house_rules, series), render_mode
        self.observation_space = learners_box(self._task, skip_forced)
        self.action_space = action_space()
        self.opponent = opponent
        self._show_hands = show_hands
        self._skip_forced = skip_forced
        self._referee = Referee(strict)
        self._renderer = Renderer(render_mode, view, self._task.num_players)
        self._paid = False

    @property
    def opponent(self) -> AnyAgent | Sequence[AnyAgent] | None:
        """Set it, and the new one plays from the next episode."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: AnyAgent | Sequence[AnyAgent] | None) -> None:
        self._seats = SeatsAtOneTable(self._task, opponent, self._task.num_players - 1)
        self._opponent = opponent

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        chosen = chosen_deal(self._task, options)
        super().reset(seed=seed)
        game = self._new_game(self.np_random, chosen)
        agents, self._members = self._seats.draw(game.rules, self.np_random)
        self._seated = [seat_of(agent, self.np_random) for agent in agents]
        self._deals_seen = 0
        self._paid = False
        self._play_until_learners_step(game)
        return self._seen_by(LEARNER), self._info(game)

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        game, move, mask = self._started(), as_action(action), self.action_masks()
        if self._paid:
            raise SmackdownError("the game is over: call reset()")
        info: dict[str, Any] = {}
        if not mask[move]:
            self._referee.object_to(move, mask, "the learner")
            info["illegal_action"] = True
        if not game.showdown:
            game.play(move)
            self._play_until_learners_step(game)
        showdown = game.showdown
        reward = showdown.payoffs[LEARNER] if showdown else 0.0
        if showdown and game.go_on():
            self._play_until_learners_step(game)
        elif showdown:
            self._paid = True
            info |= {"opponent": self._members[0]} if self._task.encoding.series else {}
            info["declarer"] = NOBODY if showdown.declarer is None else showdown.declarer
            info["winner"] = NOBODY if showdown.winner is None else showdown.winner
            info["combination"] = int(showdown.combination)
        return self._seen_by(LEARNER), reward, self._paid, False, info | self._info(game)

    def _info(self, game: Game) -> dict[str, Any]:
        info: dict[str, Any] = {"action_mask": self.action_masks(), **self._about_game}
        if self._show_hands and self._deals_seen < len(game.finished):
            info["shown"], self._deals_seen = game.shown_hands(self._deals_seen), len(game.finished)
        return info

    def action_masks(self) -> Masks:
        """The legal actions. If the game ended before the learner's first step, only PASS."""
        game = self._started()
        if game.showdown and not self._paid:
            return mask_of([PASS])
        return game.mask(LEARNER)

    def _play_until_learners_step(self, game: Game) -> None:
        game.play_until_asked([None, *self._seated], forced_too=not self._skip_forced)
        if self.render_mode == "human":
            self.render()
