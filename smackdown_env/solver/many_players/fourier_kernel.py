"""The compiled part of `fourier`: a whole deal's showdowns, at four low points and all high ones.

A slab is a polynomial's values at the 375 high points, or its coefficients in the 375 high cells,
each a vector over the four low points. A cell is `[Q and K, 10, J]`, with Q and K in rising order.
`held[place, strength]` is the slab of that place's hands up to that strength, and
`worth[place, strength]` collects the showdowns that a hand of that strength will get.
"""

import math

import numpy as np

from smackdown_env.compiled.jit import Array, compiled, inlined, shared, u64
from smackdown_env.compiled.vectors import COMPLEXES, load, real_total, store, times_i, zeros
from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.game.rules import HAND_SIZE

ONE = 2 * COMPLEXES  # the numbers in a vector
CELLS = 15 * 25
PAIR = np.zeros((5, 5), dtype=np.int64)  # the position of two counts, in either order
PAIR[np.triu_indices(5)] = PAIR.T[np.triu_indices(5)] = np.arange(15)

DECLARED, PASSED = range(2)  # the rows of a place's weights
DECLARING, SHOWING, NO_ACES, ONE_WITH_ACES = range(4)  # and of its results

_COS1, _COS2 = math.cos(2 * math.pi / 5), math.cos(4 * math.pi / 5)
_SIN1, _SIN2 = math.sin(2 * math.pi / 5), math.sin(4 * math.pi / 5)
_SLAB = CELLS * ONE
_TOP = STRENGTHS - 1


