"""The collector's compiled loops. `log` is its arrays, with a row for each choice.

Choices are made in waves: one at every table that is still in play, in the order of the tables.
"""

from typing import Any

import numpy as np

from smackdown_agents.one_hot_kernel import declaring
from smackdown_env.batch import moves, passes
from smackdown_env.batch.intrinsics import scratch
from smackdown_env.batch.layout import LANES, PLAYING, RAN_OUT
from smackdown_env.batch.moves import DECLARE, GOLDEN, PASS
from smackdown_env.compiled.jit import Array, compiled, i64, inlined, shared, u64

_UNIT = np.float32(2.0**-24)


@inlined
def _toss(block: Any, i: int) -> Any:
    """A uniform number for the table's present choice, from the deal's own stream."""
    bits = moves.mix(block.shuffle[i] + u64(GOLDEN) * u64(block.place[i] + 1))
    return np.float32(np.int32(bits >> u64(40))) * _UNIT


@shared
def _next_wave(engine: Any, log: Any, start: int, stop: int, first: bool) -> int:
    """Make the choices from `start` to `stop`, or else deal; log the next; and return their end."""
    books, blocks, latest = engine
    observations, chances, declared, deals, players, following = log
    book, end, lanes = books[0], stop, scratch(np.int64)
    limits = book.players, book.last_clock
    for at in range(len(blocks)):
        block, offset = blocks[at], at * LANES
        tables = min(LANES, len(latest) - offset)
        count = tables if first else 0
        for i in range(count):
            lanes[i], block.status[i] = i, RAN_OUT
        if first:
            passes.deal_all(book, block, tables)
        while start < stop and deals[start] < offset + LANES:
            i = u64(deals[start] - offset)
            declared[start] = _toss(block, i) < chances[start]
            if book.wager:
                moves.bet_or_answer(limits, block, i, DECLARE if declared[start] else PASS)
            else:
                moves.decide(limits, block, i, DECLARE if declared[start] else PASS)
            lanes[count] = i
            count, start = count + (block.status[i] == PLAYING), start + 1
        if count:
            passes.draw_until_choices(book, block, tables)
        for k in range(count):
            i = u64(lanes[k])
            if not block.may_declare[i]:  # only the last pass is left
                block.status[i] = RAN_OUT
                continue
            place, deal, player = block.place[i], offset + lanes[k], moves.mover(book, block, i)
            moves.observe(book, block.clock[i], block.hands[place, i], place, observations[end])
            if book.wager:
                moves.observe_wager(block, i, place, observations[end])
            deals[end], players[end] = deal, player
            # A player's first choice has no earlier one, so it writes to the spare last row.
            following[end], following[latest[deal, player]], latest[deal, player] = -1, end, end
            end += 1
    return end


@compiled
def begin(engine: Any, log: Any, seed: int) -> int:
    _, blocks, latest = engine
    for row in range(len(latest)):
        blocks[row // LANES].random[row % LANES] = moves.mix(u64(seed) + u64(row))
        for player in range(latest.shape[1]):
            latest[row, player] = -1
    return _next_wave(engine, log, i64(0), i64(0), seed >= 0)


@compiled
def advance(engine: Any, log: Any, start: int, stop: int) -> int:
    return _next_wave(engine, log, start, stop, stop < 0)


@shared
def self_play(
    engine: Any, log: Any, seed: int, network: Any, rows: Array, activations: Array
) -> int:
    """All the waves, with a `OneHotNetwork` in every seat. It keeps every activation."""
    start, stop = i64(0), begin(engine, log, seed)
    while start < stop:
        declaring(
            network, log[0][start:stop], rows[start:], activations[start:], log[1][start:stop]
        )
        start, stop = stop, _next_wave(engine, log, start, stop, stop < 0)
    return stop


@compiled
def pay(engine: Any, log: Any, by_deal: Array, payoffs: Array) -> None:
    books, blocks, _ = engine
    for row in range(len(by_deal)):
        moves.pay(books[0], blocks[row // LANES], row % LANES, by_deal[row])
    for choice in range(len(payoffs)):
        payoffs[choice] = by_deal[log[3][choice], log[4][choice]]


@compiled
def lambda_returns(
    following: Array, payoffs: Array, values: Array, keep: float, returns: Array
) -> None:
    for choice in range(len(returns) - 1, -1, -1):
        later = following[choice]
        ahead = values[later] + np.float32(keep) * (returns[later] - values[later])
        returns[choice] = payoffs[choice] if later < 0 else ahead
