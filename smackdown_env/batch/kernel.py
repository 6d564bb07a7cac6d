"""The compiled engine's entry points. They trust their input: `Engine` and `Tables` check it."""

import numpy as np

from smackdown_env.batch import moves, passes
from smackdown_env.batch.layout import LANES, PLAYING
from smackdown_env.batch.moves import PASS
from smackdown_env.compiled.jit import Array, compiled, u64
from smackdown_env.game.rules import NOBODY


@compiled
def step_all(
    books: Array,
    blocks: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    done: Array,
    illegal: Array,
) -> None:
    """One move at every table, with a new game where one ends.

    `rewards` and `done` must come zeroed. With no wager a game is whole turns, so tables that
    start together stay in step: all are to draw, or all have drawn.
    """
    book = books[0]
    for at in range(len(blocks)):
        rows = slice(at * LANES, (at + 1) * LANES)
        block, count = blocks[at], len(actions[rows])
        passes.review_all(block, actions[rows], illegal[rows])
        draws = not book.wager and block.clock[0] & 1 == 0
        if book.wager and not book.skips[0]:
            for i, action in enumerate(actions[rows]):
                moves.move(book, block, i, action)
        elif draws:
            passes.draw_all(book, block, count)
        else:
            passes.decide_all(book, block, actions[rows])
        if not draws:
            passes.settle_all(book, block, rewards[rows], done[rows])
        if book.skips[0]:
            passes.skip_all(book, block, rewards[rows], done[rows])
        passes.observe_all(book, block, observations[rows], masks[rows], players[rows])


@compiled
def deal(books: Array, blocks: Array, rows: Array, chosen: bool, stay_open: bool) -> None:
    """Start a game at each of `rows`. If `chosen`, from the chosen deal in the book."""
    book = books[0]
    for row in rows:
        block, i = blocks[row // LANES], row % LANES
        moves.deal(book, block, i, chosen)
        for action in book.chosen_actions[: book.chosen_moves * chosen]:
            moves.move(book, block, i, action)
        moves.skip_forced(book, block, i, stay_open)


@compiled
def play(books: Array, blocks: Array, rows: Array, actions: Array) -> None:
    """One move at each of `rows`. A game that is over stays as it is."""
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        if block.status[i] == PLAYING:
            moves.play(books[0], block, i, actions[k])
            moves.skip_forced(books[0], block, i, False)


@compiled
def movers(books: Array, blocks: Array, rows: Array, players: Array) -> None:
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        mover = np.int64(moves.mover(books[0], block, i))
        players[k] = mover | NOBODY * (block.status[i] != PLAYING)  # NOBODY has every bit set


@compiled
def keep_waiting(
    books: Array, blocks: Array, seating: Array, rows: Array, players: Array, whose: Array
) -> int:
    """Move to the front of `rows` those whose mover has a policy, and count them."""
    count = 0
    for row in rows:
        block, i = blocks[row // LANES], row % LANES
        player = moves.mover(books[0], block, i)
        rows[count], players[count], whose[count] = row, player, seating[row, player]
        count += (block.status[i] == PLAYING) & (seating[row, player] != NOBODY)
    return count


@compiled
def observe(
    books: Array,
    blocks: Array,
    rows: Array,
    players: Array,
    observations: Array,
    masks: Array,
) -> None:
    book = books[0]
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        place = moves.seat(book.players, players[k], book.players - u64(block.first[i]))
        to_act = (block.status[i] == PLAYING) & (place == block.place[i])
        for action, legal in enumerate(moves.mask_of(block, i)):
            masks[k, action] = to_act & legal
        moves.observe(book, block.clock[i], block.hands[place, i], place, observations[k])
        if book.wager:
            moves.observe_wager(block, i, place, observations[k])


@compiled
def showdowns(books: Array, blocks: Array, rows: Array, facts: Array, rewards: Array) -> None:
    everyone = (1 << np.int64(books[0].players)) - 1
    for k, row in enumerate(rows):
        block, i = blocks[row // LANES], row % LANES
        facts[0, k] = moves.declarer(books[0].players, block, i)
        facts[1, k], best = moves.winner(books[0], block, i)
        nobody_called = block.folded[i] | 1 << block.place[i] == everyone
        facts[2, k] = 0 if nobody_called else best
        moves.pay(books[0], block, i, rewards[k])


@compiled
def random_actions(blocks: Array, seed: int, actions: Array) -> None:
    """A uniformly random legal action for every table, at one random bit each."""
    for start in range(0, len(actions), 64):
        block, lane = blocks[start // LANES], u64(start % LANES)
        coins, chosen = moves.mix(u64(seed) + u64(start)), actions[start : start + 64]
        for bit in range(len(chosen)):
            i, coin = lane + u64(bit), np.int64(coins >> u64(bit))
            chosen[bit] = PASS * (block.clock[i] & 1) - (block.may_declare[i] & coin)
