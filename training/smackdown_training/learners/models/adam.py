"""Adam (Kingma and Ba, 2015), compiled."""

import math

import numpy as np

from smackdown_env.compiled.jit import Array, compiled

BETAS, EPSILON = (0.9, 0.999), 1e-8


@compiled
def adam(arrays: Array, gradient: Array, count: int, learning_rate: float, step: int) -> None:
    """`arrays` has the weights and their two moments. `gradient` is a sum over `count` rows."""
    weights, m, v = arrays[0], arrays[1], arrays[2]
    scale = np.float32(1 / max(1, count))
    step_size = np.float32(learning_rate / (1 - BETAS[0] ** step))
    correction = np.float32(1 / (1 - BETAS[1] ** step))
    tiny = np.float32(1e-30)  # the moments of an unused feature would fade into slow subnormals
    for i in range(len(weights)):
        grad = scale * gradient[i]
        m[i] += np.float32(1 - BETAS[0]) * (grad + tiny - m[i])
        v[i] += np.float32(1 - BETAS[1]) * (grad * grad + tiny - v[i])
        weights[i] -= step_size * m[i] / (math.sqrt(correction * v[i]) + np.float32(EPSILON))
