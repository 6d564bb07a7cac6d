"""The rules again, compiled, for one table. Nothing here checks its input.

`book` is a RULEBOOK record, and `shape` its SHAPE record. A table is lane `i` of a BLOCK record.
Each move says which method of `game.deal.Deal` it mirrors.
"""

from typing import Any

import numpy as np

from smackdown_env.batch.intrinsics import (
    copy,
    leading_zeros,
    prefetch,
    spread_counts,
    which_of_eight,
)
from smackdown_env.batch.layout import (
    AHEAD,
    CLOCK_FACTS,
    DECLARED,
    LANES,
    PLAYING,
    RAN_OUT,
    RANK_BITS,
    STRENGTH_SHIFT,
)
from smackdown_env.compiled.jit import Array, inlined, shared, u64
from smackdown_env.game.actions import Action
from smackdown_env.game.deck import MAX_COMBINATIONS
from smackdown_env.game.observation import COMBINATION_AT
from smackdown_env.game.rules import NOBODY

Struct = Any
Pile = tuple[Any, ...]

DRAW, DECLARE, PASS = (action.value for action in Action)
GOLDEN = 0x9E3779B97F4A7C15  # SplitMix64's step
_COUNTS = (1 << STRENGTH_SHIFT) - 1
TOP_BITS = 0x8888888888888  # of each rank's four
_ONE_HOT = np.eye(MAX_COMBINATIONS + 1, 16, dtype=np.float32)
_EVERY_BYTE = 0x0101010101010101
_MULTIPLIER = 0xD1342543DE82EF95  # for a 64-bit congruential generator, from Steele and Vigna


# Chance


@inlined
def mix(bits: int) -> Any:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u64(27))) * u64(0x94D049BB133111EB)
    return bits ^ (bits >> u64(31))


@inlined
def randint(shuffle: int, choices: Any) -> tuple[Any, Any]:
    """A number below `choices`, from the top bits of a cheap generator; and its next state."""
    number = (shuffle >> u64(6)) * u64(choices) >> u64(58)
    return np.int64(number), shuffle * u64(_MULTIPLIER) + u64(1)


@inlined
def take_card(shuffle: int, pile: Pile, left: int) -> tuple[Any, Any, Pile]:
    """A random card, as a packed count; and the stream and the pile after it.

    It is `Deal.chance_outcomes`, sampled. Take a pile of two 2s, one 3 and three 4s:

        rank            2    3    4
        running total   2    3    6     and say that `index`, from 0 to 5, is 2
        + 127 - index   127  128  131   so the top bit is set where the total is over the index
        that bit        0    1    1     the lowest 1 is the card: a 3
        total, less it  2    2    5     which is the pile without that card

    A word holds eight totals, so one sum does eight ranks, with no look-up and no branch.
    """
    index, shuffle = randint(shuffle, left)
    lift = u64(127 - index) * u64(_EVERY_BYTE)
    even = np.int64(u64(pile[0]) + lift >> u64(7)) & _EVERY_BYTE
    odd = np.int64(u64(pile[1]) + lift >> u64(7)) & _EVERY_BYTE
    above = even | odd << RANK_BITS
    return above & -above, shuffle, (pile[0] - even, pile[1] - odd)


@inlined
def size(pile: Pile) -> Any:
    return pile[1] >> 56


@inlined
def full_pile(book: Struct) -> Pile:
    return book.full_pile[0], book.full_pile[1]


@inlined
def pile_at(block: Struct, i: int) -> Pile:
    return block.pile[0, i], block.pile[1, i]


@inlined
def _card(rank: Any) -> int:
    return 1 << RANK_BITS * int(rank)


# Hands and seats


@inlined
def strength_of(book: Struct, hand: int) -> Any:
    """`Deck.strongest`. One subtraction tests all 13 ranks, and one vector eight combinations.

    A count is at most 4, so the top bit of its four is free. Set it, and take the need away. With
    two aces, 1010 - 0010 = 1000 keeps the bit; with one, 1001 - 0010 = 0111 has borrowed it. So a
    combination is met if every top bit is kept, and the strength is the highest that is met.
    """
    met = which_of_eight(hand | TOP_BITS, book.needs, 0, TOP_BITS)
    if book.combinations >= 8:
        met |= which_of_eight(hand | TOP_BITS, book.needs, 8, TOP_BITS) << 8
    return 63 - leading_zeros(met)


@inlined
def with_strength(hand: int, new: Any) -> Any:
    return hand & _COUNTS | np.int64(new) << STRENGTH_SHIFT


@inlined
def rated(book: Struct, hand: int) -> Any:
    return with_strength(hand, strength_of(book, hand))


@inlined
def strength(hand: int) -> int:
    return hand >> STRENGTH_SHIFT


@inlined
def book_of(books: Array, block: Struct, i: int) -> Struct:
    return books[block.game[i]]


