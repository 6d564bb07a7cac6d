"""The forward pass of a `OneHotNetwork`, compiled. Rows go four at a time."""

import math
from typing import Any

import numpy as np

from smackdown_agents.one_hot_features import (
    ACTIVE,
    DECLARING,
    GROUP_BITS,
    GROUPS,
    OUTPUTS,
    PASSING,
    Weights,
)
from smackdown_env.compiled.jit import Array, compiled, inlined, shared, u64
from smackdown_env.compiled.vectors import REALS, load, store, where_positive
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.observation import COMBINATION_AT

TILE = 64  # rows whose activations stay in the processor's nearest cache

_PLACE, _ROUND, _STOCK, _PLAYERS, _ANSWERING = 0, 1, 3, 4, 6  # among an observation's facts
_MOST_CARDS = RANKS * SUITS


@inlined
def _within(number: Any, count: int) -> Any:
    """The nearest whole number, from 0 to below `count` whatever it is given."""
    return min(max(np.int32(number + np.float32(0.5)), 0), count - 1)


@inlined
def _encode(network: Weights, observation: Array, rows: Array) -> None:
    (places, rounds, declarers), encoding = network.counts, network.encoding
    codes = 0.0
    for rank in range(RANKS):
        codes += encoding.digits[rank] * observation[rank]
    for group in range(GROUPS):
        code = np.int64(codes) >> GROUP_BITS * group & (1 << GROUP_BITS) - 1
        rows[group] = encoding.card_rows[group, u64(code)]

    strengths, strength = encoding.strengths, np.float32(0)
    for each in range(1, 8):  # a loop of constant length is much quicker, and is usually all
        strength += np.float32(each) * observation[COMBINATION_AT + each]
    for each in range(8, strengths):
        strength += np.float32(each) * observation[u64(COMBINATION_AT + each)]

    facts, (per_place, per_round, per_card, per_player) = (
        COMBINATION_AT + strengths,
        encoding.divisors,
    )
    place = _within(per_place * observation[u64(facts + _PLACE)], places)
    moment = place * rounds + _within(per_round * observation[u64(facts + _ROUND)], rounds)
    moments, holding, holdings, wager = places * rounds, _within(strength, strengths), strengths, 0
    if declarers:
        answering = observation[u64(facts + _ANSWERING)] > 0
        players = max(2, _within(per_player * observation[u64(facts + _PLAYERS)], 13))
        stock = _within(per_card * observation[u64(facts + _STOCK)], _MOST_CARDS)
        turn = encoding.deck_size - encoding.hand_size * players - stock - 1
        declarer: Any = min(np.uint32(turn) % np.uint32(players), declarers - 1)
        holding, holdings = holding + strengths * answering, 2 * strengths
        wager = answering * (1 + declarer)
    first = encoding.card_features
    rows[GROUPS] = first + holding
    rows[GROUPS + 1] = first + holdings * (1 + moment) + holding
    rows[GROUPS + 2] = first + holdings * (1 + moments) + wager * moments + moment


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
        _encode(network, observations[row], rows[row])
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
