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
    DeckFeatures,
    Weights,
)
from smackdown_env.compiled.jit import Array, compiled, inlined, shared, u64
from smackdown_env.compiled.vectors import REALS, load, store, where_positive
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.observation import COMBINATION_AT
from smackdown_env.game.rules import MAX_PLAYERS

TILE = 64  # rows whose activations stay in the processor's nearest cache

_PLACE, _ROUND, _STOCK, _PLAYERS, _ANSWERING = 0, 1, 3, 4, 6  # among an observation's facts
_MOST_CARDS = RANKS * SUITS


@inlined
def _within(number: Any, count: int) -> Any:
    """The nearest whole number, from 0 to below `count` whatever it is given."""
    return min(max(np.int32(number + np.float32(0.5)), 0), count - 1)


@inlined
def _encode(network: Weights, observation: Array, rows: Array) -> None:
    """Write the eight features that the observation switches on, as rows of the first layer.

    The rows for the cards come first. Three tables follow them: by holding, which is the strength
    and whether the player is answering; by moment and holding; and by declarer and moment.
    """
    (places, rounds, declarers), deck = network.counts, network.deck_features
    _encode_cards(deck, observation, rows)
    per_place, per_round = deck.divisors[0], deck.divisors[1]
    facts = COMBINATION_AT + deck.strengths
    place = _within(per_place * observation[u64(facts + _PLACE)], places)
    moment = place * rounds + _within(per_round * observation[u64(facts + _ROUND)], rounds)
    holding, holdings = _strength(deck, observation), deck.strengths
    facing = 0  # or 1 more than the place of the declarer
    if declarers:
        answering = observation[u64(facts + _ANSWERING)] > 0
        holding, holdings = holding + holdings * answering, 2 * holdings
        facing = answering * (1 + min(_mover(deck, observation, facts), declarers - 1))

    by_holding, moments = deck.card_features, places * rounds
    by_moment = by_holding + holdings
    by_declarer = by_moment + moments * holdings
    rows[GROUPS] = by_holding + holding
    rows[GROUPS + 1] = by_moment + moment * holdings + holding
    rows[GROUPS + 2] = by_declarer + facing * moments + moment


@inlined
def _encode_cards(deck: DeckFeatures, observation: Array, rows: Array) -> None:
    """One sum writes each group's counts, as a number in base 5, into ten bits of its own. The
    counts 1, 0 and 2 of Q, K and A give 25 + 0 + 2, so that group's row is `card_rows[4, 27]`."""
    codes = 0.0
    for rank in range(RANKS):
        codes += deck.digits[rank] * observation[rank]
    for group in range(GROUPS):
        code = np.int64(codes) >> GROUP_BITS * group & (1 << GROUP_BITS) - 1
        rows[group] = deck.card_rows[group, u64(code)]


@inlined
def _strength(deck: DeckFeatures, observation: Array) -> Any:
    """The position of the 1 in the one-hot combination."""
    strength = np.float32(0)
    for each in range(1, 8):  # a loop of constant length is much quicker, and is usually all
        strength += np.float32(each) * observation[COMBINATION_AT + each]
    for each in range(8, deck.strengths):
        strength += np.float32(each) * observation[u64(COMBINATION_AT + each)]
    return _within(strength, deck.strengths)


@inlined
def _mover(deck: DeckFeatures, observation: Array, facts: int) -> Any:
    """The place whose turn it is, which the stock tells."""
    per_card, per_player = deck.divisors[2], deck.divisors[3]
    players = max(2, _within(per_player * observation[u64(facts + _PLAYERS)], MAX_PLAYERS + 1))
    stock = _within(per_card * observation[u64(facts + _STOCK)], _MOST_CARDS)
    turn = deck.deck_size - deck.hand_size * players - stock - 1
    return np.int64(np.uint32(turn) % np.uint32(players))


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
def sigmoid(logit: float) -> Any:
    return np.float32(1) / (np.float32(1) + math.exp(-logit))


@compiled
def forward(
    network: Weights,
    observations: Array,
    rows: Array,
    activations: Array,
    outputs: Array,
    chances: Array,
) -> None:
    """Fill in the `outputs`, and each chance of declaring. Either may be empty, to go without.

    It keeps every row's features and activations if `rows` is longer than a tile.
    """
    for start in range(0, len(observations), TILE):
        tile, at = observations[start : start + TILE], start if len(rows) > TILE else 0
        _forward_tile(network, tile, rows[at:], activations[at:])
        for row in range(len(tile) if len(outputs) else 0):
            for k in range(OUTPUTS):
                outputs[start + row, k] = activations[at + row, k - REALS]
        for row in range(len(tile) if len(chances) else 0):
            own = at + row
            logit = activations[own, DECLARING - REALS] - activations[own, PASSING - REALS]
            chances[start + row] = np.float32(logit >= 0) if network.greedy else sigmoid(logit)
