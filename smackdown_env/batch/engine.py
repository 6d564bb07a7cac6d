"""The state of many games, and moves at any subset of them. Every batched face builds on it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.actions import ACTIONS
from smackdown_env.batch import kernel
from smackdown_env.batch.records import BLOCK, LANES, rulebook, write_chosen_deal
from smackdown_env.deal import ChosenDeal
from smackdown_env.errors import whole_number
from smackdown_env.observation import OBSERVATION_SIZE, Masks, Observations
from smackdown_env.policy import Policy, choose
from smackdown_env.rules import Rules

MAX_TABLES = 1 << 22

Indices = NDArray[np.int64]


class Showdowns(NamedTuple):
    declarer: Indices
    winner: Indices
    combination: Indices
    payoffs: NDArray[np.float32]


class Engine:
    """`count` tables. Forced moves are made for the players in `skipping`.

    It trusts its callers: `rows` are table numbers, and players and actions are in range.
    """

    def __init__(self, rules: Rules, count: int, skipping: Iterable[int]) -> None:
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        self.rules = rules
        self.book = rulebook(rules, skipping)
        self.blocks: NDArray[Any] = np.zeros(-(-count // LANES), dtype=BLOCK)
        self.hands = np.zeros((count, rules.num_players), dtype=np.int64)

    @property
    def all_rows(self) -> Indices:
        return np.arange(len(self.hands))

    @property
    def first_movers(self) -> Indices:
        return self.read("first").astype(np.int64)

    def read(self, field: str) -> NDArray[Any]:
        """A copy of one field of BLOCK, with a row for each table."""
        values: NDArray[Any] = self.blocks[field][np.divmod(self.all_rows, LANES)]
        return values

    def write(self, field: str, values: NDArray[Any]) -> None:
        self.blocks[field][np.divmod(self.all_rows, LANES)] = values

    def start(
        self, rng: np.random.Generator, chosen: ChosenDeal | None = None, *, stay_open: bool = False
    ) -> None:
        """Seed every table and deal. A table's run of deals does not depend on the play."""
        self.write("random", rng.integers(1 << 64, size=len(self.hands), dtype=np.uint64))
        if chosen is not None:
            write_chosen_deal(self.book, chosen)
        kernel.deal(
            self.book, self.blocks, self.hands, self.all_rows, chosen is not None, stay_open
        )

    def deal(self, rows: Indices) -> None:
        kernel.deal(self.book, self.blocks, self.hands, rows, False, False)

    def play(self, rows: Indices, actions: Indices) -> None:
        kernel.play(self.book, self.blocks, self.hands, rows, actions)

    def play_out(
        self,
        rows: Indices,
        policies: Sequence[Policy],
        seating: Indices,
        rng: np.random.Generator,
    ) -> None:
        """Play at `rows` until the game ends, or the turn comes to a player with no policy.

        `seating[table, player]` is an index into `policies`, or NOBODY. Each pass of the loop is
        one choice at every table that has one to make.
        """
        rows = rows.copy()
        movers, whose = np.empty((2, len(rows)), dtype=np.int64)
        while count := kernel.keep_waiting(self.book, self.blocks, seating, rows, movers, whose):
            rows = rows[:count]
            for index, policy in enumerate(policies):
                its = np.flatnonzero(whose[:count] == index) if len(policies) > 1 else slice(count)
                if len(at := rows[its]):
                    self.play(at, choose(policy, *self.observe(at, movers[its]), rng))

    def movers(self, rows: Indices) -> Indices:
        """Who is to act at each of `rows`: NOBODY where the game is over."""
        players = np.empty(len(rows), dtype=np.int64)
        kernel.movers(self.book, self.blocks, rows, players)
        return players

    def observe(self, rows: Indices, players: Indices) -> tuple[Observations, Masks]:
        observations = np.empty((len(rows), OBSERVATION_SIZE), dtype=np.float32)
        masks = np.empty((len(rows), ACTIONS), dtype=np.int8)
        kernel.observe(self.book, self.blocks, self.hands, rows, players, observations, masks)
        return observations, masks

    def showdowns(self, rows: Indices) -> Showdowns:
        """How the finished games at `rows` ended."""
        facts = np.empty((3, len(rows)), dtype=np.int64)
        payoffs = np.empty((len(rows), self.rules.num_players), dtype=np.float32)
        kernel.showdowns(self.book, self.blocks, self.hands, rows, facts, payoffs)
        return Showdowns(facts[0], facts[1], facts[2], payoffs)
