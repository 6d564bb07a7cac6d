"""Neural fictitious self-play (Heinrich and Silver, 2016).

In each deal, a seat plays its best response with the chance `anticipation`, and otherwise its
average policy. DQN learns the best response from every seat's latest choices. The average policy
learns to imitate the best responses, from a reservoir with a uniform sample of all that they ever
chose. It is the average policy that nears an equilibrium, so that is what is graded and saved.

It departs from the paper's Leduc experiment in these ways:
- All the seats share one pair of networks, which see the place.
- Adam takes the steps, on large batches and at a falling rate, where the paper has plain SGD.
- `anticipation` is 0.3, not 0.1.
- Exploration falls linearly, not as the inverse square root of the steps.
- The reservoir holds 500,000 choices, not 2 million, and the target network is renewed more often.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from smackdown_agents.one_hot_features import DECLARING, PASSING
from smackdown_env.game.observation import Observations
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.seating import Pool
from smackdown_training.learners.interface import Learner, LearnerState, annealed
from smackdown_training.learners.models.choice import new_model
from smackdown_training.learners.policy_gradient.loss import warm_up
from smackdown_training.learners.rollouts.collector import Choices, Collector
from smackdown_training.settings.base import ModelSettings
from smackdown_training.settings.fields import Batch, Count, Memory, Rate, Share, Steps


class NFSPSettings(ModelSettings):
    why_no_lists = "its buffers would hold over a gigabyte of their long observations"

    steps: Steps = 30_000_000
    tables: Batch = 4096
    batch_size: Batch = 4096
    learning_rate: Rate = 0.003
    final_learning_rate: Share = 0.0003
    anticipation: Rate = 0.3
    exploration: Share = 0.06
    final_exploration: Share = 0.0
    replay_size: Memory = 200_000
    reservoir_size: Memory = 500_000
    target_every: Count = 5

    wager_defaults = {
        "nfsp": {
            "tables": 1024,
            "batch_size": 2048,
            "learning_rate": 0.005,
            "exploration": 0.02,
            "replay_size": 50_000,
            "reservoir_size": 1_000_000,
        }
    }

    def unused(self) -> set[str]:
        return super().unused() | {"opponents", "pool_size", "pool_every"}


class EpsilonGreedy(PlainPolicy):
    """Tosses a coin with the chance `exploration`, and otherwise plays `policy`."""

    def __init__(self, policy: PlainPolicy, exploration: float) -> None:
        self._policy, self._exploration, self.pure = policy, exploration, policy.pure

    def declaring(self, observations: Observations) -> NDArray[np.float64]:
        return self._exploration / 2 + (1 - self._exploration) * self._policy.ask(observations)


class Buffer:
    """A replay buffer of the latest rows, or a reservoir buffer: a uniform sample of them all."""

    def __init__(self, size: int, reservoir: bool, **columns: Any) -> None:
        self._columns = {name: np.zeros(size, dtype=kind) for name, kind in columns.items()}
        self._size, self._reservoir, self.seen = size, reservoir, 0

    def add(self, rng: np.random.Generator, **rows: NDArray[Any]) -> None:
        numbers = self.seen + np.arange(len(rows["declared"]))
        self.seen += len(numbers)
        slots = numbers % self._size
        if self._reservoir:
            slots = np.where(numbers < self._size, numbers, rng.integers(numbers + 1))
        kept = slice(None) if slots.max(initial=0) < self._size else slots < self._size
        for name, column in self._columns.items():
            column[slots[kept]] = rows[name][kept]

    def sample(self, rng: np.random.Generator, count: int) -> dict[str, NDArray[Any]]:
        rows = rng.integers(min(self.seen, self._size), size=count)
        return {name: column.take(rows, axis=0) for name, column in self._columns.items()}

    def state(self) -> LearnerState:
        return {"seen": self.seen} | {name: it[: self.seen] for name, it in self._columns.items()}

    def restore(self, state: LearnerState) -> None:
        self.seen = state["seen"]
        for name, column in self._columns.items():
            column[: self.seen] = state[name]


class NFSP(Learner):
    Settings = NFSPSettings

    def __init__(self, settings: NFSPSettings) -> None:
        super().__init__(settings)
        self.values, self.target, self.average = (new_model(settings, self.rng) for _ in range(3))
        seen = (np.float32, self._task.observation_size)
        choice = {"observations": seen, "declared": np.bool_}
        self.reservoir = Buffer(settings.reservoir_size, True, **choice)
        outcome = {"next": seen, "last": np.bool_, "payoffs": np.float32}
        self.replay = Buffer(settings.replay_size, False, **choice, **outcome)
        self.updates = 0
        self._collector = Collector(self.rules, settings.tables)
        self._latest: dict[str, float] = {}
        warm_up(self.values, self._collector)

    def update(self, progress: float) -> int:
        settings = self.settings
        learning_rate = annealed(settings, "learning_rate", progress, 1)
        exploration = annealed(settings, "exploration", progress, 1)
        response = EpsilonGreedy(self.values.player(greedy=True), exploration)
        seats = Pool(
            [response, self.average.player()], [settings.anticipation, 1 - settings.anticipation]
        )
        choices = self._collector.play(seats, self.rng)
        self._remember(choices, choices.made_by(response))
        if self.updates % settings.target_every == 0:
            self.target.move_to(self.values)
        for _ in range(2):  # as in the paper, two steps of each for each batch of play
            if self.replay.seen:
                self._learn_q_values(learning_rate)
            if self.reservoir.seen:
                self._learn_average(learning_rate)
        self.updates += 1
        self._latest = {"learning_rate": learning_rate, "exploration": exploration}
        return len(choices)

    def _remember(self, choices: Choices, responses: Choices) -> None:
        self.reservoir.add(
            self.rng, observations=responses.observations, declared=responses.declared
        )
        self.replay.add(
            self.rng,
            observations=choices.observations,
            declared=choices.declared,
            next=choices.observations.take(choices.following, axis=0),
            last=choices.following < 0,
            payoffs=choices.payoffs,
        )

    def _learn_q_values(self, learning_rate: float) -> None:
        """Squared error against the payoff, or the target's best Q-value at the next choice."""
        batch = self.replay.sample(self.rng, self.settings.batch_size)
        targets, not_done = batch["payoffs"], np.flatnonzero(~batch["last"])
        next_q = self.target.predict(batch["next"].take(not_done, axis=0))
        targets[not_done] = np.maximum(next_q[:, DECLARING], next_q[:, PASSING])
        outputs, backward = self.values.forward(batch["observations"])
        grad_outputs = np.zeros_like(outputs)
        grad_outputs[:, DECLARING] = (outputs[:, DECLARING] - targets) * batch["declared"]
        grad_outputs[:, PASSING] = (outputs[:, PASSING] - targets) * ~batch["declared"]
        self.values.step(backward(grad_outputs), len(grad_outputs), learning_rate)

    def _learn_average(self, learning_rate: float) -> None:
        """Cross-entropy against what the best responses did."""
        batch = self.reservoir.sample(self.rng, self.settings.batch_size)
        outputs, backward = self.average.forward(batch["observations"])
        grad_outputs = np.zeros_like(outputs)
        logits = outputs[:, DECLARING] - outputs[:, PASSING]
        grad_outputs[:, DECLARING] = expit(logits) - batch["declared"]
        grad_outputs[:, PASSING] = -grad_outputs[:, DECLARING]
        self.average.step(backward(grad_outputs), len(grad_outputs), learning_rate)

    def policy(self) -> PlainPolicy:
        return self.average.policy()

    def metrics(self) -> dict[str, float]:
        return self._latest

    def state(self) -> LearnerState:
        return {name: getattr(self, name).state() for name in _PARTS} | {"updates": self.updates}

    def restore(self, state: LearnerState) -> None:
        for name in _PARTS:
            getattr(self, name).restore(state[name])
        self.updates = state["updates"]


_PARTS = ("values", "target", "average", "reservoir", "replay")
