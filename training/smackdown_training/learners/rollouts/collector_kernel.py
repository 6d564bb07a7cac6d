"""The collector's compiled loops.

A step of a rollout is one choice at every table that is still in play, in the order of the tables.
"""

from typing import Any, NamedTuple

import numpy as np

from smackdown_env.batch import moves, passes
from smackdown_env.batch.intrinsics import prefetch, scratch
from smackdown_env.batch.layout import AHEAD, CLOCK_FACTS, LANES, PLAYING, RAN_OUT
from smackdown_env.batch.moves import DECLARE, GOLDEN, PASS
from smackdown_env.compiled.jit import Array, compiled, inlined, u64

_UNIT = np.float32(2.0**-24)


class EngineArrays(NamedTuple):
    """The compiled engine's arrays, and by deal and player the row of its latest choice."""

    books: Array
    shapes: Array
    blocks: Array
    latest: Array


class RolloutBuffer(NamedTuple):
    """A row for each choice. `Choices` says what the columns are."""

    observations: Array
    chances: Array
    declared: Array
    deals: Array
    players: Array
    following: Array


@inlined
def _uniform(block: Any, i: int) -> Any:
    """A uniform number for the table's present choice, from the deal's own stream."""
    bits = moves.mix(block.shuffle[i] + u64(GOLDEN) * u64(block.place[i] + 1))
    return np.float32(np.int32(bits >> u64(40))) * _UNIT


@inlined
def _deal_all(books: Array, block: Any, tables: int) -> None:
    """The passes over a whole block need one game. In a list, each table goes by itself."""
    if len(books) == 1:
        passes.deal_all(books[0], block, tables)
        return
    for i in range(tables):
        moves.pick_game(block, i, len(books))
    for i in range(tables):
        prefetch(books, block.game[min(i + AHEAD, tables - 1)])
        moves.deal(moves.book_of(books, block, i), block, i, False)


@inlined
def _draw_until_choices(books: Array, block: Any, tables: int) -> None:
    if len(books) == 1:
        passes.draw_until_choices(books[0], block, tables)
        return
    for i in range(tables):
        moves.skip_forced(moves.book_of(books, block, i), block, i, False)


@compiled
def rollout_step(engine: EngineArrays, buffer: RolloutBuffer, start: int, stop: int) -> int:
    """Make the choices from `start` to `stop`, store the next ones, and return where they end.

    If none has been stored yet, it deals first.
    """
    books, shapes, blocks, latest = engine
    observations, chances, declared, deals, players, following = buffer
    end, lanes, first = stop, scratch(np.int64), stop == 0
    for at in range(len(blocks)):
        block, offset = blocks[at], at * LANES
        tables, count = min(LANES, len(latest) - offset), 0
        if first:
            for i in range(tables):
                lanes[i], block.status[i] = i, RAN_OUT
            _deal_all(books, block, tables)
            count = tables
        elif len(books) > 1:
            for i in range(tables):
                prefetch(books, block.game[i] * (block.status[i] == PLAYING))
        while start < stop and deals[start] < offset + LANES:
            i = u64(deals[start] - offset)
            book = moves.book_of(books, block, i)
            declared[start] = _uniform(block, i) < chances[start]
            limits = book.players, book.last_clock
            if book.wager:
                moves.bet_or_answer(limits, block, i, DECLARE if declared[start] else PASS)
            else:
                moves.decide(limits, block, i, DECLARE if declared[start] else PASS)
            lanes[count] = i
            count, start = count + (block.status[i] == PLAYING), start + 1
        if count:
            _draw_until_choices(books, block, tables)
        for k in range(count):
            i = u64(lanes[k])
            if not block.may_declare[i]:  # only the last pass is left
                block.status[i] = RAN_OUT
                continue
            book = moves.book_of(books, block, i)
            place, deal, player = block.place[i], offset + lanes[k], moves.mover(book, block, i)
            hand = block.hands[place, i]
            moves.observe(book, shapes[book.shape], block.clock[i], hand, place, observations[end])
            if observations.shape[1] > book.facts_at + CLOCK_FACTS:
                moves.observe_wager(book, block, i, place, observations[end])
            deals[end], players[end] = deal, player
            # A player's first choice has no earlier one, so it writes to the spare last row.
            following[end], following[latest[deal, player]], latest[deal, player] = -1, end, end
            end += 1
    return end


@compiled
def reseed(engine: EngineArrays, seed: int) -> None:
    for row in range(len(engine.latest)):
        engine.blocks[row // LANES].random[row % LANES] = moves.mix(u64(seed) + u64(row))
        for player in range(engine.latest.shape[1]):
            engine.latest[row, player] = -1


@compiled
def pay(engine: EngineArrays, buffer: RolloutBuffer, by_deal: Array, payoffs: Array) -> None:
    for row in range(len(by_deal)):
        later = min(row + AHEAD, len(by_deal) - 1)
        prefetch(engine.books, engine.blocks[later // LANES].game[later % LANES])
        block, i = engine.blocks[row // LANES], row % LANES
        book = moves.book_of(engine.books, block, i)
        moves.pay(book, engine.shapes[book.shape], block, i, by_deal[row])
    for choice in range(len(payoffs)):
        payoffs[choice] = by_deal[buffer.deals[choice], buffer.players[choice]]


@compiled
def lambda_returns(
    following: Array, payoffs: Array, values: Array, gae_lambda: float, returns: Array
) -> None:
    for choice in range(len(returns) - 1, -1, -1):
        later = following[choice]
        bootstrapped = values[later] + np.float32(gae_lambda) * (returns[later] - values[later])
        returns[choice] = payoffs[choice] if later < 0 else bootstrapped
