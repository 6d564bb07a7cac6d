"""What a `OneHotNetwork` is fed, and the form in which kernels take it.

Each observation switches on eight features, so the first layer is a sum of eight rows:
five for its cards, by group of ranks; its combination; the moment in the deal; and the last two
together. Interchangeable ranks are sorted first, which makes the network symmetric.
Stored networks depend on these features, so a change needs a new kind of policy file.
"""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import RANKS, SUITS, parse_cards
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.observation import COMBINATION_AT, parts_of, start_of

GROUPS, _RANKS_IN_A_GROUP = 5, 4
GROUP_BITS = 10  # enough for a group's counts, read in base 5
ACTIVE = GROUPS + 3
OUTPUTS = 3
DECLARING, PASSING, VALUE = range(OUTPUTS)


class DeckFeatures(NamedTuple):
    """How a deck's observations become features."""

    digits: NDArray[np.float64]
    """The sum of the rank entries times these has each group's counts in its own `GROUP_BITS`."""
    card_rows: NDArray[np.uint16]
    """`[group, its counts]`: the feature that they switch on."""
    card_features: int
    strengths: int
    """The entries of the combination, which the facts follow."""
    divisors: tuple[np.float32, ...]
    """Of `place`, `round`, `stock` and `players`."""
    deck_size: int
    hand_size: int


def _groups_of(deck: Deck) -> list[list[int]]:
    """Interchangeable ranks stay together."""
    if deck == STANDARD_DECK:
        return [parse_cards(it) for it in ("2 4", "6 8", "3 5 7 9", "10 J", "Q K A")]
    groups: list[list[int]] = [[] for _ in range(GROUPS)]
    for alike in sorted(deck.rank_groups, key=len, reverse=True):
        next(it for it in groups if len(it) + len(alike) <= _RANKS_IN_A_GROUP).extend(alike)
    return groups


@lru_cache(maxsize=64)
def deck_features(deck: Deck) -> DeckFeatures:
    digits, table = np.zeros(RANKS), np.zeros((GROUPS, 1 << GROUP_BITS), dtype=np.uint16)
    rows: dict[object, int] = {}
    for at, group in enumerate(_groups_of(deck)):
        for power, rank in enumerate(reversed(group)):
            digits[rank] = SUITS * (SUITS + 1) ** power << GROUP_BITS * at
        alike = [it for it in deck.rank_groups if it[0] in group]
        for code, counts in enumerate(itertools.product(range(SUITS + 1), repeat=len(group))):
            held = dict(zip(group, counts, strict=True))
            in_order = tuple(tuple(sorted(held[rank] for rank in ranks)) for ranks in alike)
            table[at, code] = rows.setdefault((at, in_order), len(rows))
    parts = parts_of(deck)
    divisors = tuple(np.float32(parts[it].divisor) for it in ("place", "round", "stock", "players"))
    strengths = start_of(deck, "place") - COMBINATION_AT
    return DeckFeatures(digits, table, len(rows), strengths, divisors, deck.size, deck.hand_size)


class Weights(NamedTuple):
    """See `OneHotNetwork`, whose attributes these are."""

    flat: NDArray[np.float32]
    widths: NDArray[np.int64]
    counts: tuple[int, int, int]
    features: int
    greedy: bool
    deck_features: DeckFeatures


class ForwardCache(NamedTuple):
    """What a forward pass leaves for the backward one, with a row for each observation."""

    rows: NDArray[np.uint16]
    """The features that it switches on, which are rows of the first layer."""
    activations: NDArray[np.float32]
    """Every layer's in turn, ending with the outputs."""
