"""The compiled engine's entry points. They trust their input: `Engine` and `Tables` check it."""

import numpy as np

from smackdown_env.batch import moves, passes
from smackdown_env.batch.layout import CLOCK_FACTS, LANES, PLAYING
from smackdown_env.batch.moves import PASS
from smackdown_env.compiled.jit import Array, compiled, i64, u64
from smackdown_env.game.rules import NOBODY


@compiled
def step_all(
    books: Array,
    shapes: Array,
    blocks: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    done: Array,
    illegal: Array,
) -> None:
    """One move at every table of a single game, with a new deal where one ends.

    `rewards` and `done` must come zeroed. With no wager a game is whole turns, so tables that
    start together stay in step: all are to draw, or all have drawn.
    """
    book, shape = books[0], shapes[0]
    for at in range(len(blocks)):
        rows = slice(at * LANES, (at + 1) * LANES)
        block, count = blocks[at], len(actions[rows])
        passes.flag_illegal(block, actions[rows], illegal[rows])
        draws = not book.wager and block.clock[0] & 1 == 0
        if book.wager and not block.skips[0]:
            for i, action in enumerate(actions[rows]):
                moves.move(book, block, i, action)
        elif draws:
            passes.draw_all(book, block, count)
        else:
            passes.decide_all(book, block, actions[rows])
        if not draws:
            passes.settle_all(book, shape, block, rewards[rows], done[rows])
        if block.skips[0]:
            passes.skip_all(book, shape, block, rewards[rows], done[rows])
        passes.observe_all(book, shape, block, observations[rows], masks[rows], players[rows])


@compiled
def deal(books: Array, blocks: Array, rows: Array, chosen: bool, stay_open: bool) -> None:
    """Start an episode at each of `rows`. If `chosen`, from the chosen deal."""
    for row in rows:
        moves.pick_game(blocks[row // LANES], row % LANES, len(books))
    for k, row in enumerate(rows):
        moves.look_ahead(books, blocks, rows, k)
        block, i = blocks[row // LANES], row % LANES
        if chosen:
            block.game[i] = block.chosen_game
        book = moves.book_of(books, block, i)
        moves.deal(book, block, i, chosen)
        for action in block.chosen_actions[: block.chosen_moves * chosen]:
            moves.move(book, block, i, i64(action))
        moves.skip_forced(book, block, i, stay_open)


@compiled
def redeal(books: Array, blocks: Array, rows: Array, stay_open: bool) -> None:
    """Deal again at each of `rows`, in the same episode and so in the same game."""
    for row in rows:
        block, i = blocks[row // LANES], row % LANES
        moves.deal(moves.book_of(books, block, i), block, i, False)
        moves.skip_forced(moves.book_of(books, block, i), block, i, stay_open)


@compiled
def play(books: Array, blocks: Array, rows: Array, actions: Array) -> None:
    """One move at each of `rows`. A game that is over stays as it is."""
    for k, row in enumerate(rows):
        moves.look_ahead(books, blocks, rows, k)
        block, i = blocks[row // LANES], row % LANES
        if block.status[i] == PLAYING:
            book = moves.book_of(books, block, i)
            moves.play(book, block, i, actions[k])
            moves.skip_forced(book, block, i, False)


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
    shapes: Array,
    blocks: Array,
    rows: Array,
    players: Array,
    observations: Array,
    masks: Array,
    games: Array,
) -> None:
    for k, row in enumerate(rows):
        moves.look_ahead(books, blocks, rows, k)
        block, i = blocks[row // LANES], row % LANES
        book, games[k] = moves.book_of(books, block, i), block.game[i]
        place = moves.seat(book.players, players[k], book.players - u64(block.first[i]))
        to_act = (block.status[i] == PLAYING) & (place == block.place[i])
        for action, legal in enumerate(moves.action_mask(block, i)):
            masks[k, action] = to_act & legal
        hand = block.hands[place, i]
        moves.observe(book, shapes[book.shape], block.clock[i], hand, place, observations[k])
        if observations.shape[1] > book.facts_at + CLOCK_FACTS:
            moves.observe_wager(book, block, i, place, observations[k])


@compiled
def showdowns(
    books: Array, shapes: Array, blocks: Array, rows: Array, facts: Array, rewards: Array
) -> None:
    everyone = (1 << np.int64(books[0].players)) - 1
    for k, row in enumerate(rows):
        moves.look_ahead(books, blocks, rows, k)
        block, i = blocks[row // LANES], row % LANES
        facts[0, k] = moves.declarer(books[0].players, block, i)
        facts[1, k], best = moves.winner(books[0], block, i)
        nobody_called = block.folded[i] | 1 << block.place[i] == everyone
        facts[2, k] = 0 if nobody_called else best
        book = moves.book_of(books, block, i)
        moves.pay(book, shapes[book.shape], block, i, rewards[k])


@compiled
def random_actions(blocks: Array, seed: int, actions: Array) -> None:
    """A uniformly random legal action for every table, at one random bit each."""
    for start in range(0, len(actions), 64):
        block, lane = blocks[start // LANES], u64(start % LANES)
        coins, chosen = moves.mix(u64(seed) + u64(start)), actions[start : start + 64]
        for bit in range(len(chosen)):
            i, coin = lane + u64(bit), np.int64(coins >> u64(bit))
            chosen[bit] = PASS * (block.clock[i] & 1) - (block.may_declare[i] & coin)
