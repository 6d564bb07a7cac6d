"""The compiled part of `fourier`: a whole deal's showdowns, at four low points and all high ones.

A slab is a polynomial's values at the 375 high points, or its coefficients in the 375 high cells,
each a vector over the four low points. A cell is `[Q and K, 10, J]`, with Q and K in rising order.

A hand comes to a showdown at a level: 0 if it has folded, and else 1 more than its strength.
`held[place, level]` is the slab of that place's hands up to that level, and `worth[place, level]`
sums the counterfactual values of a hand at that level. The kernel knows no rules: it follows a
list of steps, which `schedule` writes. A step is a row of five numbers, such as

    HOLD, 1, 5, 700, NO_COLUMN     place 1's hands of 5 cards have the weights from 700 on
    SHOW_DOWN, 0, 39, 2, NO_COLUMN   all show, with 39 cards undealt, for the stakes of row 2
    READ, 0, 5, 900, NO_COLUMN     add what place 0's hands have got to the results from 900 on

The last number is the column of the hands that fold, where any do.
"""

import math

import numpy as np

from smackdown_env.compiled.jit import Array, compiled, inlined, shared, u64
from smackdown_env.compiled.vectors import COMPLEXES, load, real_total, store, times_i, zeros
from smackdown_env.game.combinations import Combination

ONE = 2 * COMPLEXES  # the numbers in a vector
PAIRS = 15  # of two counts from 0 to 4, in rising order
CELL_SHAPE = PAIRS, 5, 5  # the queens and kings, the tens, and the jacks
CELLS = math.prod(CELL_SHAPE)
_NEXT_JACK, _NEXT_TEN, _NEXT_PAIR = ONE, 5 * ONE, 25 * ONE  # how far on each is, in a slab
SPARE_ROWS = 3  # of slabs, for scratch
_CELL, _LOW_HALF = 0, 1  # the columns of `hands`
PAIR = np.zeros((5, 5), dtype=np.int64)  # the position of two counts, in either order
PAIR[np.triu_indices(5)] = PAIR.T[np.triu_indices(5)] = np.arange(PAIRS)

STRENGTHS = len(Combination)
LEVELS = 1 + STRENGTHS
HOLD, SHOW_DOWN, READ = range(3)  # the kinds of step
WIN, LOSS, FOLDER_LOSS, SAVED_BY_FOLDING = range(4)  # a place's stakes in a showdown
NO_COLUMN = -1

_COS1, _COS2 = math.cos(2 * math.pi / 5), math.cos(4 * math.pi / 5)
_SIN1, _SIN2 = math.sin(2 * math.pi / 5), math.sin(4 * math.pi / 5)
_SLAB = CELLS * ONE
_FOLDED = 0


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
    for block in range(0, _SLAB, _NEXT_PAIR):
        for at in range(block, block + _NEXT_PAIR, _NEXT_TEN):
            _store_five(slab, at, _NEXT_JACK, _five_from(slab, at, _NEXT_JACK))
        for at in range(block, block + _NEXT_TEN, _NEXT_JACK):
            _store_five(slab, at, _NEXT_TEN, _five_from(slab, at, _NEXT_TEN))
    for at in range(0, _NEXT_PAIR, _NEXT_JACK):  # the pairs are unfolded into a square of 5 by 5
        for q in range(5):
            row = PAIR[q]
            a, b = load(slab, at + _NEXT_PAIR * row[0]), load(slab, at + _NEXT_PAIR * row[1])
            c, d = load(slab, at + _NEXT_PAIR * row[2]), load(slab, at + _NEXT_PAIR * row[3])
            e = load(slab, at + _NEXT_PAIR * row[4])
            _store_five(square, q * ONE, 5 * ONE, _five(a, b, c, d, e))
        for k in range(5):
            values = _five_from(square, 5 * k * ONE, ONE)
            for q in range(5):  # each pair is written twice, which is quicker than choosing
                store(slab, at + _NEXT_PAIR * PAIR[k, q], values[q])


@shared
def _clear(slab: Array) -> None:
    for at in range(0, _SLAB, ONE):
        store(slab, at, zeros(slab))


@shared
def _evaluate(slab: Array, weights: Array, hands: Array, lows: Array, square: Array) -> None:
    """The polynomial of some hands with these weights."""
    _clear(slab)
    empty = True
    for hand in range(len(hands)):
        weight = weights[u64(hand)]
        if weight != 0:
            at, low = ONE * hands[u64(hand), _CELL], ONE * hands[u64(hand), _LOW_HALF]
            empty = False
            store(slab, at, load(slab, at) + weight * load(lows, low))
    if not empty:
        _transform(slab, square)


@shared
def _read_off(slab: Array, results: Array, hands: Array, lows: Array, square: Array) -> None:
    """Add these points' share to the result of each of some hands, and start the slab afresh."""
    _transform(slab, square)
    for hand in range(len(hands)):
        at, low = ONE * hands[u64(hand), _CELL], ONE * hands[u64(hand), _LOW_HALF]
        results[u64(hand)] += real_total(load(slab, at) * load(lows, low))
    _clear(slab)


