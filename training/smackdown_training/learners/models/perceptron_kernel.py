"""The backward pass of a `OneHotNetwork`, compiled."""

from smackdown_agents.one_hot_features import ACTIVE, OUTPUTS, Weights
from smackdown_agents.one_hot_kernel import TILE, add_products
from smackdown_env.compiled.jit import Array, compiled, inlined, shared
from smackdown_env.compiled.vectors import REALS, load, store, where_positive, zeros


@inlined
def _transpose(widths: Array, flat: Array, transposed: Array, back: bool) -> None:
    """Copy each `[in, out]` matrix to `[out, in]`, or back. Its bias follows it in both."""
    start = 0
    for depth in range(1, len(widths)):
        inputs, outputs = widths[depth - 1], widths[depth]
        for row in range(inputs + 1):
            for column in range(outputs):
                at = start + row * outputs + column
                across = start + column * inputs + row if row < inputs else at
                if back:
                    flat[at] = transposed[across]
                else:
                    transposed[across] = flat[at]
        start += (inputs + 1) * outputs


@shared
def _backward_tile(widths: Array, activations: Array, deltas: Array, transposed: Array) -> None:
    """`deltas` is laid out as `activations` is, and comes with its outputs filled."""
    (count, stride), weights, gradient = activations.shape, transposed[0], transposed[1]
    x, d, zero = activations.reshape(-1), deltas.reshape(-1), zeros(weights)
    start, target = len(weights), stride
    for depth in range(len(widths) - 1, 0, -1):
        inputs, outputs = widths[depth - 1], widths[depth]
        start, target = start - (inputs + 1) * outputs, target - outputs
        used, source = 4 if depth == len(widths) - 1 else outputs, target - inputs
        for column in range(0, outputs, REALS):
            total = load(gradient, start + inputs * outputs + column)
            for row in range(count):
                total = total + load(d, row * stride + target + column)
            store(gradient, start + inputs * outputs + column, total)
        for column in range(0, inputs, REALS):
            for unit in range(0, used, 4):
                sums = (zero, zero, zero, zero)
                sums = add_products(
                    sums, d, target + unit, (1, stride), x, source + column, stride, count
                )
                for k in range(4):
                    at = start + (unit + k) * inputs + column
                    store(gradient, at, load(gradient, at) + sums[k])
            for row in range(0, count * stride, 4 * stride):
                sums = (zero, zero, zero, zero)
                sums = add_products(
                    sums, d, row + target, (stride, 1), weights, start + column, inputs, used
                )
                for k in range(4):
                    at = row + k * stride + source + column
                    store(d, at, where_positive(load(x, at), sums[k]))


@compiled
def backward(
    network: Weights,
    rows: Array,
    activations: Array,
    grad_outputs: Array,
    deltas: Array,
    transposed: Array,
    gradient: Array,
) -> None:
    """Fill in `gradient`. `deltas` is scratch memory, shaped as a tile's activations."""
    weights, widths, features = network.flat, network.widths, network.features
    width, stride = widths[0], deltas.shape[1]
    for i in range(len(gradient)):
        gradient[i] = 0
    for i in range(transposed.shape[1]):
        transposed[1, i] = 0
    _transpose(widths, weights[features * width :], transposed[0], False)
    for start in range(0, len(grad_outputs), TILE):
        count = min(TILE, len(grad_outputs) - start)
        padded = count + -count % 4
        for row in range(padded):
            store(deltas, (row + 1) * stride - REALS, zeros(deltas))
        for row in range(count):
            for k in range(OUTPUTS):
                deltas[row, k - REALS] = grad_outputs[start + row, k]
        _backward_tile(widths, activations[start : start + padded], deltas, transposed)
        for row in range(count):
            for column in range(0, width, REALS):
                delta = load(deltas, row * stride + column)
                for k in range(ACTIVE):
                    at = rows[start + row, k] * width + column
                    store(gradient, at, load(gradient, at) + delta)
    _transpose(widths, gradient[features * width :], transposed[1], True)
