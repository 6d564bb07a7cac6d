"""The forward pass of a `OneHotNetwork`, compiled. Rows go four at a time."""

import math
from typing import Any

import numpy as np

from smackdown_agents.one_hot_features import (
    ACTIVE,
    CARD_FEATURES,
    CARD_ROWS,
    DECLARING,
    GROUPS,
    OUTPUTS,
    PASSING,
    Weights,
)
from smackdown_env.compiled.jit import Array, compiled, inlined, shared, u64
from smackdown_env.compiled.vectors import REALS, load, store, where_positive
from smackdown_env.game.cards import DECK_SIZE, SUITS
from smackdown_env.game.combinations import STRENGTHS
from smackdown_env.game.observation import ANSWERING_AT, COMBINATION_AT, OBSERVATION_LAYOUT, PARTS
from smackdown_env.game.rules import HAND_SIZE

TILE = 64  # rows whose activations stay in the processor's nearest cache

_PLACE, _ROUND, _STOCK, _PLAYERS = (
    (OBSERVATION_LAYOUT[name].start, PARTS[name][1])
    for name in ("place", "round", "stock", "players")
)
_A, _B, _C, _D, _E = GROUPS
_ROWS: Any = CARD_ROWS


@inlined
def _within(number: Any, count: int) -> Any:
    """The nearest whole number, from 0 to below `count` whatever it is given."""
    return min(max(np.int32(number + np.float32(0.5)), 0), count - 1)


@inlined
def _read(observation: Array, part: tuple[int, int], count: int) -> Any:
    return _within(observation[part[0]] * np.float32(part[1]), count)


@inlined
def _card_row(observation: Array, at: int, ranks: Any) -> Any:
    code = np.float32(0)
    for rank in ranks:
        code = np.float32(SUITS + 1) * code + observation[rank]
    return _ROWS[at, u64(_within(np.float32(SUITS) * code, _ROWS.shape[1]))]


@inlined
def _encode(counts: tuple[int, int, int], observation: Array, rows: Array) -> None:
    places, rounds, declarers = counts
    rows[0], rows[1] = _card_row(observation, 0, _A), _card_row(observation, 1, _B)
    rows[2], rows[3] = _card_row(observation, 2, _C), _card_row(observation, 3, _D)
    rows[4] = _card_row(observation, 4, _E)
    strength = np.float32(0)
    for each in range(1, STRENGTHS):
        strength += np.float32(each) * observation[COMBINATION_AT + each]
    moments = places * rounds
    moment = _read(observation, _PLACE, places) * rounds + _read(observation, _ROUND, rounds)
    holding, holdings, wager = _within(strength, STRENGTHS), STRENGTHS, 0
    if declarers:
        answering, players = observation[ANSWERING_AT] > 0, max(2, _read(observation, _PLAYERS, 13))
        turn = DECK_SIZE - HAND_SIZE * players - _read(observation, _STOCK, DECK_SIZE) - 1
        declarer: Any = min(np.uint32(turn) % np.uint32(players), declarers - 1)
        holding, holdings = holding + STRENGTHS * answering, 2 * STRENGTHS
        wager = answering * (1 + declarer)
    rows[5] = CARD_FEATURES + holding
    rows[6] = CARD_FEATURES + holdings * (1 + moment) + holding
    rows[7] = CARD_FEATURES + holdings * (1 + moments) + wager * moments + moment


@inlined
def add_products(
    sums: Any, a: Array, a_at: int, a_steps: Any, b: Array, b_at: int, b_step: int, length: int
) -> Any:
    """Four rows of `sums + A @ B`, one vector wide. `a_steps` lead to A's next row and column."""
    s0, s1, s2, s3 = sums
    down, across = a_steps
    for k in range(length):
        row, at = load(b, b_at + k * b_step), a_at + k * across
        s0, s1 = s0 + a[u64(at)] * row, s1 + a[u64(at + down)] * row
        s2, s3 = s2 + a[u64(at + 2 * down)] * row, s3 + a[u64(at + 3 * down)] * row
    return s0, s1, s2, s3


@shared
def _forward_tile(network: Weights, observations: Array, rows: Array, activations: Array) -> None:
    """A row of `activations` gets every layer's in turn, and ends with the outputs."""
    weights, widths = network.flat, network.widths
    count, step, flat = len(observations), activations.shape[1], activations.reshape(-1)
    for row in range(count):
        _encode(network.counts, observations[row], rows[row])
    padded = count + -count % 4
    for row in range(padded):
        on = rows[min(row, count - 1)]
        for column in range(0, widths[0], REALS):
            total = load(weights, on[0] * widths[0] + column)
            for k in range(1, ACTIVE):
                total = total + load(weights, on[k] * widths[0] + column)
            store(flat, row * step + column, where_positive(total, total))
    matrix, source = network.features * widths[0], 0
    for depth in range(1, len(widths)):
        inputs, outputs, last = widths[depth - 1], widths[depth], depth == len(widths) - 1
        for at in range(source, source + padded * step, 4 * step):
            for column in range(outputs // REALS):
                start = matrix + REALS * column
                bias = load(weights, start + inputs * outputs)
                sums = (bias, bias, bias, bias)
                sums = add_products(sums, flat, at, (step, 1), weights, start, outputs, inputs)
                for k in range(4):
                    result = sums[k] if last else where_positive(sums[k], sums[k])
                    store(flat, at + k * step + inputs + REALS * column, result)
        matrix, source = matrix + (inputs + 1) * outputs, source + inputs


@inlined
def logistic(lead: float) -> Any:
    return np.float32(1) / (np.float32(1) + math.exp(-lead))


@compiled
def forward(
    network: Weights, observations: Array, rows: Array, activations: Array, outputs: Array
) -> None:
    """It keeps every row's features and activations if `rows` is longer than a tile."""
    for start in range(0, len(observations), TILE):
        tile, at = observations[start : start + TILE], start if len(rows) > TILE else 0
        _forward_tile(network, tile, rows[at:], activations[at:])
        for row in range(len(tile)):
            for k in range(OUTPUTS):
                outputs[start + row, k] = activations[at + row, k - REALS]


@compiled
def declaring(
    network: Weights, observations: Array, rows: Array, activations: Array, chances: Array
) -> None:
    """As `forward`, but it gives each chance of declaring."""
    for start in range(0, len(observations), TILE):
        tile, at = observations[start : start + TILE], start if len(rows) > TILE else 0
        _forward_tile(network, tile, rows[at:], activations[at:])
        for row in range(len(tile)):
            lead = activations[at + row, DECLARING - REALS] - activations[at + row, PASSING - REALS]
            chances[start + row] = np.float32(lead >= 0) if network.greedy else logistic(lead)
