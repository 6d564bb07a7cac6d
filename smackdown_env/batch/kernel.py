"""The rules again, compiled. Nothing here checks its input: `Engine` and `Tables` do that.

`book` is a RULEBOOK record. A table is lane `i` of a BLOCK record, with its packed `hands` by
place. This is one file because Numba notices a change only in the file of a cached kernel.
"""

from typing import Any

import numpy as np

from smackdown_env.actions import Action
from smackdown_env.batch.records import (
    DECLARED,
    FACTS,
    GATHER,
    KEY_SHIFT,
    LANES,
    PLAYING,
    RAN_OUT,
    RANK_BITS,
    STRENGTH_SHIFT,
    TOP_BITS,
    TOP_UP,
)
from smackdown_env.batch.wide import PILE_BYTES, copy, lower_above
from smackdown_env.cards import RANKS
from smackdown_env.combinations import STRENGTHS
from smackdown_env.jit import compiled, inlined, shared
from smackdown_env.observation import COMBINATION_AT, FACTS_AT
from smackdown_env.rules import HAND_SIZE, NOBODY

Array = Any  # Numba infers the real types
Record = Any
u64: Any = np.uint64  # an unsigned index spares Numba its test for a negative one

DRAW, DECLARE, PASS = (action.value for action in Action)
_COUNTS = (1 << STRENGTH_SHIFT) - 1
_GOLDEN = 0x9E3779B97F4A7C15  # SplitMix64's step
_MULTIPLIER = 0xD1342543DE82EF95  # for a 64-bit congruential generator, from Steele and Vigna


# Chance


@inlined
def _mix(bits: int) -> Any:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@inlined
def _pick(shuffle: int, choices: Any) -> tuple[Any, Any]:
    """A number below `choices`, from the top bits of a cheap generator; and its next state."""
    number = (shuffle >> u64(6)) * u64(choices) >> u64(58)
    return np.int64(number), shuffle * u64(_MULTIPLIER) + u64(1)


@inlined
def _next_index(block: Record, i: int) -> Any:
    """Which of the cards left in the pile comes next."""
    index, block.shuffle[i] = _pick(block.shuffle[i], block.left[i])
    return index


@inlined
def _take_card(block: Record, i: int, index: int) -> int:
    """That card, as a packed count. The totals above the index are its rank's and higher ones."""
    return _card(lower_above(block.pile[i], index))


@inlined
def _card(rank: Any) -> int:
    return 1 << RANK_BITS * int(rank)


# Hands and seats


@inlined
def _rated(book: Record, counts: int) -> Any:
    """Packed counts, with their strength added."""
    key = u64((counts + TOP_UP) & TOP_BITS) * u64(GATHER) >> u64(KEY_SHIFT)
    return counts | np.int64(book.strength_of[key]) << STRENGTH_SHIFT


@inlined
def _strength(hand: int) -> int:
    return hand >> STRENGTH_SHIFT


@inlined
def _seat(players: int, start: int, offset: int) -> Any:
    """`(start + offset) % players`, without a division."""
    seat = u64(start) + u64(offset)
    return min(seat, seat - players)  # unsigned, so the wrong one is the larger


@inlined
def _player_in(book: Record, block: Record, i: int, place: int) -> Any:
    return _seat(book.players, block.first[i], place)


@inlined
def _mover(book: Record, block: Record, i: int) -> Any:
    return _player_in(book, block, i, block.place[i])


@inlined
def _winner(book: Record, block: Record, i: int, hands: Array) -> tuple[int, int]:
    """The player who alone shows the highest strength, or NOBODY; and that strength."""
    best, holder, shared = -1, 0, False
    for place in range(len(hands)):
        strength = _strength(hands[place])
        shared = (strength == best) | (shared & (strength < best))
        holder = place if strength > best else holder
        best = max(best, strength)
    return (NOBODY if shared else int(np.int64(_player_in(book, block, i, holder)))), best


@inlined
def _declarer(book: Record, block: Record, i: int) -> Any:
    return np.int64(_mover(book, block, i)) if block.status[i] == DECLARED else NOBODY


@inlined
def _would_redeal(book: Record, block: Record, i: int, hands: Array) -> Any:
    return book.redeal and _winner(book, block, i, hands)[0] == NOBODY


# Moves


@inlined
def _deal(book: Record, block: Record, i: int, hands: Array, stacked: bool) -> None:
    """The next deal of the table's stream, but with the chosen cards if `stacked`."""
    block.random[i] += u64(_GOLDEN)
    first, shuffle = _pick(_mix(block.random[i]), book.players)
    if stacked and book.chosen_first != NOBODY:
        first = book.chosen_first
    copy(block.pile[i], 0, book.piles[u64(stacked)], PILE_BYTES)
    left = np.int64(block.pile[i, RANKS - 1])
    block.first[i], block.stacked[i], block.status[i] = first, stacked, PLAYING
    block.clock[i] = block.place[i] = block.may_declare[i] = 0
    for place in range(len(hands)):
        counts = 0
        for position in range(HAND_SIZE):
            at = HAND_SIZE * np.int64(_player_in(book, block, i, place)) + position
            if stacked and book.chosen_cards[at] >= 0:
                card = _card(book.chosen_cards[at])
            else:
                index, shuffle = _pick(shuffle, left)
                card, left = _take_card(block, i, index), left - 1
            counts += card
        hands[place] = _rated(book, counts)
    block.left[i], block.shuffle[i] = left, shuffle


