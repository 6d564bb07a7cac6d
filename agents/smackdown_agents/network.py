"""A trained network that runs on NumPy, and the features that it is fed."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.actions import Action
from smackdown_env.game.any_game import ANY_GAME_LAYOUT, RULE_PARTS
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import Observations, parts_of, sorted_ranks, start_of
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import PlainPolicy

Floats32 = NDArray[np.float32]

# Stored networks depend on these features, so a change needs a new policy format.
_ONE_HOT = {"place": 4, "round": 8}  # the last entry of each stands for that value or more
_PLAIN = ("place", "round", "stock")
_FACTS = sum(_ONE_HOT.values()) + len(_PLAIN) + 1  # in place of an observation's six

# For each part of a list's observation that is used, what it is multiplied by.
_LADDER_PARTS = {"place": 5, "answering": 1, "wager": 4, "penalty": 4, "turn": 1, "turns_left": 1}
_LADDER_PARTS |= {name: 2 for name in RULE_PARTS if name.startswith("rung_")}
_LADDER_PARTS |= {"stronger": 3, "as_strong": 3}
LADDER_ENTRIES = np.r_[*(ANY_GAME_LAYOUT[name] for name in _LADDER_PARTS)]
LADDER_GAINS = np.array(
    [gain for name, gain in _LADDER_PARTS.items() for _ in np.r_[ANY_GAME_LAYOUT[name]]], np.float32
)

ACTIVATIONS: dict[str, Callable[[Floats32], object]] = {
    "relu": lambda scores: np.maximum(scores, 0, out=scores),
    "tanh": lambda scores: np.tanh(scores, out=scores),
    "identity": lambda scores: scores,
}


def feature_count(observation_size: int) -> int:
    return observation_size - 6 + _FACTS


def input_width(task: Task, inputs: str) -> int:
    """Inputs that do not suit the task's encoding are a KeyError."""
    size = task.observation_size
    of_one_game = {"features": feature_count(size), "sorted": size}
    return ({"raw": size} | (of_one_game if task.game else {"ladder": len(LADDER_ENTRIES)}))[inputs]


def ladder_features(observations: Observations) -> Floats32:
    """For any game: the stakes, the turn and how the hand stands on the ladder. It leaves out the
    cards themselves, from which a network learns its own games by heart, and so it is symmetric."""
    inputs: Floats32 = np.asarray(observations, np.float32)[:, LADDER_ENTRIES]
    inputs *= LADDER_GAINS
    return inputs


def features(deck: Deck, observations: Observations) -> Floats32:
    """Rank counts with interchangeable ranks sorted, which makes any network symmetric; the
    combination; the place and the round, one-hot; whether this is the last round; and then, as
    they are, `answering` with a wager and any memory."""
    entries = np.ascontiguousarray(observations.T, dtype=np.float32)  # rows are quick to work on
    result = np.empty((feature_count(len(entries)), len(observations)), dtype=np.float32)
    at, parts = start_of(deck, "place"), parts_of(deck)
    result[:at] = entries[:at]
    for group in deck.interchangeable:
        _sort_rows(result, group)
    result[:RANKS] = SUITS * result[:RANKS] - 0.5

    def number(name: str) -> Floats32:
        whole: Floats32 = np.rint(entries[parts[name].where.start] * parts[name].divisor)
        return whole

    for name, width in _ONE_HOT.items():
        values = np.arange(width, dtype=np.float32)[:, None]
        result[at : at + width] = np.minimum(number(name), width - 1) == values
        at += width
    result[at : at + len(_PLAIN)] = entries[[parts[name].where.start for name in _PLAIN]]
    at += len(_PLAIN)
    result[at] = number("rounds_left") == 1
    result[at + 1 :] = entries[parts["answering"].where.start :]
    return result.T


def _sort_rows(table: Floats32, rows: Sequence[int]) -> None:
    """A bubble sort down every column at once."""
    for end in reversed(range(len(rows))):
        for a, b in pairwise(rows[: end + 1]):
            table[a], table[b] = np.minimum(table[a], table[b]), np.maximum(table[a], table[b])


INPUTS: dict[str, Callable[[Any, Observations], Floats32]] = {
    "ladder": lambda _, observations: ladder_features(observations),
    "features": features,
    "sorted": sorted_ranks,
    "raw": lambda _, observations: np.array(observations),
}


class NeuralPolicy(PlainPolicy):
    """It plays by a network's score for each action.

    The scores are logits, or with `greedy` they are values, of which the best is taken. Its
    `inputs` are one of `INPUTS`. Made for a list of games, it is a policy for any game.
    """

    def __init__(self, task: Task, greedy: bool, inputs: str) -> None:
        self.made_for, self.encoding, self._deck = task.game, task.encoding, task.games[0].deck
        self.greedy, self.inputs, self.symmetric = greedy, inputs, inputs != "raw"

    def inputs_from(self, observations: Observations) -> Floats32:
        return INPUTS[self.inputs](self._deck, observations)

    @abstractmethod
    def scores(self, observations: Observations) -> NDArray[np.floating[Any]]:
        """`(B, 3)`, in the order of the actions."""

    def declaring(self, observations: Observations) -> NDArray[np.float64]:
        return chances_from(self.scores(observations), self.greedy)


def chances_from(scores: NDArray[np.floating[Any]], greedy: bool = False) -> NDArray[np.float64]:
    """Of declaring: the softmax of two scores, in a form that cannot overflow. NaN stays NaN."""
    with np.errstate(invalid="ignore"):
        lead = (scores[:, Action.DECLARE] - scores[:, Action.PASS]).astype(np.float64)
    return np.heaviside(lead, 1) if greedy else (1 + np.tanh(lead / 2)) / 2


class Network(NeuralPolicy):
    """Linear layers with activations between them. Unless it is `masked`, it may choose to draw,
    which counts as a pass."""

    def __init__(
        self,
        task: Task,
        layers: Sequence[tuple[Floats32, Floats32]],
        greedy: bool,
        inputs: str = "features",
        activations: Sequence[str] | None = None,
        masked: bool = True,
    ) -> None:
        super().__init__(task, greedy, inputs)
        self.layers, self.masked = list(layers), masked
        self.activations = (
            ["relu"] * (len(layers) - 1) if activations is None else list(activations)
        )

    def scores(self, observations: Observations) -> Floats32:
        scores = self.inputs_from(observations).T
        for depth, (weight, bias) in enumerate(self.layers):
            if depth:
                ACTIVATIONS[self.activations[depth - 1]](scores)
            scores = weight @ scores
            scores += bias[:, None]
        if not self.masked:
            scores[Action.PASS] = np.logaddexp(scores[Action.DRAW], scores[Action.PASS])
        return scores.T
