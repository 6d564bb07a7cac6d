"""The data that the kernel works on: a record for each block of tables, and one for the rules."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy.typing import ArrayLike, NDArray

from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deck import HIGHEST_BIT, MAX_COMBINATIONS, Deck
from smackdown_env.game.observation import ANSWERING, public_facts, start_of
from smackdown_env.game.rules import MAX_PLAYERS, NOBODY, Rules, payoffs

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

# A hand's strength is looked up in three parts, as `Deck.met_by` says.
PART_RANKS = range(4), range(4, 8), range(8, RANKS)

# A pass over a whole block is quicker than one table at a time once this share of its tables need
# it. That depends on the width of the processor's vectors. The games are the same either way.
_FEATURES = get_host_cpu_features().split(",")
CROWD = 1 / 8 if "+avx512dq" in _FEATURES else 1 / 2 if "+avx2" in _FEATURES else 1

_MOST_CARDS = RANKS * SUITS
_CLOCKS = 2 * _MOST_CARDS
FACTS = 6  # the entries of an observation from `place` to `drawn`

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
        ("hand_size", np.int64),
        ("full_pile", np.int64, 2),
        ("facts_at", np.int64),  # in an observation
        ("met_by_low", np.uint16, 0x4444 + 1),  # each by the packed counts of its `PART_RANKS`
        ("met_by_middle", np.uint16, 0x4444 + 1),
        ("met_by_high", np.uint16, 0x44444 + 1),
        ("highest_bit", np.int8, len(HIGHEST_BIT)),
        ("one_hot", np.float32, (MAX_COMBINATIONS + 1, 16)),
        ("facts", np.float32, (_CLOCKS, MAX_PLAYERS, FACTS)),  # [clock, observer's place]
        # [winner, declarer, player], where NOBODY is the last row and column. Nobody folds.
        ("payoffs", np.float64, (MAX_PLAYERS + 1, MAX_PLAYERS + 1, MAX_PLAYERS)),
        ("chosen_first", np.int64),  # or NOBODY
        ("chosen_cards", np.int8, _MOST_CARDS),  # as in `Shuffle.cards`; -1 if left to chance
        ("chosen_moves", np.int64),  # how many have been made already
        ("chosen_actions", np.int64, _CLOCKS + MAX_PLAYERS),
        ("chosen_pile", np.int64, 2),  # the cards that were not chosen
    ],
    align=True,
)


def rulebook(rules: Rules, skipping: Iterable[int]) -> NDArray[Any]:
    """The rules as look-up tables, in an array of one record."""
    players, clocks, deck = rules.num_players, 2 * rules.turns, rules.deck
    books = np.zeros(1, dtype=RULEBOOK)
    book = books[0]
    book["players"] = players
    book["last_clock"] = clocks - 1
    book["redeal"] = rules.on_tie == "redeal"
    book["wager"], book["least"] = rules.wager * rules.stake, 0 if rules.wager else 1
    book["skips"][list(skipping)] = True
    book["crowd"] = CROWD
    book["hand_size"], book["full_pile"] = deck.hand_size, pack_piles(deck.counts)
    for part, (keys, met) in zip(("low", "middle", "high"), _met_by_parts(deck), strict=True):
        book[f"met_by_{part}"][keys] = met
    book["highest_bit"] = HIGHEST_BIT
    book["one_hot"] = np.eye(*book["one_hot"].shape)
    book["facts_at"] = facts_at = start_of(deck, "place")
    facts = public_facts(rules)[:, :ANSWERING, :, facts_at : facts_at + FACTS]
    book["facts"][:clocks, :players] = facts.reshape(clocks, players, FACTS)
    for winner in range(players):
        book["payoffs"][winner, NOBODY, :players] = payoffs(rules, winner, None)
        for declarer in range(players):
            book["payoffs"][winner, declarer, :players] = payoffs(rules, winner, declarer)
    return books


@lru_cache(maxsize=64)
def _met_by_parts(deck: Deck) -> list[tuple[NDArray[Any], NDArray[np.uint16]]]:
    found = []
    for ranks in PART_RANKS:
        counts = np.indices([SUITS + 1] * len(ranks)).reshape(len(ranks), -1).T
        found.append((counts @ (1 << _RANK_SHIFTS[: len(ranks)]), deck.met_by(ranks, counts)))
    return found


def unpack_hands(hands: NDArray[np.int64]) -> NDArray[np.int8]:
    """Rank counts, along a new last axis."""
    return np.asarray(hands[..., None] >> _RANK_SHIFTS & 15, dtype=np.int8)


def pack_hands(deck: Deck, counts: NDArray[np.int8]) -> NDArray[np.int64]:
    strength = deck.strengths(counts.reshape(-1, RANKS)).astype(np.int64)
    strength = strength.reshape(counts.shape[:-1])
    return np.asarray((counts << _RANK_SHIFTS).sum(axis=-1) | strength << STRENGTH_SHIFT)


def pack_piles(counts: ArrayLike) -> NDArray[np.int64]:
    """Undealt cards have no order until they are drawn, so a pile is only running totals.

    It is two words, of a byte for each even rank and for each odd one. A byte counts the cards of
    its rank and below, so the top bytes count them all.
    """
    totals = np.asarray(counts) @ (np.arange(RANKS)[:, None] <= np.arange(16))
    return np.asarray(256 ** np.arange(8) @ totals.reshape(*totals.shape[:-1], 8, 2))
