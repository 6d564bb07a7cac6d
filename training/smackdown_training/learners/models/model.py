"""What the learners that we wrote ask of a network, so that each is written once for both kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from smackdown_agents.network import Floats32
from smackdown_env.game.observation import Observations
from smackdown_env.policies.policy import PlainPolicy
from smackdown_training.learners.interface import LearnerState

Gradient = Any
Backward = Callable[[Floats32], Gradient]
"""From the loss's gradient in the outputs to its gradient in the weights."""


class Model(ABC):
    """A network with its optimiser. Its outputs are those of a `OneHotNetwork`."""

    steps = 0
    """Of its optimiser."""

    def warm_up(self) -> None:  # noqa: B027 (most have nothing to do)
        """Compile whatever it will need, and change nothing."""

    @abstractmethod
    def predict(self, observations: Observations) -> Floats32:
        """`(B, 3)` outputs."""

    @abstractmethod
    def forward(self, observations: Observations) -> tuple[Floats32, Backward]:
        """The outputs, and their backward pass."""

    @abstractmethod
    def step(self, gradient: Gradient, count: int, learning_rate: float) -> None:
        """One step of its optimiser on `gradient`, divided by `count`."""

    @abstractmethod
    def move_to(self, other: Any, share: float = 1) -> None:
        """Polyak averaging: move its weights that share of the way to another model's."""

    @abstractmethod
    def policy(self, greedy: bool = False) -> PlainPolicy:
        """A frozen copy that plays by the softmax of its two logits, or by their argmax."""

    def player(self, greedy: bool = False) -> PlainPolicy:
        """`policy`, for one update's deals. It is never stored, so it may skip slow checks."""
        return self.policy(greedy)

    @abstractmethod
    def state(self) -> LearnerState: ...

    @abstractmethod
    def restore(self, state: LearnerState) -> None: ...
