"""The data that the kernel works on: a record for each block of tables, and one for each game."""

from functools import lru_cache
from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy.typing import ArrayLike, NDArray

from smackdown_env.game.arrays import arrays_of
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

RULEBOOK = np.dtype(
    [
        ("players", np.uint64),
        ("last_clock", np.int64),
        ("redeal", np.bool_),
        ("wager", np.float64),  # times the stake
        ("weakest", np.int64),  # the lowest strength that may declare
        ("hand_size", np.int64),
        ("full_pile", np.int64, 2),
        ("combinations", np.int64),
        ("needs", np.int64, 16),  # by strength, packed as a hand's counts are
        ("facts_at", np.int64),  # in an observation
        ("facts", np.float32, (MAX_PLAYERS, _CLOCKS, CLOCK_FACTS)),  # [observer's place, clock]
        # [winner, declarer, player], where NOBODY is the last row and column. Nobody folds.
        ("payoffs", np.float64, (MAX_PLAYERS + 1, MAX_PLAYERS + 1, MAX_PLAYERS)),
    ],
    align=True,
)


@lru_cache(maxsize=8)
def rulebooks(games: GameList) -> NDArray[Any]:
    """`RuleArrays` in the kernel's own forms, with a record for each game. Engines share them."""
    rules, players = arrays_of(games), games.num_players
    books = np.zeros(len(rules.turns), dtype=RULEBOOK)
    books["players"], books["last_clock"] = players, 2 * rules.turns - 1
    books["wager"], books["full_pile"] = rules.wager * rules.stake, pack_piles(rules.counts)
    for name in ("redeal", "weakest", "hand_size", "combinations"):
        books[name] = getattr(rules, name)
    books["needs"] = SUITS + 1  # which no hand has
    books["needs"][:, : rules.needs.shape[1]] = (rules.needs << _RANK_SHIFTS).sum(axis=2)
    books["facts_at"] = [start_of(it.deck, "place") for it in games]
    by_clock = rules.facts[:, :, :ANSWERING, :, :CLOCK_FACTS].reshape(
        len(books), -1, players, CLOCK_FACTS
    )
    books["facts"][:, :players, : by_clock.shape[1]] = by_clock.swapaxes(1, 2)
    seats = np.array([*range(players), NOBODY])
    books["payoffs"][:, seats[:, None], seats, :players] = rules.payoffs
    return books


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
