"""The data that the kernel works on: a record for each block of tables, game and shape."""

from functools import lru_cache
from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy.typing import ArrayLike, NDArray

from smackdown_env.compiled.vectors import aligned_zeros
from smackdown_env.game.any_game import LADDER, ladders_of
from smackdown_env.game.arrays import arrays_of, column, facts_by_shape, payoffs_by_shape
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.lists import GameList
from smackdown_env.game.observation import ANSWERING, start_of
from smackdown_env.game.rules import MAX_PLAYERS, NOBODY

PLAYING, DECLARED, RAN_OUT = range(3)

_MOST_CARDS = RANKS * SUITS
_CLOCKS = 2 * _MOST_CARDS

# Tables come in blocks, field by field, so that the processor can step several in one
# instruction.
LANES = 256
BLOCK = np.dtype(
    [
        ("random", np.uint64, LANES),  # a stream for each table, so threads cannot change a game
        ("shuffle", np.uint64, LANES),  # the current deal's stream, seeded from the table's
        ("pile", np.int64, (2, LANES)),  # the undealt cards: see `pack_piles`
        ("hands", np.int64, (MAX_PLAYERS, LANES)),  # by place
        ("clock", np.uint8, LANES),  # moves made in this deal: twice the turn, plus 1 once drawn
        ("place", np.uint8, LANES),  # the mover's
        ("may_declare", np.uint8, LANES),  # whether the mover has a choice to make
        ("first", np.uint8, LANES),  # the player in place 0
        ("stacked", np.uint8, LANES),  # whether this is the chosen deal
        ("status", np.uint8, LANES),  # PLAYING, or how the game ended
        ("wagered", np.uint8, LANES),  # 0, or 1 more than the place that has made a wager
        ("folded", np.uint16, LANES),  # a bit for each place
        ("game", np.uint32, LANES),  # which rulebook the table plays by
        # The rest is how the engine is set, and is the same in every block.
        ("skips", np.uint8, MAX_PLAYERS),  # by player: are forced moves made for them?
        ("stop_at_void", np.bool_),  # leave the redeal to the caller, who wants to see the hands
        ("alternate", np.bool_),  # the two players change places after each deal
        ("crowd", np.float64),
        ("chosen_game", np.int64),
        ("chosen_first", np.int64),  # or NOBODY
        ("chosen_cards", np.int8, _MOST_CARDS),  # as in `Shuffle.cards`; -1 if left to chance
        ("chosen_moves", np.int64),  # how many have been made already
        ("chosen_actions", np.int8, _CLOCKS + MAX_PLAYERS),
        ("chosen_pile", np.int64, 2),  # the cards that were not chosen
        ("unused", np.uint8, 16),  # so that every block starts as far into a cache line
    ],
    align=True,
)

# A hand is one word: four bits for the count of each rank, and its strength in the top byte.
RANK_BITS, STRENGTH_SHIFT = 4, 56
_RANK_SHIFTS = RANK_BITS * np.arange(RANKS)

# A pass over a whole block is quicker than one table at a time once this share of its tables need
# it. That depends on the width of the processor's vectors. The games are the same either way.
_FEATURES = get_host_cpu_features().split(",")
CROWD = 1 / 8 if "+avx512dq" in _FEATURES else 1 / 2 if "+avx2" in _FEATURES else 1

CLOCK_FACTS = 6  # the entries from `place` to `drawn`, which the clock and the place decide

# A long list does not fit in the processor's cache, so a game's records are small, are whole cache
# lines long, and end with what is seldom read. Kernels ask for them a few tables ahead.
AHEAD = 8
RULEBOOK = np.dtype(
    [
        ("players", np.uint64),
        ("last_clock", np.int64),
        ("wager", np.float64),  # times the stake
        ("weakest", np.int64),  # the lowest strength that may declare
        ("hand_size", np.int64),
        ("full_pile", np.int64, 2),
        ("combinations", np.int64),
        ("facts_at", np.int64),  # in an observation
        ("shape", np.uint64),
        ("redeal", np.bool_),
        ("unused", np.uint8, 47),
        ("needs", np.int64, 16),  # by strength, packed as a hand's counts are
    ],
    align=True,
)

