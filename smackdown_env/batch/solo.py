"""Many tables at which one learner faces policies: the core of both vector environments."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.batch.engine import Engine, Flags, Indices, Showdowns
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import Action, Referee, as_actions
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.shuffles import chosen_deal
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import LEARNER, Opponent, Seating


class Played(NamedTuple):
    """After the learner's step and the replies, by table."""

    rewards: NDArray[np.float32]
    paid: Flags
    """A showdown paid. In an episode of many deals, each has one."""
    done: Flags
    """The episode ended."""
    illegal: Flags
    showdowns: Showdowns
    """A row for each table that is `done`."""


class SoloTables:
    """A game that ends stays on its table until `deal` is called for it.

    So a game can end before the learner's first step. It then takes one step, a pass, to collect.
    """

    def __init__(
        self,
        task: Task,
        count: int,
        opponent: Opponent,
        skip_forced: bool,
        strict: bool = False,
        show_hands: bool = False,
    ) -> None:
        players = task.num_players
        self.seating = Seating(task, opponent, players - 1)
        self.engine = Engine(task, count, range(0 if skip_forced else 1, players), show_hands)
        self._opponent = opponent
        self._leaving: list[PlainPolicy] = []  # former opponents, who have games to finish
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
        task, before = self.engine.task, self.seating.policies + self._leaving
        self.seating, self._opponent = Seating(task, opponent, task.num_players - 1), opponent
        playing, seats = np.unique(self.seated[:, 1:], return_inverse=True)
        self._leaving = [before[at] for at in playing]
        self.seated[:, 1:] = len(self.seating.policies) + seats.reshape(len(self.seated), -1)

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        chosen = chosen_deal(self.engine.task, options)
        self.rng = rng
        self.engine.start(rng, chosen)
        self._begin_episodes(self._rows)

    def deal(self, rows: Indices) -> None:
        """Start a new episode at each of `rows`."""
        self.engine.deal(rows)
        self._begin_episodes(rows)

    def _begin_episodes(self, rows: Indices) -> None:
        self._seat_opponents(rows)
        self._play_opponents(rows)

    def play(self, actions: ArrayLike, idle: Flags | None = None) -> Played:
        """Actions at `idle` tables, whose finished episodes have been collected, are ignored."""
        masks, engine = self.masks, self.engine
        moves = as_actions(actions, len(masks))
        idle = np.zeros(len(masks), bool) if idle is None else idle
        illegal = self._referee.review(moves, masks, idle)
        engine.play(self._rows, moves)
        self._play_opponents(self._rows)
        done = (engine.movers(self._rows) == NOBODY) & ~idle
        ended, rewards = np.flatnonzero(done), np.zeros(len(masks), dtype=np.float32)
        showdowns = engine.showdowns(ended)
        rewards[ended] = showdowns.payoffs[:, LEARNER]
        return Played(rewards, done, done, illegal, showdowns)

    def observations_at(self, rows: Indices) -> Observations:
        return self.engine.observe(rows, self._learners[: len(rows)])[0]

    def final_facts(self, played: Played) -> dict[str, Indices]:
        """What a final info says, with a row for each table that is `done`."""
        keys = "declarer", "winner", "combination"
        return {key: getattr(played.showdowns, key) for key in keys}

    def game_facts(self) -> dict[str, Indices]:
        """What every info says, by table."""
        return self.engine.task.info(self.engine.games())

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Views of all that it keeps beside the engine, for a checkpoint to read and to write."""
        return {"seated": self.seated[:, 1:]}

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
