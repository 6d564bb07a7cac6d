"""The rules again, compiled. Nothing here checks its input: `Engine` and `Tables` do that.

`book` is a RULEBOOK record, `table` a TABLE record, and `hands` that table's packed hands by
place. They are one file because Numba notices a change only in the file of a cached kernel.
"""

from typing import Any

import numpy as np

from smackdown_env.actions import ACTIONS, Action
from smackdown_env.batch.records import (
    DECLARED,
    FACTS,
    GATHER,
    KEY_SHIFT,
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
_BLOCK = 256  # tables that go through all the passes of a step together, while they are in cache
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
def _pick(shuffle: int, choices: int) -> tuple[Any, Any]:
    """A number below `choices`, from the top bits of a cheap generator; and its next state."""
    number = (shuffle >> u64(6)) * u64(choices) >> u64(58)
    return np.int64(number), shuffle * u64(_MULTIPLIER) + u64(1)


@inlined
def _take_card(table: Record, left: Any, shuffle: int) -> tuple[int, Any]:
    """A random one of the `left` cards in the pile, as a packed count; and the next state."""
    index, shuffle = _pick(shuffle, left)
    # The totals that exceed the index are those of the card's rank and above.
    return _card(lower_above(table.pile, index)), shuffle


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
def _player_in(book: Record, table: Record, place: int) -> Any:
    player = u64(table.first) + u64(place)
    return min(player, player - book.players)  # unsigned, so the wrong one is the larger


@inlined
def _mover(book: Record, table: Record) -> Any:
    return _player_in(book, table, book.place_at[table.clock])


@inlined
def _has_combination(book: Record, table: Record, hands: Array) -> bool:
    return _strength(hands[book.place_at[table.clock]]) > 0


@inlined
def _winner(book: Record, table: Record, hands: Array) -> tuple[int, int]:
    """The player who alone shows the highest strength, or NOBODY; and that strength."""
    best, holder, shared = -1, 0, False
    for place in range(len(hands)):
        strength = _strength(hands[place])
        shared = (strength == best) | (shared & (strength < best))
        holder = place if strength > best else holder
        best = max(best, strength)
    return (NOBODY if shared else int(np.int64(_player_in(book, table, holder)))), best


@inlined
def _declarer(book: Record, table: Record) -> Any:
    return np.int64(_mover(book, table)) if table.status == DECLARED else NOBODY


@inlined
def _would_redeal(book: Record, table: Record, hands: Array) -> Any:
    return book.redeal and _winner(book, table, hands)[0] == NOBODY


# Moves


@inlined
def _deal(book: Record, table: Record, hands: Array, stacked: bool) -> None:
    """The next deal of the table's stream, but with the chosen cards if `stacked`."""
    table.random += u64(_GOLDEN)
    first, shuffle = _pick(_mix(table.random), book.players)
    if stacked and book.chosen_first != NOBODY:
        first = book.chosen_first
    copy(table.pile, 0, book.piles[u64(stacked)], PILE_BYTES)
    left = np.int64(table.pile[RANKS - 1])
    table.first, table.stacked, table.clock, table.status = first, stacked, 0, PLAYING
    for place in range(len(hands)):
        counts = 0
        for position in range(HAND_SIZE):
            at = HAND_SIZE * np.int64(_player_in(book, table, place)) + position
            if stacked and book.chosen_cards[at] >= 0:
                card = _card(book.chosen_cards[at])
            else:
                card, shuffle = _take_card(table, left, shuffle)
                left -= 1
            counts += card
        hands[place] = _rated(book, counts)
    table.left, table.shuffle = left, shuffle


@inlined
def _deal_afresh(book: Record, table: Record, hands: Array) -> None:
    _deal(book, table, hands, False)


@inlined
def _draw(book: Record, table: Record, hands: Array) -> None:
    clock = np.int64(table.clock)
    place, at = book.place_at[table.clock], HAND_SIZE * len(hands) + (clock >> 1)
    counts = hands[place] & _COUNTS
    if table.stacked and book.chosen_cards[at] >= 0:
        card = _card(book.chosen_cards[at])
    else:
        card, table.shuffle = _take_card(table, table.left, table.shuffle)
        table.left -= 1
    hands[place] = _rated(book, counts + card)
    table.clock = clock + 1


@inlined
def _decide(book: Record, table: Record, hands: Array, action: int) -> bool:
    """Declare, or else pass. Says whether the action was allowed."""
    # Sums in place of branches, since no processor can predict who declares.
    declares = (action == DECLARE) & _has_combination(book, table, hands)
    runs_out = (table.clock == book.last_clock) & (not declares)
    table.clock += not (declares | runs_out)
    table.status = DECLARED * declares + RAN_OUT * runs_out
    return bool(declares | (action == PASS))


@inlined
def _play(book: Record, table: Record, hands: Array, action: int) -> None:
    """Make the mover's move. One that is not allowed becomes a draw, or else a pass."""
    if table.clock & 1 == 0:
        _draw(book, table, hands)
    else:
        _decide(book, table, hands, action)
        _redeal_if_void(book, table, hands)


@shared
def _redeal_if_void(book: Record, table: Record, hands: Array) -> None:
    if table.status != PLAYING and _would_redeal(book, table, hands):
        _deal_afresh(book, table, hands)


@shared
def _skip_forced(book: Record, table: Record, hands: Array, stay_open: bool) -> None:
    """Make moves until there is a choice. `stay_open` leaves one that would end the game."""
    while table.status == PLAYING and book.skips[_mover(book, table)]:
        if table.clock & 1 and _has_combination(book, table, hands):
            return
        if stay_open and table.clock == book.last_clock and not _would_redeal(book, table, hands):
            return
        _play(book, table, hands, PASS)


@inlined
def _observe(book: Record, clock: int, hand: int, place: int, observation: Array) -> None:
    counts = hand & _COUNTS
    for rank in range(0, RANKS, 4):  # the last four spill over, and are then overwritten
        copy(observation, rank, book.four_ranks[counts >> RANK_BITS * rank & 0xFFFF], 4)
    copy(observation, COMBINATION_AT, book.one_hot[u64(_strength(hand))], STRENGTHS)
    copy(observation, FACTS_AT, book.facts[clock, place], FACTS)


@inlined
def _pay(book: Record, table: Record, hands: Array, rewards: Array) -> int:
    """Write the payoffs, and return the winner."""
    winner, _ = _winner(book, table, hands)
    paid = book.payoffs[winner, _declarer(book, table)]
    for player in range(len(hands)):
        rewards[player] = paid[player]
    return winner


# The passes of a step. Several short loops run much faster than one long one.


@shared
def _draw_all(
    book: Record, tables: Array, all_hands: Array, actions: Array, illegal: Array
) -> None:
    for i in range(len(tables)):
        _draw(book, tables[i], all_hands[i])
    for i in range(len(tables)):
        illegal[i] = actions[i] != DRAW


@shared
def _decide_all(
    book: Record, tables: Array, all_hands: Array, actions: Array, illegal: Array
) -> None:
    for i in range(len(tables)):
        illegal[i] = not _decide(book, tables[i], all_hands[i], actions[i])
    if book.skips[0]:
        for i in range(len(tables)):
            _redeal_if_void(book, tables[i], all_hands[i])
            _skip_forced(book, tables[i], all_hands[i], False)


@shared
def _settle_all(
    book: Record, tables: Array, all_hands: Array, rewards: Array, done: Array, shown: Array
) -> None:
    """Pay out and deal again wherever all have shown. `shown` is room to list those tables."""
    count = 0
    for i in range(len(tables)):
        shown[u64(count)] = i
        count += tables[i].status != PLAYING
    for i in shown[:count]:
        table, hands = tables[i], all_hands[i]
        done[i] = (_pay(book, table, hands, rewards[i]) != NOBODY) | (not book.redeal)
        _deal_afresh(book, table, hands)
        if book.skips[0]:
            _skip_forced(book, table, hands, True)


@shared
def _observe_all(
    book: Record, tables: Array, all_hands: Array, observations: Array, masks: Array, players: Array
) -> None:
    for i in range(len(tables)):
        table = tables[i]
        clock, place = table.clock, book.place_at[table.clock]
        hand, player = all_hands[i, place], _player_in(book, table, place)
        _observe(book, clock, hand, place, observations[i])
        copy(masks[i], 0, book.mover_masks[clock & 1, u64(_strength(hand))], ACTIONS)
        players[i] = player


# Kernels


@compiled
def step_all(
    books: Array,
    tables: Array,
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
    book, drawing = books[0], tables[0].clock & 1 == 0
    for start in range(0, len(tables), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block, hands = tables[rows], all_hands[rows]
        if drawing:
            _draw_all(book, block, hands, actions[rows], illegal[rows])
        else:
            _decide_all(book, block, hands, actions[rows], illegal[rows])
            _settle_all(book, block, hands, rewards[rows], done[rows], players[rows])
        _observe_all(book, block, hands, observations[rows], masks[rows], players[rows])


@compiled
def deal(
    books: Array, tables: Array, all_hands: Array, rows: Array, chosen: bool, stay_open: bool
) -> None:
    """Start a game at each of `rows`. If `chosen`, from the chosen deal in the book."""
    for i in rows:
        _deal(books[0], tables[i], all_hands[i], chosen)
        _skip_forced(books[0], tables[i], all_hands[i], stay_open)


@compiled
def play(books: Array, tables: Array, all_hands: Array, rows: Array, actions: Array) -> None:
    """One move at each of `rows`. A game that is over stays as it is."""
    for k, i in enumerate(rows):
        if tables[i].status == PLAYING:
            _play(books[0], tables[i], all_hands[i], actions[k])
            _skip_forced(books[0], tables[i], all_hands[i], False)


@compiled
def movers(books: Array, tables: Array, rows: Array, players: Array) -> None:
    for k, i in enumerate(rows):
        players[k] = (
            np.int64(_mover(books[0], tables[i])) if tables[i].status == PLAYING else NOBODY
        )


@compiled
def keep_waiting(
    books: Array, tables: Array, seating: Array, rows: Array, players: Array, whose: Array
) -> int:
    """Move to the front of `rows` those whose mover has a policy, and count them."""
    count = 0
    for i in rows:
        player = _mover(books[0], tables[i])
        rows[count], players[count], whose[count] = i, player, seating[i, player]
        count += (tables[i].status == PLAYING) & (seating[i, player] != NOBODY)
    return count


@compiled
def observe(
    books: Array,
    tables: Array,
    all_hands: Array,
    rows: Array,
    players: Array,
    observations: Array,
    masks: Array,
) -> None:
    book = books[0]
    for k, i in enumerate(rows):
        table, hands = tables[i], all_hands[i]
        place = players[k] - table.first
        place += len(hands) if place < 0 else 0
        to_act = table.status == PLAYING and place == book.place_at[table.clock]
        mask = book.mover_masks[table.clock & 1, u64(_strength(hands[place]))]
        for action in range(ACTIONS):
            masks[k, action] = mask[action] * to_act
        _observe(book, table.clock, hands[place], place, observations[k])


@compiled
def showdowns(
    books: Array, tables: Array, all_hands: Array, rows: Array, facts: Array, rewards: Array
) -> None:
    for k, i in enumerate(rows):
        facts[0, k] = _declarer(books[0], tables[i])
        facts[1, k], facts[2, k] = _winner(books[0], tables[i], all_hands[i])
        _pay(books[0], tables[i], all_hands[i], rewards[k])


@compiled
def random_actions(masks: Array, seed: int, actions: Array) -> None:
    """A uniformly random legal action for each mask, at one random bit a table."""
    for start in range(0, len(actions), 64):
        coins = _mix(u64(seed) + u64(start))
        for bit in range(min(64, len(actions) - start)):
            i = u64(start + bit)
            coin = np.int64(coins >> u64(bit)) & 1
            actions[i] = PASS * masks[i, PASS] - (masks[i, DECLARE] & coin)