# What the observation for any game needs. `Ladders` says what these are.
_NUMBERS = "suits", "cards", "hand_size", "turns", "combinations", "per_card", "players"
RUNGS = np.dtype(
    [
        ("stakes", np.float32, 4),
        ("counts", np.uint8, (1 + LADDER) * RANKS),
        *((name, np.int8) for name in _NUMBERS),
        ("slots", np.int8),  # the most that any rung of the list uses
        ("wants", np.int8, (RANKS, LADDER, 2)),  # [slot, rung]: a rank, and the need of it
        ("unused", np.uint8, 10),
    ],
    align=True,
)

# The large tables, which the games of one shape share.
SHAPE = np.dtype(
    [
        ("facts", np.float32, (MAX_PLAYERS, _CLOCKS, CLOCK_FACTS)),  # [observer's place, clock]
        # [winner, declarer, player], where NOBODY is the last row and column. Nobody folds.
        ("payoffs", np.float64, (MAX_PLAYERS + 1, MAX_PLAYERS + 1, MAX_PLAYERS)),
    ],
    align=True,
)


@lru_cache(maxsize=8)
def rulebooks(games: GameList) -> NDArray[Any]:
    """`RuleArrays` in the kernel's own forms, with a record for each game. Engines share them."""
    rules = arrays_of(games)
    books = aligned_zeros((len(games),), RULEBOOK)
    books["players"], books["last_clock"] = games.num_players, 2 * rules.turns - 1
    books["wager"], books["full_pile"] = rules.wager * rules.stake, pack_piles(rules.counts)
    for name in ("redeal", "weakest", "hand_size", "combinations", "shape"):
        books[name] = getattr(rules, name)
    books["needs"] = SUITS + 1  # which no hand has
    books["needs"][:, : rules.needs.shape[1]] = np.einsum("gsr,r", rules.needs, 1 << _RANK_SHIFTS)
    books["facts_at"] = column(games, lambda it: start_of(it.deck, "place"))
    return books


@lru_cache(maxsize=8)
def shape_tables(games: GameList) -> NDArray[Any]:
    players, shapes = games.num_players, np.zeros(len(games.shapes), dtype=SHAPE)
    facts = facts_by_shape(games)[:, :, :ANSWERING, :, :CLOCK_FACTS]
    by_clock = facts.reshape(len(shapes), -1, players, CLOCK_FACTS)
    shapes["facts"][:, :players, : by_clock.shape[1]] = by_clock.swapaxes(1, 2)
    seats = np.array([*range(players), NOBODY])
    shapes["payoffs"][:, seats[:, None], seats, :players] = payoffs_by_shape(games)
    return shapes


@lru_cache(maxsize=8)
def rung_records(games: GameList) -> NDArray[Any]:
    ladders, records = ladders_of(games), aligned_zeros((len(games),), RUNGS)
    for name in ("stakes", "counts", *_NUMBERS):
        records[name] = getattr(ladders, name)
    records["slots"] = slots = ladders.needs.shape[2]
    records["wants"][:, :slots] = np.stack([ladders.ranks, ladders.needs], axis=3).swapaxes(1, 2)
    return records


def unpack_hands(hands: NDArray[np.int64]) -> NDArray[np.int8]:
    """Rank counts, along a new last axis."""
    return np.asarray(hands[..., None] >> _RANK_SHIFTS & 15, dtype=np.int8)


def pack_hands(counts: NDArray[np.int64], strength: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.asarray((counts << _RANK_SHIFTS).sum(axis=-1) | strength << STRENGTH_SHIFT)


def pack_piles(counts: ArrayLike) -> NDArray[np.int64]:
    """Undealt cards have no order until they are drawn, so a pile is only running totals.

    It is two words, of a byte for each even rank and for each odd one. A byte counts the cards of
    its rank and below, so the top bytes count them all.
    """
    totals = np.asarray(counts) @ (np.arange(RANKS)[:, None] <= np.arange(16))
    return np.asarray(256 ** np.arange(8) @ totals.reshape(*totals.shape[:-1], 8, 2))
