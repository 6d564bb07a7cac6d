"""The bit tricks, against plain counting."""

import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from smackdown_env.jax.cards import draw, holds, pack, stock_of, unpack

counts = st.lists(st.integers(0, 4), min_size=13, max_size=13).map(np.array)
draw_each = jax.jit(jax.vmap(draw, (None, 0, None)))


def test_the_worked_examples():
    hand = pack(np.array([2, 0, 1, *[0] * 9, 3]))
    assert hand == (0x102, 0x30000) and stock_of(np.array([2, 0, 3, *[0] * 10])) == (0x703, 0)
    assert holds(hand, hand._replace(low=np.uint32(0x101)))
    assert not holds(hand, hand._replace(low=np.uint32(0x110)))


@given(counts, counts, st.integers(0, 12), st.integers(0, 5))
def test_a_hand_holds_what_it_has_enough_of(hand, needs, rank, count):
    needs = np.minimum(hand, needs)
    needs[rank] = count
    assert unpack(pack(hand)).tolist() == hand.tolist()
    assert holds(pack(hand), pack(needs)) == (count <= hand[rank])


@given(st.lists(st.integers(0, 15), min_size=13, max_size=13).filter(any))
def test_each_card_of_any_stock_is_drawn_by_one_number(digits):
    stock, luck = pack(np.array(digits)), np.arange(52, dtype=np.uint32)
    bits = [at for at in range(52) if digits[at // 4] >> at % 4 & 1]
    whole = sum(1 << at for at in bits)
    rest, cards = jax.device_get(draw_each(stock, luck, True))
    for number in range(52):
        bit = bits[number % len(bits)]
        assert int(rest.low[number]) + (int(rest.high[number]) << 32) == whole - (1 << bit)
        assert int(cards.low[number]) + (int(cards.high[number]) << 32) == 16 ** (bit // 4)
    rest, cards = draw_each(stock, luck, False)
    assert not np.any(cards) and (np.transpose(rest) == stock).all()
