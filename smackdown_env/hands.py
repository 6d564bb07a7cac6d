"""A hand as one integer, as both engines hold it: four bits for the count of each rank.

Hands add and subtract as cards do, so `hand + CARD[rank]` is a hand with one more card.
"""

from collections.abc import Iterable

import numpy as np

from smackdown_env.cards import DECK, RANKS, list_cards
from smackdown_env.combinations import NEEDS, strengths

Hand = int

RANK_BITS = 4
CARD = tuple(1 << RANK_BITS * rank for rank in range(RANKS))


def hand_of(cards: Iterable[int]) -> Hand:
    return sum(map(CARD.__getitem__, cards))


def count_of(hand: Hand, rank: int) -> int:
    return hand >> RANK_BITS * rank & 15


def counts_of(hand: Hand) -> list[int]:
    return [count_of(hand, rank) for rank in range(RANKS)]


def cards_of(hand: Hand) -> list[int]:
    return list_cards(counts_of(hand))


WHOLE_DECK = hand_of(DECK)

# Combinations ask one question of each rank: is there one card of it (for J and A, two)?
# Adding TOP_UP sets the top bit of each count where the answer is yes.
ENOUGH: list[int] = NEEDS.max(axis=0).tolist()
TOP_UP = sum((8 - enough) * card for enough, card in zip(ENOUGH, CARD, strict=True))
TOP_BITS = 8 * sum(CARD)


_ANSWERS = np.arange(1 << RANKS)[:, None] >> np.arange(RANKS) & 1
EVERY_TOP_BITS, THEIR_STRENGTHS = 8 * _ANSWERS @ CARD, strengths(_ANSWERS * ENOUGH)

_FOLD = (1 << 15) - 1  # a remainder by this brings the 13 top bits together, each to its own place
_BY_REMAINDER = np.bincount(EVERY_TOP_BITS % _FOLD, THEIR_STRENGTHS).astype(np.uint8).tobytes()


def strength_of(hand: Hand) -> int:
    return _BY_REMAINDER[((hand + TOP_UP) & TOP_BITS) % _FOLD]
