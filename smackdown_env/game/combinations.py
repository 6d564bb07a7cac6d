"""The combinations, defined once for both engines and the solver."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import Cards, check_one_deck, count_ranks, parse_cards


class Combination(IntEnum):
    """What a hand can show. The value is its strength."""

    NONE = 0
    HALF_MOVE_LOW = 1
    HALF_MOVE_HIGH = 2
    STRAIGHT_SMACK = 3
    ROYAL_RUMBLE_FLUSH = 4
    SCREW_OVER = 5
    DIRTY_PLAY = 6
    DOUBLE_ACE = 7

    @property
    def label(self) -> str:
        """The name that players use, such as 'Dirty play'."""
        return _TABLE[self][0]

    @property
    def cards(self) -> str:
        """The cards that a hand must contain, such as 'Q-K'."""
        return _TABLE[self][1]


_TABLE = {
    Combination.NONE: ("Nothing", ""),
    Combination.HALF_MOVE_LOW: ("Half a move", "2-4"),
    Combination.HALF_MOVE_HIGH: ("Half a move", "6-8"),
    Combination.STRAIGHT_SMACK: ("Straight smack", "2-4-6-8"),
    Combination.ROYAL_RUMBLE_FLUSH: ("Royal rumble flush", "3-5-7-9"),
    Combination.SCREW_OVER: ("Screw over", "10-J-J"),
    Combination.DIRTY_PLAY: ("Dirty play", "Q-K"),
    Combination.DOUBLE_ACE: ("Double ace", "A-A"),
}

STRENGTHS = len(Combination)
DECLARABLE = tuple(Combination)[1:]

NEEDS = np.array([count_ranks(parse_cards(each.cards)) for each in Combination], dtype=np.int8)
"""`NEEDS[strength, rank]`: how many cards of that rank the combination takes."""

_ALIKE = (np.flatnonzero((needs == NEEDS.T).all(axis=1)).tolist() for needs in NEEDS.T)
INTERCHANGEABLE = tuple(sorted({tuple(ranks) for ranks in _ALIKE if len(ranks) > 1}))
"""Groups of ranks that can trade places without changing any hand's strength."""

_STRONGEST_FIRST = [
    (each, [(rank, need) for rank, need in enumerate(NEEDS[each].tolist()) if need])
    for each in reversed(DECLARABLE)
]


def strongest(counts: Sequence[int]) -> Combination:
    """The best combination in one hand, given as rank counts."""
    for combination, needs in _STRONGEST_FIRST:
        for rank, need in needs:
            if counts[rank] < need:
                break
        else:
            return combination
    return Combination.NONE


def strengths(counts: NDArray[np.integer[Any]]) -> NDArray[np.int8]:
    """The strength of each row of a `(B, 13)` array of rank counts."""
    by_rank = np.ascontiguousarray(counts.T)
    best = np.zeros(len(counts), dtype=np.int8)
    for combination, needs in _STRONGEST_FIRST:
        held = np.logical_and.reduce([by_rank[rank] >= need for rank, need in needs])
        np.maximum(best, held * np.int8(combination), out=best)
    return best


def best_combination(cards: Cards) -> Combination:
    """The best combination among typed cards, such as '2 4 6 8 K'."""
    hand = parse_cards(cards)
    check_one_deck(hand)
    return strongest(count_ranks(hand))
