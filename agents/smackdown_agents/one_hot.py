"""The network of the compiled learners: a perceptron over one-hot features.

Each observation switches on eight features, so the first layer is a sum of eight rows:
five for its cards, by group of ranks; its combination; the moment in the deal; and the last two
together. Interchangeable ranks are sorted first, which makes the network symmetric.
Stored networks depend on these features, so a change needs a new kind of policy file.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game import (
    INTERCHANGEABLE,
    STRENGTHS,
    SUITS,
    Observations,
    Rules,
    observation_size,
    parse_cards,
)
from smackdown_env.policies import OwnPolicy

Floats = NDArray[np.float32]

GROUPS = tuple(tuple(parse_cards(it)) for it in ("2 4", "6 8", "3 5 7 9", "10 J", "Q K A"))
ACTIVE = len(GROUPS) + 3
OUTPUTS = 3
DECLARING, PASSING, VALUE = range(OUTPUTS)
_MOST_ROUNDS = 12  # later ones count as the twelfth


def _card_rows() -> NDArray[np.uint16]:
    """`[group, its counts read in base 5]`: the feature that they switch on."""
    table = np.zeros((len(GROUPS), (SUITS + 1) ** 4), dtype=np.uint16)
    rows: dict[tuple[int, ...], int] = {}
    for at, group in enumerate(GROUPS):
        alike = max(len(it) if it == group[: len(it)] else 0 for it in INTERCHANGEABLE)
        for code, counts in enumerate(itertools.product(range(SUITS + 1), repeat=len(group))):
            table[at, code] = rows.setdefault(
                (at, *sorted(counts[:alike]), *counts[alike:]), len(rows)
            )
    return table


CARD_ROWS = _card_rows()
CARD_FEATURES = int(CARD_ROWS.max()) + 1


class OneHotNetwork(OwnPolicy):
    """Its outputs are a score for declaring, a score for passing, and the value of the choice.

    The scores are logits, or with `greedy` they are values, of which the best is taken.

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
        weights: Floats | None = None,
    ) -> None:
        self.made_for, self.size = rules, observation_size(rules)
        self.rules, self.hidden, self.greedy = rules, list(hidden), greedy
        players = rules.num_players
        self.counts = players, min(rules.rounds, _MOST_ROUNDS), players if rules.wager else 0
        places, rounds, declarers = self.counts
        stages = 2 if declarers else 1
        situations = stages * STRENGTHS * (1 + places * rounds) + (1 + declarers) * places * rounds
        self.features = CARD_FEATURES + situations
        self.widths = np.array([-(-width // 16) * 16 for width in [*hidden, OUTPUTS]])
        total = self.features * self.widths[0] + (self.widths[:-1] + 1) @ self.widths[1:]
        self.weights = np.zeros(total, dtype=np.float32) if weights is None else weights

    def parts(self, flat: Floats | None = None) -> dict[str, Floats]:
        """Views of `weights`, or of a gradient, less the padding. A matrix is `[out, in]`."""
        flat, real = self.weights if flat is None else flat, [*self.hidden, OUTPUTS]
        at = self.features * self.widths[0]
        parts = {"embedding": flat[:at].reshape(self.features, -1)[:, : real[0]]}
        for depth, (narrow, wide) in enumerate(itertools.pairwise(self.widths)):
            block = flat[at : at + (narrow + 1) * wide].reshape(-1, wide)[:, : real[depth + 1]]
            parts[f"layer.{depth}.weight"] = block[: real[depth]].T
            parts[f"layer.{depth}.bias"], at = block[-1], at + (narrow + 1) * wide
        return parts

    @staticmethod
    def from_parts(rules: Rules, parts: Mapping[str, Floats], greedy: bool) -> "OneHotNetwork":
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

    def with_weights(self, weights: Floats, greedy: bool) -> "OneHotNetwork":
        twin = self.labelled(self.name, self.made_for)
        twin.weights, twin.greedy = weights, greedy
        return twin

    def room(self, rows: int) -> tuple[NDArray[np.uint16], Floats]:
        """Space for the features and the activations of so many observations."""
        rows += -rows % 4
        return np.empty((rows, ACTIVE), np.uint16), np.zeros((rows, self.widths.sum()), np.float32)

    @property
    def compiled(self) -> tuple[Any, ...]:
        """The network as the kernels take it."""
        return self.weights, self.widths, self.counts, self.features, self.greedy

    def declaring(self, observations: Observations) -> Floats:
        from smackdown_agents import one_hot_kernel as kernel  # loads Numba

        observations = np.require(observations, np.float32, ["C", "W"])
        chances = np.empty(len(observations), dtype=np.float32)
        kernel.declaring(self.compiled, observations, *self.room(kernel.TILE), chances)
        return chances
