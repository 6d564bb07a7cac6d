"""The data that the kernel works on: a record for each block of tables, and one for the rules."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy.typing import ArrayLike, NDArray

from smackdown_env.errors import relies_on
from smackdown_env.game.cards import DECK_SIZE, RANKS, SUITS
from smackdown_env.game.combinations import NEEDS, STRENGTHS, strengths
from smackdown_env.game.observation import ANSWERING, FACTS_AT, OBSERVATION_SIZE, public_facts
from smackdown_env.game.rules import MAX_PLAYERS, MAX_STOCK, NOBODY, Rules, payoffs

PLAYING, DECLARED, RAN_OUT = range(3)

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
    ],
    align=True,
)

# A hand is one word: four bits for the count of each rank, and its strength in the top byte.
RANK_BITS, STRENGTH_SHIFT = 4, 56
_RANK_SHIFTS = RANK_BITS * np.arange(RANKS)

# Combinations ask one question of each rank: are there enough cards of it? Adding TOP_UP to a hand
# sets the top bit of each count where the answer is yes.
_ENOUGH = NEEDS.max(axis=0)
TOP_UP = int((8 - _ENOUGH) @ (1 << _RANK_SHIFTS))
TOP_BITS = int((8 << _RANK_SHIFTS).sum())
_EVERY_ANSWER = np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1

# Multiplying a hand's 13 top bits by GATHER folds them into one short key, with no two landing
# on the same bit.
GATHER = 1 | 1 << 15 | 1 << 30 | 1 << 45
KEY_SHIFT = 48
_EVERY_KEY = (_EVERY_ANSWER @ (8 << _RANK_SHIFTS)).astype(np.uint64) * GATHER >> KEY_SHIFT
_THEIR_STRENGTHS = strengths(_EVERY_ANSWER * _ENOUGH)

# A pass over a whole block is quicker than one table at a time once this share of its tables need
# it. That depends on the width of the processor's vectors. The games are the same either way.
_FEATURES = get_host_cpu_features().split(",")
CROWD = 1 / 8 if "+avx512dq" in _FEATURES else 1 / 2 if "+avx2" in _FEATURES else 1

_CLOCKS = 2 * MAX_STOCK
FACTS = OBSERVATION_SIZE - FACTS_AT

RULEBOOK = np.dtype(
    [
        ("players", np.uint64),
        ("last_clock", np.int64),
        ("redeal", np.bool_),
        ("stop_at_void", np.bool_),  # leave the redeal to the caller, who wants to see the hands
        ("alternate", np.bool_),  # in a series, the two players change places after each deal
        ("wager", np.float64),  # times the stake
        ("least", np.int64),  # the lowest strength that may declare
        ("skips", np.uint8, MAX_PLAYERS),  # by player: are forced moves made for them?
        ("crowd", np.float64),
        ("strength_of", np.uint8, 1 << (64 - KEY_SHIFT)),  # by a hand's key
        ("one_hot", np.float32, (STRENGTHS, STRENGTHS)),
        ("facts", np.float32, (_CLOCKS, MAX_PLAYERS, FACTS)),  # [clock, observer's place]
        # [winner, declarer, player], where NOBODY is the last row and column. Nobody folds.
        ("payoffs", np.float64, (MAX_PLAYERS + 1, MAX_PLAYERS + 1, MAX_PLAYERS)),
        ("chosen_first", np.int64),  # or NOBODY
        ("chosen_cards", np.int8, DECK_SIZE),  # ordered as in `Shuffle.deck`; -1 if left to chance
        ("chosen_moves", np.int64),  # how many have been made already
        ("chosen_actions", np.int64, _CLOCKS + MAX_PLAYERS),
        ("chosen_pile", np.int64, 2),  # the cards that were not chosen
    ],
    align=True,
)


def rulebook(rules: Rules, skipping: Iterable[int]) -> NDArray[Any]:
    """The rules as look-up tables, in an array of one record."""
    relies_on(
        np.isin(NEEDS / np.maximum(_ENOUGH, 1), (0, 1)).all(),
        "the compiled engine's `strength_of`, in layout.py, needs all the combinations that use a "
        "rank to need the same number of it",
    )
    relies_on(
        RANKS == 13 and SUITS <= 7 and STRENGTHS <= 15,
        "the compiled engine's packed hands, in layout.py, hold 13 ranks, 7 suits and 15 strengths",
    )
    players, clocks = rules.num_players, 2 * rules.turns
    books = np.zeros(1, dtype=RULEBOOK)
    book = books[0]
    book["players"] = players
    book["last_clock"] = clocks - 1
    book["redeal"] = rules.on_tie == "redeal"
    book["wager"], book["least"] = rules.wager * rules.stake, 0 if rules.wager else 1
    book["skips"][list(skipping)] = True
    book["crowd"] = CROWD
    book["strength_of"][_EVERY_KEY] = _THEIR_STRENGTHS
    book["one_hot"] = np.eye(STRENGTHS)
    facts = public_facts(rules)[:, :ANSWERING, :, FACTS_AT:OBSERVATION_SIZE]
    book["facts"][:clocks, :players] = facts.reshape(clocks, players, FACTS)
    for winner in range(players):
        book["payoffs"][winner, NOBODY, :players] = payoffs(rules, winner, None)
        for declarer in range(players):
            book["payoffs"][winner, declarer, :players] = payoffs(rules, winner, declarer)
    return books


def unpack_hands(hands: NDArray[np.int64]) -> NDArray[np.int8]:
    """Rank counts, along a new last axis."""
    return np.asarray(hands[..., None] >> _RANK_SHIFTS & 15, dtype=np.int8)


def pack_hands(counts: NDArray[np.int8]) -> NDArray[np.int64]:
    strength = strengths(counts.reshape(-1, RANKS)).reshape(counts.shape[:-1]).astype(np.int64)
    return np.asarray((counts << _RANK_SHIFTS).sum(axis=-1) | strength << STRENGTH_SHIFT)


def pack_piles(counts: ArrayLike) -> NDArray[np.int64]:
    """Undealt cards have no order until they are drawn, so a pile is only running totals.

    It is two words, of a byte for each even rank and for each odd one. A byte counts the cards of
    its rank and below, so the top bytes count them all.
    """
    totals = np.asarray(counts) @ (np.arange(RANKS)[:, None] <= np.arange(16))
    return np.asarray(256 ** np.arange(8) @ totals.reshape(*totals.shape[:-1], 8, 2))
