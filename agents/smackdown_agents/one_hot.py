"""The network of the compiled learners: a perceptron over `one_hot_features`."""

import copy
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from smackdown_agents.network import Floats32
from smackdown_agents.one_hot_features import ACTIVE, OUTPUTS, ForwardCache, Weights, deck_features
from smackdown_env.game.observation import Observations
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy

_MOST_ROUNDS = 12  # later ones count as the twelfth


class OneHotNetwork(PlainPolicy):
    """Its outputs are a logit for declaring, a logit for passing, and the value of the choice.

    With `greedy`, the first two are Q-values, and it takes the better action.

    Attributes:
        counts: the places, the rounds and the declarers that its features tell apart.
        widths: of each layer in `weights`, padded with zeros to whole vectors.
        weights: the first layer's rows; then for each layer its `[in, out]` matrix and its bias.
    """

    def __init__(
        self,
        rules: Rules,
        hidden: Sequence[int],
        greedy: bool = False,
        weights: Floats32 | None = None,
    ) -> None:
        self.made_for = rules
        self.rules, self.hidden, self.greedy = rules, list(hidden), greedy
        players = rules.num_players
        self.counts = players, min(rules.rounds, _MOST_ROUNDS), players if rules.wager else 0
        places, rounds, declarers = self.counts
        stages = 2 if declarers else 1
        deck, moments = deck_features(rules.deck), places * rounds
        situations = stages * deck.strengths * (1 + moments) + (1 + declarers) * moments
        self.deck_features, self.features = deck, deck.card_features + situations
        self.widths = np.array([-(-width // 16) * 16 for width in [*hidden, OUTPUTS]])
        total = self.features * self.widths[0] + (self.widths[:-1] + 1) @ self.widths[1:]
        self.weights = np.zeros(total, dtype=np.float32) if weights is None else weights

    def parts(self, flat: Floats32 | None = None) -> dict[str, Floats32]:
        """Views of `weights`, or of a gradient, less the padding. A matrix is `[out, in]`."""
        flat, real = self.weights if flat is None else flat, [*self.hidden, OUTPUTS]
        at = self.features * self.widths[0]
        parts = {"embedding": flat[:at].reshape(self.features, -1)[:, : real[0]]}
        for depth, (inputs, outputs) in enumerate(itertools.pairwise(self.widths)):
            block = flat[at : at + (inputs + 1) * outputs].reshape(-1, outputs)[
                :, : real[depth + 1]
            ]
            parts[f"layer.{depth}.weight"] = block[: real[depth]].T
            parts[f"layer.{depth}.bias"], at = block[-1], at + (inputs + 1) * outputs
        return parts

    @staticmethod
    def from_parts(rules: Rules, parts: Mapping[str, Floats32], greedy: bool) -> "OneHotNetwork":
        depths = range(max(1, len(parts) // 2))
        hidden = [parts[f"layer.{depth}.weight"].shape[-1] for depth in depths]
        if not all(0 < width <= 1024 for width in hidden):
            raise ValueError("its layers do not fit together")
        network = OneHotNetwork(rules, hidden, greedy)
        for name, own in network.parts().items():
            if parts[name].shape != own.shape:
                raise ValueError("its layers do not fit together")
            own[...] = parts[name]
        return network

    def with_weights(self, weights: Floats32, greedy: bool) -> "OneHotNetwork":
        twin = copy.copy(self)
        twin.weights, twin.greedy = weights, greedy
        return twin

    def new_cache(self, rows: int) -> ForwardCache:
        rows += -rows % 4
        activations = np.zeros((rows, self.widths.sum()), np.float32)
        return ForwardCache(np.empty((rows, ACTIVE), np.uint16), activations)

    @property
    def compiled(self) -> Weights:
        return Weights(
            self.weights, self.widths, self.counts, self.features, self.greedy, self.deck_features
        )

    def declaring(self, observations: Observations) -> Floats32:
        from smackdown_agents import one_hot_kernel as kernel  # loads Numba

        observations = np.require(observations, np.float32, ["C", "W"])
        chances = np.empty(len(observations), dtype=np.float32)
        no_outputs = np.empty((0, OUTPUTS), np.float32)
        kernel.forward(
            self.compiled, observations, *self.new_cache(kernel.TILE), no_outputs, chances
        )
        return chances
