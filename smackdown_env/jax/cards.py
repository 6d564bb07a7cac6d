"""Cards packed into words, so that a step never has an axis of ranks. All the bit tricks are here.

Each rank has one hexadecimal digit, and the rank 2 has the last. In a hand the digit is a count:
0x102 is two 2s and a 4. In the stock it has a bit for each card: 0x703 is two 2s and three 4s.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from smackdown_env.game.cards import RANKS

_IN_LOW = 8  # ranks
_TOP_BITS = np.uint32(0x88888888)


class Packed(NamedTuple):
    """Two `uint32`, for the ranks from 2 to 9 and for those from 10 to the ace."""

    low: Any
    high: Any


def pack(digits: Any) -> Packed:
    """From NumPy's or JAX's `[..., rank]`: [2, 0, 1, 0, ...] is 0x102."""
    shifted = digits.astype(np.uint32) << 4 * (np.arange(RANKS, dtype=np.uint32) % _IN_LOW)
    words = shifted[..., :_IN_LOW], shifted[..., _IN_LOW:]
    return Packed(*(it.sum(axis=-1, dtype=np.uint32) for it in words))


def unpack(cards: Packed, entries: int = RANKS) -> Array:
    """The other way: 0x102 is [2, 0, 1, 0, ...]. Any `entries` past the ranks are 0."""
    at = np.arange(entries, dtype=np.uint32)
    words = jnp.where(at < _IN_LOW, cards.low[..., None], cards.high[..., None])
    return ((words >> 4 * (at % _IN_LOW)) & 15).astype(jnp.int32) * (at < RANKS)


def stock_of(counts: Any) -> Packed:
    """A count of 3 is the three bits 0b0111, so [2, 0, 3, 0, ...] is 0x703."""
    return pack((1 << counts) - 1)


def holds(hand: Packed, needs: Packed) -> Array:
    """Each digit of the hand is given a top bit to borrow from, which it keeps if it has enough.

    0x102 holds 0x101, as 0x98A - 0x101 = 0x889. It lacks 0x110, as 0x98A - 0x110 = 0x87A.
    """
    low, high = (hand.low | _TOP_BITS) - needs.low, (hand.high | _TOP_BITS) - needs.high
    return jnp.asarray(low & high & _TOP_BITS == _TOP_BITS)


def draw(stock: Packed, luck: Array, wanted: Array) -> tuple[Packed, Packed]:
    """The stock without one card, which `luck` chooses; and that card as a hand. Unless it is
    `wanted`, no card moves.

    If bit 9 is drawn, the stock loses 0x200 and the hand is 0x100: the last bit of the same digit.
    """
    in_low = lax.population_count(stock.low)
    index = luck % jnp.maximum(in_low + lax.population_count(stock.high), 1)
    is_low = index < in_low
    word = jnp.where(is_low, stock.low, stock.high)
    bit = _nth_set_bit(word, jnp.where(is_low, index, index - in_low))
    low, high = (wanted & is_low).astype(jnp.uint32), (wanted & ~is_low).astype(jnp.uint32)
    digit = bit - (bit & 3)
    rest = Packed(stock.low - (low << bit), stock.high - (high << bit))
    # Without the barrier, a GPU works a card out again for each thing that depends on it.
    drawn: tuple[Packed, Packed] = lax.optimization_barrier(
        (rest, Packed(low << digit, high << digit))
    )
    return drawn


def _nth_set_bit(word: Array, n: Array) -> Array:
    """Where it is, counting both from 0, by five halvings.

    For 0b1101 and n = 2: the lower half, 01, has one set bit, so we seek n = 1 in the upper half,
    11. Its own lower half has one too, so we seek n = 0 in the top bit, which is bit 2 + 1.
    """
    at = jnp.zeros_like(word)
    for half in (16, 8, 4, 2, 1):
        below = lax.population_count((word >> at) & ((1 << half) - 1))
        at, n = jnp.where(n < below, at, at + half), jnp.where(n < below, n, n - below)
    return at
