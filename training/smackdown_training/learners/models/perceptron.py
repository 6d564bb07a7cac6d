"""A `OneHotNetwork` that learns: its backward pass and Adam, compiled."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from smackdown_agents import one_hot_kernel
from smackdown_agents.one_hot import ACTIVE, OUTPUTS, OneHotNetwork
from smackdown_agents.one_hot_kernel import TILE, add_products
from smackdown_env.compiled import (
    REALS,
    Array,
    aligned_zeros,
    compiled,
    load,
    shared,
    store,
    where_positive,
    zeros,
)
from smackdown_env.game import Observations, Rules
from smackdown_training.learners.interface import State, restore_arrays
from smackdown_training.learners.models.model import Backward, Floats, Model

BETAS, EPSILON = (0.9, 0.999), 1e-8


class Perceptron(Model):
    def __init__(self, rules: Rules, hidden: Sequence[int], rng: np.random.Generator) -> None:
        self.network = network = OneHotNetwork(rules, hidden)
        self.arrays = aligned_zeros((3, len(network.weights)), np.float32)  # and Adam's two means
        network.weights = self.arrays[0]
        parts = network.parts()
        for name, part in parts.items():
            if not name.endswith("bias"):
                inputs = 4 * ACTIVE if name == "embedding" else part.shape[1]
                part[...] = rng.normal(size=part.shape) * math.sqrt(2 / inputs)
        parts[f"layer.{len(hidden) - 1}.weight"] *= 0.01  # so that it starts by tossing a coin

    def predict(self, observations: Observations) -> Floats:
        return self._outputs(observations, self.network.room(TILE))

    def _outputs(self, observations: Observations, room: tuple[Any, Any]) -> Floats:
        outputs = np.empty((len(observations), OUTPUTS), dtype=np.float32)
        one_hot_kernel.forward(self.network.compiled, observations, *room, outputs)
        return outputs

    def forward(self, observations: Observations) -> tuple[Floats, Backward]:
        network = self.network
        kept = network.room(max(TILE, len(observations)))

        def way_back(slopes: Floats) -> Floats:
            gradient, room = np.empty_like(network.weights), network.room(TILE)[1]
            backward(network.compiled, *kept, slopes, room, self.room_to_turn(), gradient)
            return gradient

        return self._outputs(observations, kept), way_back

    def room_to_turn(self) -> Floats:
        """For the matrices and their gradients, as `[out, in]`."""
        network = self.network
        return np.empty(
            (2, len(network.weights) - network.features * network.widths[0]), np.float32
        )

    def step(self, gradient: Floats, count: int, learning_rate: float) -> None:
        self.steps += 1
        adam(self.arrays, gradient, count, learning_rate, self.steps)

    def warm_up(self) -> None:
        outputs, way_back = self.forward(np.zeros((1, self.network.size or 0), np.float32))
        adam(self.arrays.copy(), way_back(outputs), 1, 0.0, 1)

    def move_to(self, other: "Perceptron", share: float = 1) -> None:
        self.arrays[0] = (1 - share) * self.arrays[0] + share * other.arrays[0]

    def policy(self, greedy: bool = False) -> OneHotNetwork:
        return self.network.with_weights(self.network.weights.copy(), greedy)

    def state(self) -> State:
        return {"steps": self.steps, "arrays": [self.network.parts(it) for it in self.arrays]}

    def restore(self, state: State) -> None:
        self.steps = state["steps"]
        for flat, parts in zip(self.arrays, state["arrays"], strict=True):
            restore_arrays(self.network.parts(flat), parts)


@compiled
def adam(arrays: Array, gradient: Array, count: int, learning_rate: float, step: int) -> None:
    weights, mean, square = arrays[0], arrays[1], arrays[2]
    scale, rate = np.float32(1 / max(1, count)), np.float32(learning_rate / (1 - BETAS[0] ** step))
    correction = np.float32(1 / (1 - BETAS[1] ** step))
    tiny = np.float32(1e-30)  # the means of an unused feature would fade into slow subnormals
    for i in range(len(weights)):
        slope = scale * gradient[i]
        mean[i] += np.float32(1 - BETAS[0]) * (slope + tiny - mean[i])
        square[i] += np.float32(1 - BETAS[1]) * (slope * slope + tiny - square[i])
        weights[i] -= rate * mean[i] / (math.sqrt(correction * square[i]) + np.float32(EPSILON))


@shared
def _turn_matrices(widths: Array, flat: Array, turned: Array, back: bool) -> None:
    """Copy each `[in, out]` matrix to `[out, in]`, or back. Its bias follows it in both."""
    start = 0
    for depth in range(1, len(widths)):
        narrow, wide = widths[depth - 1], widths[depth]
        for row in range(narrow + 1):
            for column in range(wide):
                at = start + row * wide + column
                across = start + column * narrow + row if row < narrow else at
                if back:
                    flat[at] = turned[across]
                else:
                    turned[across] = flat[at]
        start += (narrow + 1) * wide


@shared
def _back_through_layers(widths: Array, seen: Array, deltas: Array, turned: Array) -> None:
    """`deltas` is laid out as the activations in `seen` are, and comes with its outputs filled."""
    (count, step), weights, gradient = seen.shape, turned[0], turned[1]
    x, d, nothing = seen.reshape(-1), deltas.reshape(-1), zeros(weights)
    start, target = len(weights), step
    for depth in range(len(widths) - 1, 0, -1):
        narrow, wide = widths[depth - 1], widths[depth]
        start, target = start - (narrow + 1) * wide, target - wide
        used, source = 4 if depth == len(widths) - 1 else wide, target - narrow
        for column in range(0, wide, REALS):
            total = load(gradient, start + narrow * wide + column)
            for row in range(count):
                total = total + load(d, row * step + target + column)
            store(gradient, start + narrow * wide + column, total)
        for column in range(0, narrow, REALS):
            for unit in range(0, used, 4):
                sums = (nothing, nothing, nothing, nothing)
                sums = add_products(
                    sums, d, target + unit, (1, step), x, source + column, step, count
                )
                for k in range(4):
                    at = start + (unit + k) * narrow + column
                    store(gradient, at, load(gradient, at) + sums[k])
            for row in range(0, count * step, 4 * step):
                sums = (nothing, nothing, nothing, nothing)
                sums = add_products(
                    sums, d, row + target, (step, 1), weights, start + column, narrow, used
                )
                for k in range(4):
                    at = row + k * step + source + column
                    store(d, at, where_positive(load(x, at), sums[k]))


@compiled
def backward(
    network: Any,
    rows: Array,
    activations: Array,
    slopes: Array,
    deltas: Array,
    turned: Array,
    gradient: Array,
) -> None:
    """Fill in `gradient`. `deltas` is room for a tile's activations."""
    weights, widths, _, features, _ = network
    width, step = widths[0], deltas.shape[1]
    for i in range(len(gradient)):
        gradient[i] = 0
    for i in range(turned.shape[1]):
        turned[1, i] = 0
    _turn_matrices(widths, weights[features * width :], turned[0], len(widths) == 0)
    for start in range(0, len(slopes), TILE):
        count = min(TILE, len(slopes) - start)
        padded = count + -count % 4
        for row in range(padded):
            store(deltas, (row + 1) * step - REALS, zeros(deltas))
            for k in range(OUTPUTS if row < count else 0):
                deltas[row, k - REALS] = slopes[start + row, k]
        _back_through_layers(widths, activations[start : start + padded], deltas, turned)
        for row in range(count):
            for column in range(0, width, REALS):
                delta = load(deltas, row * step + column)
                for k in range(ACTIVE):
                    at = rows[start + row, k] * width + column
                    store(gradient, at, load(gradient, at) + delta)
    _turn_matrices(widths, gradient[features * width :], turned[1], len(widths) > 0)