@shared
def _add(slab: Array, other: Array) -> None:
    for at in range(0, _SLAB, ONE):
        store(slab, at, load(slab, at) + load(other, at))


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


@inlined
def _slab_at(place: int, level: int) -> int:
    return (place * LEVELS + level) * _SLAB


@inlined
def _below_and_apart(held: Array, place: int, level: int, cell: int, folders: bool) -> Array:
    """A place's weight below `level`, and its weight at that level or, if asked, of folding."""
    below = load(held, _slab_at(place, level - 1) + cell)
    if folders:
        return below, load(held, _slab_at(place, _FOLDED) + cell)
    return below, load(held, _slab_at(place, level) + cell) - below


@inlined
def _pay_level(
    held: Array, worth: Array, rest: Array, stakes: Array, spare: Array, level: int, folders: bool
) -> None:
    """Add to every place's `worth` at one level. Higher levels must have come first.

    There are two products over a place's opponents: `none`, that all are below the level, and
    `one`, that exactly one is at it. They run from both ends of the table, and meet. I win if none
    is at my level or above, and lose if one alone is at any higher level, which `beaten` adds up.

    With `folders`, `one` counts the opponents who have folded, and what they save is taken back.
    """
    players, beaten, later = len(held), spare[:-1], spare[-1]
    for cell in range(0, _SLAB, ONE):
        none, one = load(rest, cell), zeros(rest)
        for place in range(players - 1, 0, -1):
            store(later, 2 * ONE * place, none)
            store(later, 2 * ONE * place + ONE, one)
            below, apart = _below_and_apart(held, place, level, cell, folders)
            none, one = none * below, one * below + none * apart
        no_earlier, one_earlier = _below_and_apart(held, 0, level, cell, folders)
        for place in range(players):
            if place > 0:
                no_later = load(later, 2 * ONE * place)
                one_later = load(later, 2 * ONE * place + ONE)
                none, one = no_earlier * no_later, one_earlier * no_later + no_earlier * one_later
            if 0 < place < players - 1:
                below, apart = _below_and_apart(held, place, level, cell, folders)
                one_earlier = one_earlier * below + no_earlier * apart
                no_earlier = no_earlier * below
            at = _slab_at(place, level) + cell
            if folders:
                store(worth, at, load(worth, at) - stakes[place, SAVED_BY_FOLDING] * one)
            else:
                higher = load(beaten, place * _SLAB + cell)
                paid = stakes[place, WIN] * none - stakes[place, LOSS] * higher
                store(worth, at, load(worth, at) + paid)
                store(beaten, place * _SLAB + cell, higher + one)


@shared
def _show_down(
    held: Array, worth: Array, rest: Array, stakes: Array, spare: Array, with_folds: bool
) -> None:
    """Add one showdown to every place's `worth`. The lowest level can only be beaten."""
    lowest, beaten = _FOLDED if with_folds else _FOLDED + 1, spare[:-1]
    for slab in beaten:
        _clear(slab)
    for level in range(LEVELS - 1, lowest, -1):
        _pay_level(held, worth, rest, stakes, spare, level, False)
        if with_folds:
            _pay_level(held, worth, rest, stakes, spare, level, True)
    for place in range(len(held)):
        slab, loss = worth[place, lowest], stakes[place, FOLDER_LOSS if with_folds else LOSS]
        for at in range(0, _SLAB, ONE):
            store(slab, at, load(slab, at) - loss * load(beaten[place], at))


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
    steps: Array,
    weights: Array,
    stakes: Array,
    results: Array,
    slabs: Array,
    lows: Array,
) -> None:
    """Add to `results` the share of one vector of low points. The last two are scratch space."""
    players = stakes.shape[1]
    held, worth, scratch = slabs[:players], slabs[players : 2 * players], slabs[2 * players :]
    rest, square = scratch[0, 0], scratch[0, 1]
    spare = scratch[1:].reshape(-1, _SLAB)[: players + 1]
    _low_monomials(lows, groups, point)

    for step in range(len(steps)):
        kind, place, size, column, folds = steps[step]
        if kind == SHOW_DOWN:
            _undealt(rest, point, highs, size)
            _show_down(held, worth, rest, stakes[column], spare, folds != NO_COLUMN)
            continue
        first, every = starts[size, 0], hands[starts[size, 0] : starts[size, STRENGTHS]]
        folded = held[place, _FOLDED] if kind == HOLD else worth[place, _FOLDED]
        if folds == NO_COLUMN:
            _clear(folded)
        elif kind == HOLD:
            _evaluate(folded, weights[folds:], every, lows, square)
        else:
            _read_off(folded, results[folds:], every, lows, square)
        for level in range(1, LEVELS):
            start, end = starts[size, level - 1], starts[size, level]
            at = column + start - first
            if kind == HOLD:
                _evaluate(held[place, level], weights[at:], hands[start:end], lows, square)
                _add(held[place, level], held[place, level - 1])
            else:
                _read_off(worth[place, level], results[at:], hands[start:end], lows, square)