@inlined
def _deal_afresh(book: Record, block: Record, i: int, hands: Array) -> None:
    _deal(book, block, i, hands, False)


@inlined
def _draw(book: Record, block: Record, i: int, hands: Array, index: int) -> None:
    place, at = block.place[i], HAND_SIZE * len(hands) + (block.clock[i] >> 1)
    counts = hands[place] & _COUNTS
    if block.stacked[i] and book.chosen_cards[at] >= 0:
        card = _card(book.chosen_cards[at])
    else:
        card = _take_card(block, i, index)
        block.left[i] -= 1
    hands[place] = hand = _rated(book, counts + card)
    block.may_declare[i] = _strength(hand) > 0
    block.clock[i] += 1


@inlined
def _decide(limits: tuple[int, int], block: Record, i: int, action: int) -> None:
    """Declare, or else pass. Sums stand in for branches, as nobody can predict who declares."""
    players, last_clock = limits
    declares = (action == DECLARE) & (block.may_declare[i] != 0)
    runs_out = (block.clock[i] == last_clock) & (not declares)
    passes = not (declares | runs_out)
    block.clock[i] += passes
    block.place[i] = _seat(players, block.place[i], passes)
    block.may_declare[i] = False
    block.status[i] = DECLARED * declares + RAN_OUT * runs_out


@inlined
def _play(book: Record, block: Record, i: int, hands: Array, action: int) -> None:
    """Make the mover's move. One that is not allowed becomes a draw, or else a pass."""
    if block.clock[i] & 1 == 0:
        _draw(book, block, i, hands, _next_index(block, i))
    else:
        _decide((book.players, book.last_clock), block, i, action)
        _redeal_if_void(book, block, i, hands)


@shared
def _redeal_if_void(book: Record, block: Record, i: int, hands: Array) -> None:
    if block.status[i] != PLAYING and _would_redeal(book, block, i, hands):
        _deal_afresh(book, block, i, hands)


@shared
def _skip_forced(book: Record, block: Record, i: Any, hands: Array, stay_open: bool) -> None:
    """Make moves until there is a choice. `stay_open` leaves one that would end the game."""
    while block.status[i] == PLAYING and book.skips[_mover(book, block, i)]:
        if block.may_declare[i]:
            return
        if (
            stay_open
            and block.clock[i] == book.last_clock
            and not _would_redeal(book, block, i, hands)
        ):
            return
        _play(book, block, i, hands, PASS)


@inlined
def _write_mask(block: Record, i: int, mask: Array, to_act: bool) -> None:
    drawn, may_declare = block.clock[i] & 1, block.may_declare[i]
    mask[DRAW], mask[DECLARE], mask[PASS] = to_act & ~drawn, to_act & may_declare, to_act & drawn


@inlined
def _observe(book: Record, clock: int, hand: int, place: int, observation: Array) -> None:
    counts = hand & _COUNTS
    for rank in range(0, RANKS, 4):  # the last four spill over, and are then overwritten
        copy(observation, rank, book.four_ranks[counts >> RANK_BITS * rank & 0xFFFF], 4)
    copy(observation, COMBINATION_AT, book.one_hot[u64(_strength(hand))], STRENGTHS)
    copy(observation, FACTS_AT, book.facts[clock, place], FACTS)


@inlined
def _pay(book: Record, block: Record, i: int, hands: Array, rewards: Array) -> int:
    """Write the payoffs, and return the winner."""
    winner, _ = _winner(book, block, i, hands)
    paid = book.payoffs[winner, _declarer(book, block, i)]
    for player in range(len(hands)):
        rewards[player] = paid[player]
    return winner


# The passes of a step over a block. Short loops run faster, and the simplest run on vectors.


@shared
def _draw_all(book: Record, block: Record, all_hands: Array, indices: Array) -> None:
    for i in range(len(all_hands)):
        indices[i] = _next_index(block, i)
    for i in range(len(all_hands)):
        _draw(book, block, i, all_hands[i], indices[i])


@shared
def _decide_all(book: Record, block: Record, all_hands: Array, actions: Array) -> None:
    limits = book.players, book.last_clock
    for i in range(len(all_hands)):
        _decide(limits, block, i, actions[i])
    if book.skips[0]:
        for i in range(len(all_hands)):
            _redeal_if_void(book, block, i, all_hands[i])
            _skip_forced(book, block, i, all_hands[i], False)


