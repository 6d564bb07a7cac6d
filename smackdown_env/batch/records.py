"""The data that the kernel works on: a record for each block of tables, and one for the rules."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.wide import PILE_BYTES
from smackdown_env.cards import DECK, DECK_SIZE, RANKS, SUITS, count_ranks
from smackdown_env.combinations import NEEDS, STRENGTHS, strengths
from smackdown_env.deal import ChosenDeal
from smackdown_env.observation import FACTS_AT, OBSERVATION_SIZE, public_facts
from smackdown_env.rules import MAX_PLAYERS, MAX_STOCK, NOBODY, Rules, payoffs

PLAYING, DECLARED, RAN_OUT = range(3)

# Tables come in blocks, field by field, so that the processor can step several in one
# instruction. The hands lie in an array of their own, as their number varies.
LANES = 256
BLOCK = np.dtype(
    [
        ("random", np.uint64, LANES),  # a stream for each table, so threads cannot change a game
        ("shuffle", np.uint64, LANES),  # the current deal's stream, seeded from the table's
        ("pile", np.int8, (LANES, PILE_BYTES)),  # the undealt cards: see `pile`
        ("left", np.uint8, LANES),  # how many they are
        ("clock", np.uint8, LANES),  # moves made in this deal: twice the turn, plus 1 once drawn
        ("place", np.uint8, LANES),  # the mover's
        ("may_declare", np.uint8, LANES),  # whether the mover has drawn and holds a combination
        ("first", np.uint8, LANES),  # the player in place 0
        ("stacked", np.uint8, LANES),  # whether this is the chosen deal
        ("status", np.uint8, LANES),  # PLAYING, or how the game ended
    ],
    align=True,
)


def pile(cards: Iterable[int]) -> list[int]:
    """Undealt cards have no order until they are drawn, so a pile is only running totals.

    Entry `r` counts the cards of rank `r` and below, so the last counts them all.
    """
    return list(accumulate(count_ranks(cards) + [0] * (PILE_BYTES - RANKS)))


# A hand is one word: four bits for each rank's count, and its strength in the top byte.
RANK_BITS = 4
STRENGTH_SHIFT = 56
_RANK_SHIFTS = RANK_BITS * np.arange(RANKS)

# Combinations ask one question of each rank: is there one card of it (for J and A, two)?
# Adding TOP_UP sets the top bit of each count where the answer is yes, and multiplying by
# GATHER folds those 13 bits into one short key, with no two landing on the same bit.
_ENOUGH = NEEDS.max(axis=0).astype(np.int64)
TOP_UP = int(((8 - _ENOUGH) << _RANK_SHIFTS).sum())
TOP_BITS = int((8 << _RANK_SHIFTS).sum())
GATHER = 1 | 1 << 15 | 1 << 30 | 1 << 45
KEY_SHIFT = 48

_FOUR_FULL_RANKS = 0x4444
_CLOCKS = 2 * MAX_STOCK
FACTS = OBSERVATION_SIZE - FACTS_AT

RULEBOOK = np.dtype(
    [
        ("players", np.uint64),
        ("last_clock", np.int64),
        ("redeal", np.bool_),
        ("skips", np.uint8, MAX_PLAYERS),  # by player: are forced moves made for them?
        ("strength_of", np.uint8, 1 << (64 - KEY_SHIFT)),  # by a hand's key
        ("four_ranks", np.float32, (_FOUR_FULL_RANKS + 1, 4)),  # observed, by 16 bits of a hand
        ("one_hot", np.float32, (STRENGTHS, STRENGTHS)),
        ("facts", np.float32, (_CLOCKS, MAX_PLAYERS, FACTS)),  # [clock, observer's place]
        # [winner, declarer, player], where NOBODY is the last row and the last column
        ("payoffs", np.float32, (MAX_PLAYERS + 1, MAX_PLAYERS + 1, MAX_PLAYERS)),
        ("chosen_first", np.int64),  # or NOBODY
        ("chosen_cards", np.int8, DECK_SIZE),  # ordered as in `Deal.deck`; -1 if left to chance
        ("piles", np.int8, (2, PILE_BYTES)),  # the whole deck, and the cards that were not chosen
    ],
    align=True,
)


def rulebook(rules: Rules, skipping: Iterable[int]) -> NDArray[Any]:
    """The rules as look-up tables, in an array of one record."""
    players, clocks = rules.num_players, 2 * rules.turns
    books = np.zeros(1, dtype=RULEBOOK)
    book = books[0]
    book["players"] = players
    book["last_clock"] = clocks - 1
    book["redeal"] = rules.on_tie == "redeal"
    book["skips"][list(skipping)] = True
    answers = np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1
    top_bits = (8 * answers << _RANK_SHIFTS).sum(axis=1).astype(np.uint64)
    book["strength_of"][top_bits * GATHER >> KEY_SHIFT] = strengths(answers * _ENOUGH)
    book["piles"][0] = pile(DECK)
    four = np.indices([SUITS + 1] * 4).reshape(4, -1).T
    book["four_ranks"][(four << _RANK_SHIFTS[:4]).sum(axis=1)] = four / SUITS
    book["one_hot"] = np.eye(STRENGTHS)
    facts = public_facts(rules)[..., FACTS_AT:]
    book["facts"][:clocks, :players] = facts.reshape(clocks, players, FACTS)
    for winner in range(players):
        book["payoffs"][winner, NOBODY, :players] = payoffs(rules, winner, None)
        for declarer in range(players):
            book["payoffs"][winner, declarer, :players] = payoffs(rules, winner, declarer)
    return books


def write_chosen_deal(books: NDArray[Any], chosen: ChosenDeal) -> None:
    book = books[0]
    book["chosen_first"] = NOBODY if chosen.dealer is None else (chosen.dealer + 1) % chosen.players
    book["chosen_cards"] = [chosen.cards.get(position, -1) for position in range(DECK_SIZE)]
    book["piles"][1] = pile(chosen.other_cards())