@inlined
def look_ahead(books: Array, blocks: Array, rows: Array, k: int) -> None:
    """In a list, ask for the rulebook of a table that comes a little after `rows[k]`."""
    if len(books) > 1:
        row = u64(rows[min(k + AHEAD, len(rows) - 1)])
        prefetch(books, blocks[row // u64(LANES)].game[row % u64(LANES)])


@inlined
def places(book: Struct) -> range:
    return range(np.int64(book.players))


@inlined
def seat(players: int, start: int, offset: int) -> Any:
    """`(start + offset) % players`, without a division."""
    total = u64(start) + u64(offset)
    return min(total, total - players)  # unsigned, so the wrong one is the larger


@inlined
def _player_in(book: Struct, block: Struct, i: int, place: int) -> Any:
    return seat(book.players, block.first[i], place)


@inlined
def mover(book: Struct, block: Struct, i: int) -> Any:
    return _player_in(book, block, i, block.place[i])


@inlined
def contend(block: Struct, i: int, place: int, leaders: tuple[Any, Any]) -> tuple[Any, Any]:
    """One step of `find_winner`: the first and the last place to hold the best hand so far.

    Each is a byte, with 1 more than the strength in its high half (0 for a fold), so that `max`
    keeps the strongest. Its low half breaks ties: 15 - place prefers the first, and place the last.
    If places 0 and 2 both have strength 3, the bytes end as 0x4F and 0x42.
    """
    shows = np.uint8(strength(block.hands[place, i]) + 1 << 4)
    shows = np.uint8(0) if block.folded[i] & np.uint16(1 << place) else shows
    first, last = np.uint8(shows | 15 - place), np.uint8(shows | place)
    return max(leaders[0], first), max(leaders[1], last)


@inlined
def sole_leader(players: int, block: Struct, i: int, leaders: tuple[Any, Any]) -> Any:
    """The end of `find_winner`. If one place is both the first and the last, then the bytes differ
    in just their four low bits: 0x4D ^ 0x42 is 15 for place 2 alone, but 0x4F ^ 0x42 is 13."""
    holder = np.int64(seat(players, block.first[i], leaders[1] & 15))
    return holder if leaders[0] ^ leaders[1] == 15 else NOBODY


@inlined
def winner(book: Struct, block: Struct, i: int) -> tuple[Any, Any]:
    """Of the players who have not folded, who alone is strongest, or NOBODY; and that strength."""
    leaders = np.uint8(0), np.uint8(0)
    for place in places(book):
        leaders = contend(block, i, place, leaders)
    return sole_leader(book.players, block, i, leaders), np.int64(leaders[0] >> 4) - 1


@inlined
def declarer(players: int, block: Struct, i: int) -> Any:
    last_mover = np.int64(seat(players, block.first[i], block.place[i]))
    return last_mover if block.status[i] == DECLARED else NOBODY


@inlined
def _would_redeal(book: Struct, block: Struct, i: int) -> Any:
    return book.redeal and winner(book, block, i)[0] == NOBODY


# Moves


@inlined
def clear(block: Struct, i: int, wanted: bool) -> None:
    """Set the table for a new deal, if `wanted`. Masks stand in for a branch."""
    kept = np.int16(wanted) - np.int16(1)
    block.clock[i] &= kept
    block.place[i] &= kept
    block.may_declare[i] &= kept
    block.stacked[i] &= kept
    block.status[i] &= kept
    block.wagered[i] &= kept
    block.folded[i] &= kept


@inlined
def pick_game(block: Struct, i: int, games: int) -> None:
    """For a new episode, uniformly. It reads the table's stream, and does not advance it."""
    block.game[i] = (mix(~block.random[i]) >> u64(32)) * u64(games) >> u64(32)


@inlined
def deal(book: Struct, block: Struct, i: int, stacked: bool) -> None:
    """`Deal._give_card` for the first cards: of the stream, or the chosen ones if `stacked`."""
    block.random[i] += u64(GOLDEN)
    first, shuffle = randint(mix(block.random[i]), book.players)
    if block.alternate:
        first = 1 - block.first[i]
    if stacked and block.chosen_first != NOBODY:
        first = block.chosen_first
    pile = (block.chosen_pile[0], block.chosen_pile[1]) if stacked else full_pile(book)
    left = size(pile)
    clear(block, i, True)
    block.first[i], block.stacked[i] = first, stacked
    for place in places(book):
        counts = 0
        for position in range(book.hand_size):
            at = book.hand_size * np.int64(_player_in(book, block, i, place)) + position
            if stacked and block.chosen_cards[at] >= 0:
                card = _card(block.chosen_cards[at])
            else:
                card, shuffle, pile = take_card(shuffle, pile, left)
                left -= 1
            counts += card
        block.hands[place, i] = rated(book, counts)
    (block.pile[0, i], block.pile[1, i]), block.shuffle[i] = pile, shuffle


@inlined
def draw(book: Struct, block: Struct, i: int) -> None:
    """`Deal._give_card`, for a draw."""
    place, at = block.place[i], book.hand_size * np.int64(book.players) + (block.clock[i] >> 1)
    pile = pile_at(block, i)
    card, block.shuffle[i], rest = take_card(block.shuffle[i], pile, size(pile))
    if block.stacked[i] and block.chosen_cards[at] >= 0:
        card, rest = _card(block.chosen_cards[at]), pile
    block.pile[0, i], block.pile[1, i] = rest
    block.hands[place, i] = hand = rated(book, block.hands[place, i] + card)
    block.may_declare[i] = strength(hand) >= book.weakest
    block.clock[i] += 1


@inlined
def decide(limits: tuple[int, int], block: Struct, i: int, action: int) -> None:
    """`Deal._declare` or `_pass`. Sums stand in for branches, which could not be predicted."""
    players, last_clock = limits
    declares = (action == DECLARE) & (block.may_declare[i] != 0)
    runs_out = (block.clock[i] == last_clock) & (not declares)
    passes = not (declares | runs_out)
    block.clock[i] += passes
    block.place[i] = seat(players, block.place[i], passes)
    block.may_declare[i] = False
    block.status[i] = DECLARED * declares + RAN_OUT * runs_out


@inlined
def bet_or_answer(limits: tuple[int, int], block: Struct, i: int, action: int) -> None:
    """`decide` with a wager, and `Deal._answer`. The clock stands still while players answer."""
    players, last_clock = limits
    place, answers, bold = block.place[i], block.wagered[i] != 0, action == DECLARE
    block.folded[i] |= (answers & (not bold)) << place
    block.wagered[i] += (place + 1) * (bold & (not answers))
    betting = answers | bold
    runs_out = (block.clock[i] == last_clock) & (not betting)
    block.clock[i] += not (betting | runs_out)
    block.place[i] = seat(players, place, not runs_out)
    all_answered = block.place[i] + 1 == block.wagered[i]
    block.may_declare[i] = betting & (not all_answered)
    block.status[i] = DECLARED * all_answered + RAN_OUT * runs_out


@inlined
def move(book: Struct, block: Struct, i: int, action: int) -> None:
    """Make the mover's move. One that is not allowed becomes a draw, or else a pass."""
    if block.clock[i] & 1 == 0:
        draw(book, block, i)
    elif book.wager:
        bet_or_answer((book.players, book.last_clock), block, i, action)
    else:
        decide((book.players, book.last_clock), block, i, action)


@inlined
def play(book: Struct, block: Struct, i: int, action: int) -> None:
    move(book, block, i, action)
    if block.status[i] != PLAYING:
        _redeal_if_void(book, block, i)


@shared
def _redeal_if_void(book: Struct, block: Struct, i: int) -> None:
    if not block.stop_at_void and _would_redeal(book, block, i):
        deal(book, block, i, False)


@shared
def skip_forced(book: Struct, block: Struct, i: Any, stay_open: bool) -> None:
    """Make moves until there is a choice. `stay_open` leaves one that would end the game."""
    while block.status[i] == PLAYING and block.skips[mover(book, block, i)]:
        if block.may_declare[i]:
            return
        if stay_open and block.clock[i] == book.last_clock and not _would_redeal(book, block, i):
            return
        play(book, block, i, PASS)


# What the players see and get


@inlined
def action_mask(block: Struct, i: int) -> tuple[Any, Any, Any]:
    """Whether the mover may draw, declare and pass."""
    drawn = np.uint8(block.clock[i] & 1)
    return np.uint8(drawn ^ 1), block.may_declare[i], drawn


@inlined
def observe(
    book: Struct, shape: Struct, clock: int, hand: int, place: int, observation: Array
) -> None:
    """All but the entry that only a wager has."""
    spread_counts(observation, hand)  # the last three spill over, and are then overwritten
    one_hot, facts_at = _ONE_HOT[u64(strength(hand))], book.facts_at
    copy(observation, COMBINATION_AT, one_hot, 8)  # a length that is a constant is much quicker
    if facts_at > COMBINATION_AT + 8:
        copy(observation, COMBINATION_AT, one_hot, facts_at - COMBINATION_AT)
    copy(observation, facts_at, shape.facts[place, clock], CLOCK_FACTS)


@inlined
def observe_wager(book: Struct, block: Struct, i: int, place: int, observation: Array) -> None:
    answering = (block.wagered[i] != 0) & (block.wagered[i] != place + 1)
    observation[u64(book.facts_at + CLOCK_FACTS)] = answering


@inlined
def pay(book: Struct, shape: Struct, block: Struct, i: int, rewards: Array) -> None:
    pay_to(book, shape, block, i, winner(book, block, i)[0], rewards)


@inlined
def pay_to(book: Struct, shape: Struct, block: Struct, i: int, won: int, rewards: Array) -> None:
    paid = shape.payoffs[won, declarer(book.players, block, i)]
    for player in places(book):
        rewards[player] = paid[player]
    if book.wager and won != NOBODY:  # the table has everyone calling, so folders get a refund
        refunds = 0.0
        for place in places(book):
            player = _player_in(book, block, i, place)
            refund = book.wager * (block.folded[i] >> place & 1)
            rewards[player], refunds = paid[player] + refund, refunds + refund
        rewards[won] = paid[won] - refunds
