"""The passes of a step over the first `count` tables of a block.

Where many tables need a pass, it goes over all of them in short loops with no branch, which run on
vectors, and leaves the others as they were. Where few do, their lanes are listed and go one by one.
"""

from typing import Any

import numpy as np

from smackdown_env.batch import moves
from smackdown_env.batch.intrinsics import scratch
from smackdown_env.batch.layout import PLAYING
from smackdown_env.batch.moves import DECLARE, DRAW, GOLDEN, Struct
from smackdown_env.compiled.jit import Array, i64, inlined, shared, u64
from smackdown_env.game.actions import ACTIONS
from smackdown_env.game.rules import MAX_PLAYERS, NOBODY

_CASES = MAX_PLAYERS + 1


@shared
def flag_illegal(block: Struct, actions: Array, illegal: Array) -> None:
    for i in range(len(actions)):
        drawn, action = block.clock[i] & 1 == 1, actions[i]
        illegal[i] = ((action == DRAW) == drawn) | (action == DECLARE) & (not block.may_declare[i])


@shared
def draw_all(book: Struct, block: Struct, count: int) -> None:
    """`moves.draw` wherever the mover has yet to draw."""
    if block.crowd == 1 or _count_nonzero(block.stacked, count):
        for i in range(count):
            if block.clock[i] & 1 == 0:
                moves.draw(book, block, i)
        return
    cards, held, strengths = scratch(np.int64), scratch(np.int64), scratch(np.uint8)
    for i in range(count):
        pile, drawn = moves.pile_at(block, i), block.clock[i] & 1
        card, shuffle, rest = moves.take_card(block.shuffle[i], pile, moves.size(pile))
        block.shuffle[i] = _where(drawn, block.shuffle[i], shuffle)
        block.pile[0, i], block.pile[1, i] = _where(drawn, pile, rest)
        cards[i] = _where(drawn, 0, card)
    for place in moves.places(book):
        for i in range(count):
            held[i] = _where(block.place[i] == np.uint8(place), block.hands[place, i], held[i])
    for i in range(count):
        held[i] += cards[i]
    _rate_all(book, held[:count], strengths)
    for place in moves.places(book):
        for i in range(count):
            own = block.place[i] == np.uint8(place)
            block.hands[place, i] = _where(own, held[i], block.hands[place, i])
    weakest = np.uint8(book.weakest)
    for i in range(count):
        block.may_declare[i] |= (strengths[i] >= weakest) & (block.clock[i] & 1 == 0)
        block.clock[i] |= 1


@shared
def deal_all(book: Struct, block: Struct, count: int) -> None:
    """`moves.deal` wherever a deal is over."""
    shuffles, held = scratch(np.uint64), scratch(np.int64)
    evens, odds, players, over = scratch(np.int64), scratch(np.int64), book.players, block.status
    pile, hand_size = moves.full_pile(book), book.hand_size
    cards = moves.size(pile)
    for i in range(count):
        block.random[i] += _where(over[i], u64(GOLDEN), u64(0))
        first, shuffles[i] = moves.randint(moves.mix(block.random[i]), players)
        block.first[i] = _where(over[i], np.uint8(first), block.first[i])
        evens[i], odds[i] = pile
    for place in moves.places(book):
        for position in range(hand_size):
            left = cards - hand_size * place - position
            for i in range(count):
                card, shuffles[i], rest = moves.take_card(shuffles[i], (evens[i], odds[i]), left)
                (evens[i], odds[i]), held[i] = rest, _where(position, held[i], 0) + card
        _rate_all(book, held[:count], scratch(np.uint8))
        for i in range(count):
            block.hands[place, i] = _where(over[i], held[i], block.hands[place, i])
    for i in range(count):
        block.shuffle[i] = _where(over[i], shuffles[i], block.shuffle[i])
        pile = _where(over[i], (evens[i], odds[i]), moves.pile_at(block, i))
        block.pile[0, i], block.pile[1, i] = pile
    for i in range(count):
        moves.clear(block, i, over[i] != PLAYING)


@inlined
def _rate_all(book: Struct, hands: Array, strengths: Array) -> None:
    """`moves.rated` of each hand. Only `strength_of` is not across lanes, so it stands alone."""
    for i in range(len(hands)):
        strengths[i] = moves.strength_of(book, hands[i])
    for i in range(len(hands)):
        hands[i] = moves.with_strength(hands[i], strengths[i])


@inlined
def _where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """As in `np.where`, both values are worked out first, so no branch is needed."""
    return if_true if condition else if_false


@inlined
def _count_nonzero(flags: Array, count: int) -> Any:
    total = np.uint16(0)
    for i in range(count):
        total = np.uint16(total + (flags[i] != 0))
    return np.int64(total)


@inlined
def _flatnonzero(flags: Array, count: int, lanes: Array) -> Any:
    """Put the flagged lanes first in `lanes`, and count them. A branch would be mispredicted."""
    found = u64(0)
    for i in range(count):
        lanes[found] = i
        found += u64(flags[i] != 0)
    return np.int64(found)


