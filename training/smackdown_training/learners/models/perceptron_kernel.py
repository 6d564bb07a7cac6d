"""The backward pass of a `OneHotNetwork`, compiled."""

from smackdown_agents.one_hot_features import ACTIVE, OUTPUTS, Weights
from smackdown_agents.one_hot_kernel import TILE, add_products
from smackdown_env.compiled.jit import Array, compiled, inlined, shared
from smackdown_env.compiled.vectors import REALS, load, store, where_positive, zeros


@inlined
def _turn_matrices(widths: Array, flat: Array, turned: Array, back: bool) -> None:
    """Copy each `[in, out]` matrix to `[out, in]`, or back. Its bias follows it in both."""
    start = 0
    for depth in range(1, len(widths)):
        inputs, outputs = widths[depth - 1], widths[depth]
        for row in range(inputs + 1):
            for column in range(outputs):
                at = start + row * outputs + column
                across = start + column * inputs + row if row < inputs else at
                if back:
                    flat[at] = turned[across]
                else:
                    turned[across] = flat[at]
        start += (inputs + 1) * outputs


@shared
def _back_through_layers(widths: Array, seen: Array, deltas: Array, turned: Array) -> None:
    """`deltas` is laid out as the activations in `seen` are, and comes with its outputs filled."""
    (count, step), weights, gradient = seen.shape, turned[0], turned[1]
    x, d, nothing = seen.reshape(-1), deltas.reshape(-1), zeros(weights)
    start, target = len(weights), step
    for depth in range(len(widths) - 1, 0, -1):
        inputs, outputs = widths[depth - 1], widths[depth]
        start, target = start - (inputs + 1) * outputs, target - outputs
        used, source = 4 if depth == len(widths) - 1 else outputs, target - inputs
        for column in range(0, outputs, REALS):
            total = load(gradient, start + inputs * outputs + column)
            for row in range(count):
                total = total + load(d, row * step + target + column)
            store(gradient, start + inputs * outputs + column, total)
        for column in range(0, inputs, REALS):
            for unit in range(0, used, 4):
                sums = (nothing, nothing, nothing, nothing)
                sums = add_products(
                    sums, d, target + unit, (1, step), x, source + column, step, count
                )
                for k in range(4):
                    at = start + (unit + k) * inputs + column
                    store(gradient, at, load(gradient, at) + sums[k])
            for row in range(0, count * step, 4 * step):
                sums = (nothing, nothing, nothing, nothing)
                sums = add_products(
                    sums, d, row + target, (step, 1), weights, start + column, inputs, used
                )
                for k in range(4):
                    at = row + k * step + source + column
                    store(d, at, where_positive(load(x, at), sums[k]))


@compiled
def backward(
    network: Weights,
    rows: Array,
    activations: Array,
    slopes: Array,
    deltas: Array,
    turned: Array,
    gradient: Array,
) -> None:
    """Fill in `gradient`. `deltas` is scratch memory, shaped as a tile's activations."""
    weights, widths, features = network.flat, network.widths, network.features
    width, step = widths[0], deltas.shape[1]
    for i in range(len(gradient)):
        gradient[i] = 0
    for i in range(turned.shape[1]):
        turned[1, i] = 0
    _turn_matrices(widths, weights[features * width :], turned[0], False)
    for start in range(0, len(slopes), TILE):
        count = min(TILE, len(slopes) - start)
        padded = count + -count % 4
        for row in range(padded):
            store(deltas, (row + 1) * step - REALS, zeros(deltas))
        for row in range(count):
            for k in range(OUTPUTS):
                deltas[row, k - REALS] = slopes[start + row, k]
        _back_through_layers(widths, activations[start : start + padded], deltas, turned)
        for row in range(count):
            for column in range(0, width, REALS):
                delta = load(deltas, row * step + column)
                for k in range(ACTIVE):
                    at = rows[start + row, k] * width + column
                    store(gradient, at, load(gradient, at) + delta)
    _turn_matrices(widths, gradient[features * width :], turned[1], True)