@shared
def _settle_all(
    book: Record, block: Record, all_hands: Array, rewards: Array, done: Array, shown: Array
) -> None:
    """Pay out and deal again wherever all have shown. `shown` is room to list those tables."""
    count = 0
    for i in range(len(all_hands)):
        shown[u64(count)] = i
        count += block.status[i] != PLAYING
    for k in range(count):
        i = u64(shown[k])
        hands = all_hands[i]
        done[i] = (_pay(book, block, i, hands, rewards[i]) != NOBODY) | (not book.redeal)
        _deal_afresh(book, block, i, hands)
        if book.skips[0]:
            _skip_forced(book, block, np.int64(i), hands, True)


@shared
def _observe_all(
    book: Record, block: Record, all_hands: Array, observations: Array, masks: Array, players: Array
) -> None:
    seats = book.players
    for i in range(len(all_hands)):
        players[i] = _seat(seats, block.first[i], block.place[i])
    for i in range(len(all_hands)):
        _write_mask(block, i, masks[i], True)
    for i in range(len(all_hands)):
        place = block.place[i]
        _observe(book, block.clock[i], all_hands[i, place], place, observations[i])


@shared
def _review_all(block: Record, actions: Array, illegal: Array) -> None:
    for i in range(len(actions)):
        drawn, action = block.clock[i] & 1 == 1, actions[i]
        illegal[i] = ((action == DRAW) == drawn) | (action == DECLARE) & (not block.may_declare[i])


# Kernels


@compiled
def step_all(
    books: Array,
    blocks: Array,
    all_hands: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    done: Array,
    illegal: Array,
) -> None:
    """One move at every table, with a new game where one ends.

    `rewards` and `done` must come zeroed. A game is whole turns, so tables that start together
    stay in step: all are to draw, or all have drawn.
    """
    book = books[0]
    for at in range(len(blocks)):
        rows = slice(at * LANES, (at + 1) * LANES)
        block, hands, scratch = blocks[at], all_hands[rows], players[rows]
        _review_all(block, actions[rows], illegal[rows])
        if block.clock[0] & 1 == 0:
            _draw_all(book, block, hands, scratch)
        else:
            _decide_all(book, block, hands, actions[rows])
            _settle_all(book, block, hands, rewards[rows], done[rows], scratch)
        _observe_all(book, block, hands, observations[rows], masks[rows], players[rows])


@compiled
def deal(
    books: Array, blocks: Array, all_hands: Array, rows: Array, chosen: bool, stay_open: bool
) -> None:
    """Start a game at each of `rows`. If `chosen`, from the chosen deal in the book."""
    for row in rows:
        block, i = blocks[row // LANES], row % LANES
        _deal(books[0], block, i, all_hands[row], chosen)
        _skip_forced(books[0], block, i, all_hands[row], stay_open)


@compiled
def play(books: Array, blocks: Array, all_hands: Array, rows: Array, actions: Array) -> None:
    """One move at each of `rows`. A game that is over stays as it is."""
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        if block.status[i] == PLAYING:
            _play(books[0], block, i, all_hands[row], actions[k])
            _skip_forced(books[0], block, i, all_hands[row], False)


@compiled
def movers(books: Array, blocks: Array, rows: Array, players: Array) -> None:
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        mover = np.int64(_mover(books[0], block, i))
        players[k] = mover | NOBODY * (block.status[i] != PLAYING)  # NOBODY has every bit set


@compiled
def keep_waiting(
    books: Array, blocks: Array, seating: Array, rows: Array, players: Array, whose: Array
) -> int:
    """Move to the front of `rows` those whose mover has a policy, and count them."""
    count = 0
    for row in rows:
        block, i = blocks[row // LANES], row % LANES
        player = _mover(books[0], block, i)
        rows[count], players[count], whose[count] = row, player, seating[row, player]
        count += (block.status[i] == PLAYING) & (seating[row, player] != NOBODY)
    return count


@compiled
def observe(
    books: Array,
    blocks: Array,
    all_hands: Array,
    rows: Array,
    players: Array,
    observations: Array,
    masks: Array,
) -> None:
    book = books[0]
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        place = _seat(book.players, players[k], book.players - u64(block.first[i]))
        _write_mask(block, i, masks[k], (block.status[i] == PLAYING) & (place == block.place[i]))
        _observe(book, block.clock[i], all_hands[row, place], place, observations[k])


@compiled
def showdowns(
    books: Array, blocks: Array, all_hands: Array, rows: Array, facts: Array, rewards: Array
) -> None:
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        facts[0, k] = _declarer(books[0], block, i)
        facts[1, k], facts[2, k] = _winner(books[0], block, i, all_hands[row])
        _pay(books[0], block, i, all_hands[row], rewards[k])


@compiled
def random_actions(blocks: Array, seed: int, actions: Array) -> None:
    """A uniformly random legal action for every table, at one random bit each."""
    for start in range(0, len(actions), 64):
        block, lane = blocks[start // LANES], u64(start % LANES)
        coins, chosen = _mix(u64(seed) + u64(start)), actions[start : start + 64]
        for bit in range(len(chosen)):
            i, coin = lane + u64(bit), np.int64(coins >> u64(bit))
            chosen[bit] = PASS * (block.clock[i] & 1) - (block.may_declare[i] & coin)
