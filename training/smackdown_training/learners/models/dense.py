"""A dense network that learns, in plain NumPy: the model for a list of games, and the critic."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from smackdown_agents.network import Floats32, Network, input_width, ladder_features
from smackdown_agents.one_hot_features import DECLARING, OUTPUTS, PASSING, VALUE
from smackdown_env.game.observation import Observations
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import LearnerState, restore_arrays
from smackdown_training.learners.models.adam import adam
from smackdown_training.learners.models.model import Backward, Model

Layers = list[tuple[Floats32, Floats32]]


class DenseLayers:
    """ReLU layers. The weights lie end to end, so that Adam is one call."""

    def __init__(self, inputs: int, hidden: Sequence[int], rng: np.random.Generator) -> None:
        self.steps, self._widths = 0, [inputs, *hidden, OUTPUTS]
        total = sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(self._widths))
        self.arrays = np.zeros((3, total), np.float32)  # the weights, and Adam's two means
        layers = self._layers(self.arrays[0])
        for weight, _ in layers:
            weight[:] = rng.normal(size=weight.shape) * math.sqrt(2 / len(weight))
        layers[-1][0][:] *= 0.01  # so that it starts by tossing a coin

    def _layers(self, flat: Floats32) -> Layers:
        """Views of the weights, or of a gradient: each layer's `[in, out]` matrix and its bias."""
        layers, at = [], 0
        for inputs, outputs in itertools.pairwise(self._widths):
            block = flat[at : at + (inputs + 1) * outputs].reshape(-1, outputs)
            layers.append((block[:-1], block[-1]))
            at += block.size
        return layers

    def run(self, inputs: Floats32) -> tuple[Floats32, Backward]:
        layers, seen = self._layers(self.arrays[0]), [inputs]
        for depth, (weight, bias) in enumerate(layers, start=1):
            seen.append(seen[-1] @ weight)
            seen[-1] += bias
            if depth < len(layers):
                np.maximum(seen[-1], 0, out=seen[-1])

        def backward(slopes: Floats32) -> Floats32:
            gradient: Floats32 = np.empty_like(self.arrays[0])
            for depth, (of_weight, of_bias) in reversed(list(enumerate(self._layers(gradient)))):
                of_weight[:], of_bias[:] = seen[depth].T @ slopes, slopes.sum(axis=0)
                if depth:
                    slopes = slopes @ layers[depth][0].T
                    slopes *= seen[depth] > 0
            return gradient

        return seen[-1], backward

    def step(self, gradient: Floats32, count: int, learning_rate: float) -> None:
        self.steps += 1
        adam(self.arrays, gradient, count, learning_rate, self.steps)

    def state(self) -> LearnerState:
        return {"steps": self.steps, "arrays": self.arrays}

    def restore(self, state: LearnerState) -> None:
        self.steps = state["steps"]
        restore_arrays({"arrays": self.arrays}, state)


class Dense(DenseLayers, Model):
    """Such layers over `ladder_features`."""

    def __init__(self, task: Task, hidden: Sequence[int], rng: np.random.Generator) -> None:
        super().__init__(input_width(task, "ladder"), hidden, rng)
        self._task = task

    def predict(self, observations: Observations) -> Floats32:
        return self.forward(observations)[0]

    def forward(self, observations: Observations) -> tuple[Floats32, Backward]:
        return self.run(ladder_features(observations))

    def warm_up(self) -> None:
        adam(self.arrays.copy(), self.arrays[0], 1, 0.0, 1)

    def move_to(self, other: "Dense", share: float = 1) -> None:
        self.arrays[0] = (1 - share) * self.arrays[0] + share * other.arrays[0]

    def policy(self, greedy: bool = False) -> PlainPolicy:
        layers = [(weight.T.copy(), bias.copy()) for weight, bias in self._layers(self.arrays[0])]
        by_action = [VALUE, DECLARING, PASSING]  # nothing reads the score of a draw
        layers[-1] = layers[-1][0][by_action], layers[-1][1][by_action]
        return Network(self._task, layers, greedy, "ladder")