@shared
def decide_all(book: Struct, block: Struct, actions: Array) -> None:
    limits = book.players, book.last_clock
    if book.wager:
        for i in range(len(actions)):
            moves.bet_or_answer(limits, block, i, actions[i])
    else:
        for i in range(len(actions)):
            moves.decide(limits, block, i, actions[i])


@shared
def settle_all(book: Struct, shape: Struct, block: Struct, rewards: Array, done: Array) -> None:
    """Pay out and deal again wherever a deal has ended."""
    count, players, ends_if_void = len(done), book.players, not book.redeal
    firsts, lasts, winners = scratch(np.uint8), scratch(np.uint8), scratch(np.int8)
    for i in range(count):
        firsts[i] = lasts[i] = 0
    for place in moves.places(book):
        for i in range(count):
            firsts[i], lasts[i] = moves.contend(block, i, place, (firsts[i], lasts[i]))
    for i in range(count):
        winners[i] = moves.sole_leader(players, block, i, (firsts[i], lasts[i]))
    for i in range(count):
        done[i] = (block.status[i] != PLAYING) & ((winners[i] != NOBODY) | ends_if_void)
    lanes = scratch(np.uint64)
    ended = lanes[: _flatnonzero(block.status, count, lanes)]
    _pay_all(book, shape, block, ended, winners, rewards)
    if len(ended) > block.crowd * count:
        deal_all(book, block, count)
    else:
        for i in ended:
            moves.deal(book, block, i, False)


@inlined
def _pay_all(
    book: Struct, shape: Struct, block: Struct, ended: Array, winners: Array, rewards: Array
) -> None:
    if book.wager:
        for i in ended:
            moves.pay_to(book, shape, block, i, winners[i], rewards[i])
        return
    cases, players = scratch(np.uint16), book.players
    for i in range(len(rewards)):
        declarer = moves.declarer(players, block, i)
        cases[i] = _from_start(winners[i]) * _CASES + _from_start(declarer)
    payoffs = shape.payoffs.reshape(_CASES * _CASES, MAX_PLAYERS)
    for player in moves.places(book):
        for i in ended:
            rewards[i, player] = payoffs[cases[i], player]


@inlined
def _from_start(player: Any) -> Any:
    """NOBODY, as an index, is the last."""
    return min(np.uint8(player), np.uint8(MAX_PLAYERS))


@shared
def draw_until_choices(book: Struct, block: Struct, count: int) -> None:
    """Draw and pass at every table until it has a choice, or only the deal's last pass is left."""
    limits, to_draw = (book.players, book.last_clock), scratch(np.uint8)
    for i in range(count):
        to_draw[i] = block.clock[i] & 1 == 0
    while _count_nonzero(to_draw, count) > block.crowd * count:
        draw_all(book, block, count)
        for i in range(count):
            to_draw[i] = _pass_if_forced(limits, block, i)
    lanes = scratch(np.uint64)
    lanes = lanes[: _flatnonzero(to_draw, count, lanes)]
    while len(lanes):
        for i in lanes:
            moves.draw(book, block, i)
        left = u64(0)
        for i in lanes:
            lanes[left] = i
            left += u64(_pass_if_forced(limits, block, i))
        lanes = lanes[:left]


@inlined
def _pass_if_forced(limits: tuple[int, int], block: Struct, i: int) -> Any:
    players, last_clock = limits
    passes = (
        (not block.may_declare[i])
        & (block.clock[i] != np.uint8(last_clock))
        & (block.status[i] == PLAYING)
    )
    block.clock[i] += passes
    place = np.uint8(block.place[i] + passes)
    block.place[i] = np.uint8(0) if place == np.uint8(players) else place
    return passes


@inlined
def _play_out_forced(
    book: Struct, shape: Struct, block: Struct, i: int, rewards: Array, done: Array
) -> None:
    """A table can end only one game in a step, so a second is left with its last pass to make."""
    moves.skip_forced(book, block, i, done[i])
    if block.status[i] != PLAYING:
        moves.pay(book, shape, block, i, rewards)
        done[i] = True
        moves.deal(book, block, i, False)
        moves.skip_forced(book, block, i, done[i])


@shared
def skip_all(book: Struct, shape: Struct, block: Struct, rewards: Array, done: Array) -> None:
    count = len(done)
    draw_until_choices(book, block, count)
    if _count_nonzero(block.may_declare, count) < count:
        for i in range(count):
            if not block.may_declare[i]:
                _play_out_forced(book, shape, block, i64(i), rewards[i], done)


@shared
def observe_all(
    book: Struct, shape: Struct, block: Struct, observations: Array, masks: Array, players: Array
) -> None:
    seats = book.players
    for i in range(len(players)):
        players[i] = moves.seat(seats, block.first[i], block.place[i])
    for i in range(len(players)):
        at = ACTIONS * i  # with the stride spelt out, this runs on vectors
        masks.flat[at], masks.flat[at + 1], masks.flat[at + 2] = moves.action_mask(block, i)
    for i in range(len(players)):
        place = block.place[i]
        moves.observe(book, shape, block.clock[i], block.hands[place, i], place, observations[i])
    if book.wager:
        for i in range(len(players)):
            moves.observe_wager(book, block, i, block.place[i], observations[i])
