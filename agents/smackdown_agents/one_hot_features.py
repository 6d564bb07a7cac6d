"""What a `OneHotNetwork` is fed, and the form in which kernels take it.

Each observation switches on eight features, so the first layer is a sum of eight rows:
five for its cards, by group of ranks; its combination; the moment in the deal; and the last two
together. Interchangeable ranks are sorted first, which makes the network symmetric.
Stored networks depend on these features, so a change needs a new kind of policy file.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import SUITS, parse_cards
from smackdown_env.game.combinations import INTERCHANGEABLE

GROUPS = tuple(tuple(parse_cards(it)) for it in ("2 4", "6 8", "3 5 7 9", "10 J", "Q K A"))
ACTIVE = len(GROUPS) + 3
OUTPUTS = 3
DECLARING, PASSING, VALUE = range(OUTPUTS)


def _card_rows() -> NDArray[np.uint16]:
    """`[group, its counts read in base 5]`: the feature that they switch on."""
    table = np.zeros((len(GROUPS), (SUITS + 1) ** 4), dtype=np.uint16)
    rows: dict[tuple[int, ...], int] = {}
    for at, group in enumerate(GROUPS):
        alike = max(len(it) if it == group[: len(it)] else 0 for it in INTERCHANGEABLE)
        for code, counts in enumerate(itertools.product(range(SUITS + 1), repeat=len(group))):
            table[at, code] = rows.setdefault(
                (at, *sorted(counts[:alike]), *counts[alike:]), len(rows)
            )
    return table


CARD_ROWS = _card_rows()
CARD_FEATURES = int(CARD_ROWS.max()) + 1


class Weights(NamedTuple):
    """See `OneHotNetwork`, whose attributes these are."""

    flat: NDArray[np.float32]
    widths: NDArray[np.int64]
    counts: tuple[int, int, int]
    features: int
    greedy: bool


class Trace(NamedTuple):
    """What a forward pass leaves for the backward one, with a row for each observation."""

    rows: NDArray[np.uint16]
    """The features that it switches on, which are rows of the first layer."""
    activations: NDArray[np.float32]
    """Every layer's in turn, ending with the outputs."""
