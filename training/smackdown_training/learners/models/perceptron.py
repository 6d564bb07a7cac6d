"""A `OneHotNetwork` that learns."""

import math
from collections.abc import Sequence

import numpy as np

from smackdown_agents import one_hot_kernel
from smackdown_agents.network import Floats32
from smackdown_agents.one_hot import OneHotNetwork
from smackdown_agents.one_hot_features import ACTIVE, OUTPUTS, ForwardCache
from smackdown_agents.one_hot_kernel import TILE
from smackdown_env.compiled.vectors import aligned_zeros
from smackdown_env.game.observation import Observations, own_size
from smackdown_env.game.rules import Rules
from smackdown_training.learners.interface import LearnerState, restore_arrays
from smackdown_training.learners.models import perceptron_kernel as kernel
from smackdown_training.learners.models.adam import adam
from smackdown_training.learners.models.model import Backward, Model


class Perceptron(Model):
    def __init__(self, rules: Rules, hidden: Sequence[int], rng: np.random.Generator) -> None:
        self.network = network = OneHotNetwork(rules, hidden)
        self.arrays = aligned_zeros((3, len(network.weights)), np.float32)  # and Adam's moments
        network.weights = self.arrays[0]
        parts = network.parts()
        for name, part in parts.items():
            if not name.endswith("bias"):
                inputs = 4 * ACTIVE if name == "embedding" else part.shape[1]
                part[...] = rng.normal(size=part.shape) * math.sqrt(2 / inputs)
        parts[f"layer.{len(hidden) - 1}.weight"] *= 0.01  # so that it starts by tossing a coin

    def predict(self, observations: Observations) -> Floats32:
        return self._outputs(observations, self.network.new_cache(TILE))

    def _outputs(self, observations: Observations, cache: ForwardCache) -> Floats32:
        outputs = np.empty((len(observations), OUTPUTS), dtype=np.float32)
        no_chances = np.empty(0, np.float32)
        one_hot_kernel.forward(self.network.compiled, observations, *cache, outputs, no_chances)
        return outputs

    def forward(self, observations: Observations) -> tuple[Floats32, Backward]:
        network = self.network
        cache = network.new_cache(max(TILE, len(observations)))

        def backward(grad_outputs: Floats32) -> Floats32:
            gradient, deltas = np.empty_like(network.weights), network.new_cache(TILE).activations
            transposed = self.new_transposed()
            kernel.backward(network.compiled, *cache, grad_outputs, deltas, transposed, gradient)
            return gradient

        return self._outputs(observations, cache), backward

    def new_transposed(self) -> Floats32:
        """Memory for the matrices and their gradients, as `[out, in]`."""
        network = self.network
        return np.empty(
            (2, len(network.weights) - network.features * network.widths[0]), np.float32
        )

    def step(self, gradient: Floats32, count: int, learning_rate: float) -> None:
        self.steps += 1
        adam(self.arrays, gradient, count, learning_rate, self.steps)

    def warm_up(self) -> None:
        outputs, backward = self.forward(np.zeros((1, own_size(self.network.rules)), np.float32))
        adam(self.arrays.copy(), backward(outputs), 1, 0.0, 1)

    def move_to(self, other: "Perceptron", share: float = 1) -> None:
        self.arrays[0] = (1 - share) * self.arrays[0] + share * other.arrays[0]

    def policy(self, greedy: bool = False) -> OneHotNetwork:
        return self.network.with_weights(self.network.weights.copy(), greedy)

    def state(self) -> LearnerState:
        return {"steps": self.steps, "arrays": [self.network.parts(it) for it in self.arrays]}

    def restore(self, state: LearnerState) -> None:
        self.steps = state["steps"]
        for flat, parts in zip(self.arrays, state["arrays"], strict=True):
            restore_arrays(self.network.parts(flat), parts)
