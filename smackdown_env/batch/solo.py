"""Many tables at which one learner faces policies: the core of both vector environments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from smackdown_env.batch.engine import Engine, Flags, Indices
from smackdown_env.batch.snapshot import state_at
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import Action, Referee, as_actions
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import NOBODY, Rules
from smackdown_env.game.shuffles import chosen_deal
from smackdown_env.game.state import State
from smackdown_env.policies.policy import Policy
from smackdown_env.policies.seating import LEARNER, Opponent, Seating


class SoloTables:
    """A game that ends stays on its table until `deal` is called for it.

    So a game can end before the learner's first step. It then takes one step, a pass, to collect.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        opponent: Opponent,
        skip_forced: bool,
        strict: bool,
        show_hands: bool,
    ) -> None:
        players = rules.num_players
        self.seating = Seating(rules, opponent, players - 1)
        self.engine = Engine(rules, count, range(0 if skip_forced else 1, players), show_hands)
        self._opponent = opponent
        self._leaving: list[Policy] = []  # former opponents, who have games to finish
        self.seated = np.zeros((count, players), dtype=np.int64)
        self.seated[:, LEARNER] = NOBODY
        self.rng = np.random.default_rng()
        self._rows = self.engine.all_rows
        self._learners = np.full(count, LEARNER)
        self._referee = Referee(strict)
        self._masks: Masks | None = None

    @property
    def opponent(self) -> Opponent:
        """A new one plays from each table's next game."""
        return self._opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        rules, before = self.engine.rules, self.seating.policies + self._leaving
        self.seating, self._opponent = Seating(rules, opponent, rules.num_players - 1), opponent
        playing, seats = np.unique(self.seated[:, 1:], return_inverse=True)
        self._leaving = [before[at] for at in playing]
        self.seated[:, 1:] = len(self.seating.policies) + seats.reshape(len(self.seated), -1)

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        chosen = chosen_deal(self.engine.rules, options)
        self.rng = rng
        self.engine.start(rng, chosen)
        self._seat_opponents(self._rows)
        self._play_opponents(self._rows)

    def deal(self, rows: Indices) -> None:
        self.engine.deal(rows)
        self._seat_opponents(rows)
        self._play_opponents(rows)

    def play(self, actions: ArrayLike, idle: Flags | bool = False) -> tuple[Flags, Flags]:
        """Make the learner's moves and the replies. Returns (game is over, action was illegal).

        Actions at `idle` tables, whose finished games have been collected, are ignored.
        """
        masks = self.masks
        moves = as_actions(actions, len(masks))
        illegal = self._referee.review(moves, masks, idle)
        self.engine.play(self._rows, moves)
        self._play_opponents(self._rows)
        return self.engine.movers(self._rows) == NOBODY, illegal

    def observe(self, collected: Flags | None = None) -> Observations:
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
        if len(self.seating.policies) > 1:
            self.seated[rows, 1:] = self.seating.draw(len(rows), self.rng)
        elif self._leaving:
            self.seated[rows, 1:] = 0
        if self._leaving and self.seated.max() < len(self.seating.policies):
            self._leaving = []

    def _play_opponents(self, rows: Indices) -> None:
        self.engine.play_out(rows, self.seating.policies + self._leaving, self.seated, self.rng)


class WithSoloTables:
    """What both vector environments offer beyond their libraries' interfaces."""

    _tables: SoloTables

    @property
    def opponent(self) -> Opponent:
        """Set it, and the new one plays from each table's next episode."""
        return self._tables.opponent

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self._tables.opponent = opponent

    def action_masks(self) -> Masks:
        return self._tables.masks.copy()

    def current_state(self, table: int) -> State:
        """The deal at one table, with each hand's cards in order of rank."""
        self._tables.masks  # noqa: B018 (raises before the first reset)
        return state_at(self._tables.engine, table)
