"""Many tables at which one learner faces policies: the core of both vector environments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.actions import Action, Referee, as_actions
from smackdown_env.batch.engine import Engine, Indices
from smackdown_env.deal import chosen_deal
from smackdown_env.errors import SmackdownError
from smackdown_env.observation import Masks, Observations
from smackdown_env.opponents import LEARNER, Lineup, Opponent
from smackdown_env.rules import NOBODY, Rules


class LearnerTables:
    """A game that ends stays on its table until `deal` is called for it.

    So a game can end before the learner's first step. It then takes one step, a pass, to collect.
    """

    def __init__(
        self, rules: Rules, count: int, opponent: Opponent, skip_forced: bool, strict: bool
    ) -> None:
        players = rules.num_players
        self.lineup = Lineup(opponent, players)
        self.engine = Engine(rules, count, skipping=range(0 if skip_forced else 1, players))
        self.seated = np.zeros((count, players), dtype=np.int64)
        self.seated[:, LEARNER] = NOBODY
        self.rng = np.random.default_rng()
        self._rows = self.engine.all_rows
        self._learners = np.full(count, LEARNER)
        self._referee = Referee(strict)
        self._masks: Masks | None = None

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        chosen = chosen_deal(self.engine.rules.num_players, options)
        self.rng = rng
        self.engine.start(rng, chosen)
        self._seat_opponents(self._rows)
        self._play_opponents(self._rows)

    def deal(self, rows: Indices) -> None:
        self.engine.deal(rows)
        self._seat_opponents(rows)
        self._play_opponents(rows)

    def play(
        self, actions: ArrayLike, idle: NDArray[np.bool_] | bool = False
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Make the learner's moves and the replies. Returns (game is over, action was illegal).

        Actions at `idle` tables, whose finished games have been collected, are ignored.
        """
        masks = self.masks
        moves = as_actions(actions, len(masks))
        illegal = self._referee.review(moves, masks, idle)
        self.engine.play(self._rows, moves)
        self._play_opponents(self._rows)
        return self.engine.movers(self._rows) == NOBODY, illegal

    def observe(self, collected: NDArray[np.bool_] | None = None) -> Observations:
        """The learner's observations. Also refreshes `masks`, which are zero where `collected`."""
        observations, masks = self.engine.observe(self._rows, self._learners)
        to_collect = self.engine.movers(self._rows) == NOBODY
        if collected is not None:
            to_collect &= ~collected
        masks[:, Action.PASS] |= to_collect
        self._masks = masks
        return observations

    @property
    def masks(self) -> Masks:
        if self._masks is None:
            raise SmackdownError("call reset() first")
        return self._masks

    def _seat_opponents(self, rows: Indices) -> None:
        if len(self.lineup.policies) > 1:
            self.seated[rows, 1:] = self.lineup.draw(len(rows), self.rng)

    def _play_opponents(self, rows: Indices) -> None:
        self.engine.play_out(rows, self.lineup.policies, self.seated, self.rng)
