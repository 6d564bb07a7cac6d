"""A centralised critic, which sees every hand while the policy learns, and takes no part in play.

Most of the noise in a return comes from the hands that the player cannot see. The critic learns
from the same rewards what each action is worth given all of them, and that noise is subtracted as
a baseline, as in VR-MCCFR (Schmid and others, 2019). A baseline does not depend on the action that
was taken, so it adds no bias, however poor the critic is. Its values serve for lambda-returns too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smackdown_agents.network import INPUTS, Floats32, input_width
from smackdown_agents.one_hot_features import DECLARING, PASSING
from smackdown_env.game.task import Task
from smackdown_training.learners.models.dense import DenseLayers
from smackdown_training.learners.rollouts.collector import Choices


class Assessment(NamedTuple):
    """For each choice."""

    returns: Floats32
    baselines: Floats32


class Critic:
    def __init__(self, task: Task, hidden: Sequence[int], rng: np.random.Generator) -> None:
        self._task, self._inputs = task, "features" if task.game else "ladder"
        self.layers = DenseLayers(task.num_players * input_width(task, self._inputs), hidden, rng)

    def assess(self, choices: Choices, gae_lambda: float, learning_rate: float) -> Assessment:
        """It then takes one step towards these returns."""
        outputs, backward = self.layers.run(self._every_view(choices))
        declaring, passing, chances = outputs[:, DECLARING], outputs[:, PASSING], choices.chances
        returns = choices.returns(chances * declaring + (1 - chances) * passing, gae_lambda)
        # The baseline of least variance leans towards the rarer action, whose slope is the steeper.
        baselines = (1 - chances) * declaring + chances * passing

        taken = np.arange(len(choices)), np.where(choices.declared, DECLARING, PASSING)
        errors = np.zeros_like(outputs)
        errors[taken] = outputs[taken] - returns
        self.layers.step(backward(errors), len(choices), learning_rate)
        return Assessment(returns, baselines)

    def _every_view(self, choices: Choices) -> Floats32:
        """The features of each player's observation, from the one who chooses round the table."""
        task, rows = self._task, np.arange(len(choices))
        by_player = choices.states.reshape(len(rows), task.num_players, task.observation_size)
        seats = ((choices.players + it) % task.num_players for it in range(task.num_players))
        deck = task.games[0].deck
        return np.hstack([INPUTS[self._inputs](deck, by_player[rows, it]) for it in seats])
