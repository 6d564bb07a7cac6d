"""Many tables at which one learner faces policies: the core of both vector environments."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.batch.engine import Engine, Flags, Indices, Showdowns
from smackdown_env.batch.snapshot import state_at
from smackdown_env.errors import SmackdownError
from smackdown_env.game.actions import Action, Referee, as_actions
from smackdown_env.game.lists import GameList, Games, resolve_games
from smackdown_env.game.observation import Masks, Observations, observation_size
from smackdown_env.game.rules import NOBODY, resolve_rules
from smackdown_env.game.series import Endings, Memory, checked_series
from smackdown_env.game.shuffles import chosen_deal
from smackdown_env.game.state import State
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import LEARNER, Opponent, Seating


class Played(NamedTuple):
    """After the learner's step and the replies, by table."""

    rewards: NDArray[np.float32]
    paid: Flags
    """A game ended, or in a series one of its deals."""
    done: Flags
    """The episode ended."""
    illegal: Flags
    showdowns: Showdowns
    """A row for each table that is `done`."""
    endings: Endings | None
    """In a series, a row for each table that was `paid`."""


class SoloTables:
    """A game that ends stays on its table until `deal` is called for it.

    So a game can end before the learner's first step. It then takes one step, a pass, to collect.
    """

    def __init__(
        self,
        rules: Games,
        count: int,
        opponent: Opponent,
        skip_forced: bool,
        strict: bool = False,
        show_hands: bool = False,
        series: int | None = None,
    ) -> None:
        players, self.series = rules.num_players, checked_series(rules, series)
        self.observation_size = observation_size(rules, series)
        rules = resolve_games(rules, on_tie="end") if series else rules  # void deals count
        self.seating = Seating(rules, opponent, players - 1)
        self.engine = Engine(rules, count, range(0 if skip_forced else 1, players), show_hands)
        self.memory = (
            Memory(resolve_rules(rules).deck, series, self.engine.count) if series else None
        )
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
        rules, before = self.engine.rules, self.seating.policies + self._leaving
        self.seating, self._opponent = Seating(rules, opponent, rules.num_players - 1), opponent
        playing, seats = np.unique(self.seated[:, 1:], return_inverse=True)
        self._leaving = [before[at] for at in playing]
        self.seated[:, 1:] = len(self.seating.policies) + seats.reshape(len(self.seated), -1)

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        chosen = chosen_deal(self.engine.rules, options)
        self.rng = rng
        self.engine.blocks["alternate"] = False  # the first dealer is chosen by lot
        self.engine.start(rng, chosen)
        self.engine.blocks["alternate"] = bool(self.series)
        self._begin_episodes(self._rows)

    def deal(self, rows: Indices) -> None:
        """Start a new episode at each of `rows`."""
        self.engine.deal(rows)
        self._begin_episodes(rows)

    def _begin_episodes(self, rows: Indices) -> None:
        if self.memory:
            self.memory.forget(rows)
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
        done = paid = (engine.movers(self._rows) == NOBODY) & ~idle
        ended, rewards = np.flatnonzero(paid), np.zeros(len(masks), dtype=np.float32)
        showdowns = engine.showdowns(ended)
        rewards[ended] = showdowns.payoffs[:, LEARNER]
        endings = engine.endings(ended, LEARNER) if self.memory else None
        if self.memory and endings:
            self.memory.record(ended, endings)
            done = paid & (self.memory.played == self.series)
            showdowns = Showdowns(*(column[done[ended]] for column in showdowns))
            engine.deal(going_on := ended[~done[ended]])
            self._play_opponents(going_on)
        return Played(rewards, paid, done, illegal, showdowns, endings)

    def observations_at(self, rows: Indices) -> Observations:
        return self._with_memory(self.engine.observe(rows, self._learners[: len(rows)])[0], rows)

    def _with_memory(self, observations: Observations, rows: Indices | slice) -> Observations:
        return np.hstack([observations, self.memory.entries[rows]]) if self.memory else observations

    def final_facts(self, played: Played) -> dict[str, Indices]:
        """What a final info says, with a row for each table that is `done`."""
        facts = {
            key: getattr(played.showdowns, key) for key in ("declarer", "winner", "combination")
        }
        return facts | ({"opponent": self.seated[played.done, 1]} if self.series else {})

    def game_facts(self) -> dict[str, Indices]:
        """What every info of a list says, by table."""
        return {"game": self.engine.games()} if isinstance(self.engine.rules, GameList) else {}

    def observe(self, collected: Flags | None = None) -> Observations:
        """The learner's observations. Also refreshes `masks`, which are zero where `collected`."""
        observations, masks = self.engine.observe(self._rows, self._learners)
        to_collect = self.engine.movers(self._rows) == NOBODY
        if collected is not None:
            to_collect &= ~collected
        masks[:, Action.PASS] |= to_collect
        self._masks = masks
        return self._with_memory(observations, slice(None))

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

    @property
    def series(self) -> int | None:
        return self._tables.series

    def action_masks(self) -> Masks:
        return self._tables.masks.copy()

    def current_state(self, table: int) -> State:
        """The deal at one table, with each hand's cards in order of rank."""
        self._tables.masks  # noqa: B018 (raises before the first reset)
        return state_at(self._tables.engine, table)
