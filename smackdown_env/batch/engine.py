"""The state of many games, and moves at any subset of them. Every batched face builds on it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch import any_game, kernel
from smackdown_env.batch.layout import (
    BLOCK,
    CROWD,
    LANES,
    pack_piles,
    rulebooks,
    rung_records,
    shape_tables,
    unpack_hands,
)
from smackdown_env.errors import whole_number
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.any_game import CHOOSE
from smackdown_env.game.cards import RANKS, count_ranks
from smackdown_env.game.encodings import ANY_GAME
from smackdown_env.game.observation import Masks, Observations
from smackdown_env.game.rules import NOBODY, Rules
from smackdown_env.game.shuffles import ChosenDeal
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy

MAX_TABLES = 1 << 22

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Showdowns(NamedTuple):
    declarer: Indices
    winner: Indices
    combination: Indices
    payoffs: NDArray[np.float32]


class Shown(NamedTuple):
    """A row for each deal that ended, in order."""

    tables: Indices
    hands: NDArray[np.int8]
    """Rank counts, as `[deal, player, rank]`. A hand that stayed hidden is all zeros."""

    def by_table(self) -> dict[int, NDArray[np.int8]]:
        order = self.tables.argsort(kind="stable")
        tables, starts = np.unique(self.tables[order], return_index=True)
        return dict(zip(tables.tolist(), np.split(self.hands[order], starts)[1:], strict=True))


class Engine:
    """`count` tables, which remember nothing. Forced moves are made for those in `skipping`.

    It trusts its callers: `rows` are table numbers, and players and actions are in range.
    """

    def __init__(
        self, task: Task, count: int, skipping: Iterable[int], show_hands: bool = False
    ) -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        self.task, self.players, self.count = task, task.num_players, count
        self.observation_size, self.show_hands = task.observation_size, bool(show_hands)
        self._shown: list[Shown] = []
        self.blocks: NDArray[Any] = np.zeros(-(-count // LANES), dtype=BLOCK)
        self.blocks["skips"][:, list(skipping)] = True
        self.blocks["stop_at_void"], self.blocks["crowd"] = self.show_hands, CROWD

    @cached_property
    def books(self) -> NDArray[Any]:
        return rulebooks(self.task.games)

    @cached_property
    def shapes(self) -> NDArray[Any]:
        return shape_tables(self.task.games)

    def __getstate__(self) -> dict[str, Any]:
        """A copy shares the rulebooks, which never change."""
        return {name: it for name, it in vars(self).items() if name not in ("books", "shapes")}

    def rules_at(self, table: int) -> Rules:
        return self.task.games[int(self.read("game", np.array([table]))[0])]

    def games(self, rows: Indices | None = None) -> Indices:
        """Where each table's game is in the list."""
        return self.read("game", rows).astype(np.int64)

    @property
    def all_rows(self) -> Indices:
        return np.arange(self.count)

    @property
    def first_movers(self) -> Indices:
        return self.read("first").astype(np.int64)

    def read(self, field: str, rows: Indices | None = None) -> NDArray[Any]:
        """A copy of one field of BLOCK, at `rows` or else at every table."""
        rows = self.all_rows if rows is None else rows
        values: NDArray[Any] = self._by_table(field)[np.divmod(rows, LANES)]
        return values

    def write(self, field: str, values: NDArray[Any]) -> None:
        self._by_table(field)[np.divmod(self.all_rows, LANES)] = values

    def _by_table(self, field: str) -> NDArray[Any]:
        values: NDArray[Any] = self.blocks[field]
        return np.moveaxis(values[:, : self.players] if field == "hands" else values, -1, 1)

    def start(
        self, rng: np.random.Generator, chosen: ChosenDeal | None = None, *, stay_open: bool = False
    ) -> None:
        """Seed every table and deal. A table's run of deals does not depend on the play."""
        self.write("random", rng.integers(1 << 64, size=self.count, dtype=np.uint64))
        if chosen is not None:
            self._choose(chosen)
        self._shown.clear()
        rows = self.all_rows
        kernel.deal(self.books, self.blocks, rows, chosen is not None, stay_open)
        self._note_endings(rows, stay_open)

    def _choose(self, chosen: ChosenDeal) -> None:
        blocks, dealer = self.blocks, chosen.dealer
        blocks["chosen_game"] = chosen.game
        blocks["chosen_first"] = NOBODY if dealer is None else (dealer + 1) % self.players
        blocks["chosen_cards"] = -1
        blocks["chosen_cards"][:, list(chosen.cards)] = list(chosen.cards.values())
        blocks["chosen_moves"] = len(chosen.actions)
        blocks["chosen_actions"][:, : len(chosen.actions)] = chosen.actions
        blocks["chosen_pile"] = pack_piles(count_ranks(chosen.other_cards()))

    def deal(self, rows: Indices, stay_open: bool = False) -> None:
        kernel.deal(self.books, self.blocks, rows, False, stay_open)
        self._note_endings(rows, stay_open)

    def play(self, rows: Indices, actions: Indices) -> None:
        playing = rows[self.movers(rows) != NOBODY] if self.show_hands else rows
        kernel.play(self.books, self.blocks, rows, actions)
        self._note_endings(playing, False)

    def _note_endings(self, rows: Indices, stay_open: bool) -> None:
        """With `show_hands`, the kernel stops at a void deal: note its hands, and deal again."""
        while self.show_hands and len(rows := rows[self.movers(rows) == NOBODY]):
            players = self.players
            places = (np.arange(players) - self.read("first", rows)[:, None]) % players
            showing = self.read("folded", rows)[:, None] >> places & 1 == 0
            showing &= showing.sum(axis=1, keepdims=True) > 1
            hands = np.take_along_axis(self.read("hands", rows), places, axis=1) * showing
            self._shown.append(Shown(rows, unpack_hands(hands)))
            void = self.showdowns(rows).winner == NOBODY
            rows = rows[void & self.books["redeal"][self.games(rows)]]
            kernel.redeal(self.books, self.blocks, rows, stay_open)

    def take_shown(self) -> Shown:
        """The deals that have ended since the last call, if the engine has `show_hands`."""
        none = np.empty(0, np.int64), np.empty((0, self.players, RANKS), np.int8)
        shown, self._shown = self._shown, []
        return Shown(*map(np.concatenate, zip(none, *shown, strict=True)))

    def play_out(
        self,
        rows: Indices,
        policies: Sequence[PlainPolicy],
        seating: Indices,
        rng: np.random.Generator,
    ) -> None:
        """Play at `rows` until the game ends, or the turn comes to a player with no policy.

        `seating[table, player]` is an index into `policies`, or NOBODY. Each pass of the loop is
        one choice at every table that has one to make.
        """
        rows = rows.copy()
        movers, whose = np.empty((2, len(rows)), dtype=np.int64)
        while count := kernel.keep_waiting(self.books, self.blocks, seating, rows, movers, whose):
            rows = rows[:count]
            for index, policy in enumerate(policies):
                its = np.flatnonzero(whose[:count] == index) if len(policies) > 1 else slice(count)
                if len(at := rows[its]):
                    self.play(at, policy.choose(self.observe(at, movers[its])[0], rng))

    def movers(self, rows: Indices) -> Indices:
        """Who is to act at each of `rows`: NOBODY where the game is over."""
        players = np.empty(len(rows), dtype=np.int64)
        kernel.movers(self.books, self.blocks, rows, players)
        return players

    def observe(self, rows: Indices, players: Indices) -> tuple[Observations, Masks]:
        observations = np.empty((len(rows), self.observation_size), dtype=np.float32)
        masks = np.empty((len(rows), ACTIONS), dtype=np.int8)
        games = np.empty(len(rows), dtype=np.int64)
        kernel.observe(
            self.books, self.shapes, self.blocks, rows, players, observations, masks, games
        )
        self.add_rules(games, observations)
        return observations, masks

    def state(self, rows: Indices) -> Observations:
        """At each of `rows`, every player's observation, end to end from player 0 on."""
        players = np.tile(np.arange(self.players), len(rows))
        observations = self.observe(rows.repeat(self.players), players)[0]
        return observations.reshape(len(rows), self.players * self.observation_size)

    def add_rules(self, games: Indices, observations: Observations) -> None:
        """The encoding's `fill`, compiled. `moves` has written only one game's own entries."""
        if self.task.encoding == ANY_GAME:
            any_game.add_rules(rung_records(self.task.games), CHOOSE, games, observations)

    def showdowns(self, rows: Indices) -> Showdowns:
        """How the finished games at `rows` ended."""
        facts = np.empty((3, len(rows)), dtype=np.int64)
        payoffs = np.empty((len(rows), self.players), dtype=np.float32)
        kernel.showdowns(self.books, self.shapes, self.blocks, rows, facts, payoffs)
        return Showdowns(facts[0], facts[1], facts[2], payoffs)