@inlined
def _five(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    """A polynomial with these coefficients, at each fifth root of unity."""
    sum1, sum2, gap1, gap2 = b + e, c + d, b - e, c - d
    near, far = a + _COS1 * sum1 + _COS2 * sum2, a + _COS2 * sum1 + _COS1 * sum2
    up1, up2 = times_i(_SIN1 * gap1 + _SIN2 * gap2), times_i(_SIN2 * gap1 - _SIN1 * gap2)
    return a + sum1 + sum2, near + up1, far + up2, far - up2, near - up1


@inlined
def _five_from(array: Array, at: int, step: int) -> Array:
    a, b, c = load(array, at), load(array, at + step), load(array, at + 2 * step)
    return _five(a, b, c, load(array, at + 3 * step), load(array, at + 4 * step))


@inlined
def _store_five(array: Array, at: int, step: int, values: Array) -> None:
    for k in range(5):
        store(array, at + k * step, values[k])


@shared
def _transform(slab: Array, square: Array) -> None:
    """From coefficients to values. Done to values, it gives the sums that the way back needs."""
    for block in range(0, _SLAB, 25 * ONE):
        for at in range(block, block + 25 * ONE, 5 * ONE):
            _store_five(slab, at, ONE, _five_from(slab, at, ONE))
        for at in range(block, block + 5 * ONE, ONE):
            _store_five(slab, at, 5 * ONE, _five_from(slab, at, 5 * ONE))
    for at in range(0, 25 * ONE, ONE):
        for q in range(5):
            row = PAIR[q]
            a, b = load(slab, at + 25 * ONE * row[0]), load(slab, at + 25 * ONE * row[1])
            c, d = load(slab, at + 25 * ONE * row[2]), load(slab, at + 25 * ONE * row[3])
            e = load(slab, at + 25 * ONE * row[4])
            _store_five(square, q * ONE, 5 * ONE, _five(a, b, c, d, e))
        for k in range(5):
            values = _five_from(square, 5 * k * ONE, ONE)
            for q in range(5):  # each pair is written twice, which is quicker than choosing
                store(slab, at + 25 * ONE * PAIR[k, q], values[q])


@shared
def _fill(slab: Array, source: Array, share: float) -> None:
    for at in range(0, _SLAB, ONE):
        store(slab, at, share * load(source, at) if share else zeros(slab))


@shared
def _evaluate(
    held: Array, weights: Array, starts: Array, hands: Array, lows: Array, square: Array
) -> None:
    """The polynomials of one place's hands of one size, up to each strength."""
    for strength in range(STRENGTHS):
        slab, empty = held[strength], True
        _fill(slab, slab, 0.0)
        for hand in range(starts[strength], starts[strength + 1]):
            weight = weights[u64(hand)]
            if weight != 0:
                at, low = ONE * hands[u64(hand), 0], ONE * hands[u64(hand), 1]
                empty = False
                store(slab, at, load(slab, at) + weight * load(lows, low))
        if not empty:
            _transform(slab, square)
        for at in range(0, _SLAB if strength else 0, ONE):
            store(slab, at, load(slab, at) + load(held[strength - 1], at))


@shared
def _read_off(
    worth: Array, results: Array, starts: Array, hands: Array, lows: Array, square: Array
) -> None:
    """Add these points' share to the result of each hand of one size, and start `worth` afresh."""
    for strength in range(STRENGTHS):
        slab = worth[strength]
        _transform(slab, square)
        for hand in range(starts[strength], starts[strength + 1]):
            at, low = ONE * hands[u64(hand), 0], ONE * hands[u64(hand), 1]
            results[u64(hand)] += real_total(load(slab, at) * load(lows, low))
        _fill(slab, slab, 0.0)


@shared
def _undealt(result: Array, point: Array, highs: Array, cards: int) -> None:
    """The polynomial of the cards in no hand, times all that the way back needs of each point."""
    for cell in range(CELLS):
        mean = load(point, 0) + load(highs, 2 * ONE * cell)
        product, left = load(point, ONE) * load(highs, 2 * ONE * cell + ONE), cards
        while left:
            if left & 1:
                product = product * mean
            mean, left = mean * mean, left >> 1
        store(result, ONE * cell, product)


@shared
def _showdown(held: Array, worth: Array, rest: Array, stakes: Array, room: Array) -> None:
    """Add one showdown to every place's `worth`. `stakes[place]` is what it can win, and lose.

    At each strength there are two products over a place's opponents: `none`, that all are below
    it, and `one`, that exactly one is at it. They run from both ends of the table, and meet.
    """
    players, beaten, later = len(held), room[:-1], room[-1]
    for place in range(players):
        _fill(beaten[place], rest, 0.0)
    for strength in range(_TOP, 0, -1):
        for cell in range(0, _SLAB, ONE):
            at, none, one = strength * _SLAB + cell, load(rest, cell), zeros(rest)
            for place in range(players - 1, 0, -1):
                store(later, 2 * ONE * place, none)
                store(later, 2 * ONE * place + ONE, one)
                below = load(held, place * STRENGTHS * _SLAB + at - _SLAB)
                level = load(held, place * STRENGTHS * _SLAB + at) - below
                none, one = none * below, one * below + none * level
            _pay(worth, beaten, 0, at, cell, stakes, none, one)
            none = load(held, at - _SLAB)
            one = load(held, at) - none
            for place in range(1, players):
                no_later, one_later = (
                    load(later, 2 * ONE * place),
                    load(later, 2 * ONE * place + ONE),
                )
                exactly_one = one * no_later + none * one_later
                _pay(worth, beaten, place, at, cell, stakes, none * no_later, exactly_one)
                if place < players - 1:
                    below = load(held, place * STRENGTHS * _SLAB + at - _SLAB)
                    level = load(held, place * STRENGTHS * _SLAB + at) - below
                    none, one = none * below, one * below + none * level
    for place in range(players):  # a hand with no combination can only be beaten
        for cell in range(0, _SLAB, ONE):
            _pay(worth, beaten, place, cell, cell, stakes, zeros(rest), zeros(rest))


@inlined
def _pay(
    worth: Array,
    beaten: Array,
    place: int,
    at: int,
    cell: int,
    stakes: Array,
    none: Array,
    one: Array,
) -> None:
    """I win if none is as strong as I am, and lose if one alone is at any higher strength."""
    at, cell = place * STRENGTHS * _SLAB + at, place * _SLAB + cell
    higher = load(beaten, cell)
    store(worth, at, load(worth, at) + stakes[place, 0] * none - stakes[place, 1] * higher)
    store(beaten, cell, higher + one)


@shared
def _low_monomials(lows: Array, groups: Array, point: Array) -> None:
    for low in range(len(groups)):
        a, b, c = ONE * groups[low, 0], ONE * groups[low, 1], ONE * groups[low, 2]
        store(lows, ONE * low, load(point, a) * load(point, b) * load(point, c))


@compiled
def add_points(
    point: Array,
    highs: Array,
    groups: Array,
    hands: Array,
    starts: Array,
    weights: Array,
    terms: tuple[int, int, float, bool],
    results: Array,
    slabs: Array,
    lows: Array,
    stakes: Array,
) -> None:
    """Add to `results` the share of one vector of low points. The last three are room to work."""
    stock, turns, penalty, whole = terms
    players = len(weights)
    held, worth, spare = slabs[:players], slabs[players : 2 * players], slabs[2 * players :]
    rest, square = spare[0, 0], spare[0, 1]
    room = spare[1:].reshape(-1, _SLAB)[: players + 1]
    _low_monomials(lows, groups, point)
    for place in range(players):
        _evaluate(held[place], weights[place, PASSED], starts[HAND_SIZE], hands, lows, square)

    for turn in range(turns):
        place, size = turn % players, HAND_SIZE + 1 + turn // players
        _read_off(worth[place], results[place, SHOWING], starts[size - 1], hands, lows, square)
        _evaluate(held[place], weights[place, DECLARED], starts[size], hands, lows, square)
        _undealt(rest, point, highs, stock - turn - 1)
        for other in range(players):
            declares = other == place
            stakes[other, 0] = players - 1 + penalty * (not declares)
            stakes[other, 1] = 1 + penalty * declares
        _showdown(held, worth, rest, stakes, room)
        _read_off(worth[place], results[place, DECLARING], starts[size], hands, lows, square)
        _evaluate(held[place], weights[place, PASSED], starts[size], hands, lows, square)

    # All have passed. If the deal goes on, a showdown that pays only for a win tells a hand of
    # A-A the chance that no other has it; one that pays only for a loss tells the next strength
    # the chance that exactly one has.
    _undealt(rest, point, highs, stock - turns)
    for row in range(SHOWING, SHOWING + 1 if whole else ONE_WITH_ACES + 1):
        for place in range(players):
            stakes[place, 0] = players - 1 if whole else row == NO_ACES
            stakes[place, 1] = 1 if whole else -1.0 * (row == ONE_WITH_ACES)
        if whole or row != SHOWING:
            _showdown(held, worth, rest, stakes, room)
        for place in range(players):
            for strength in range(0 if row == SHOWING else STRENGTHS):
                _fill(worth[place, strength], worth[place, _TOP - (row == ONE_WITH_ACES)], 1.0)
            size = HAND_SIZE + (turns - place + players - 1) // players
            _read_off(worth[place], results[place, row], starts[size], hands, lows, square)
