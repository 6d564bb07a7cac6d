"""Adam (Kingma and Ba, 2015), compiled."""

import math

import numpy as np

from smackdown_env.compiled.jit import Array, compiled

BETAS, EPSILON = (0.9, 0.999), 1e-8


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
