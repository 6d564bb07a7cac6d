"""From the settings to a `Model`."""

import numpy as np

from smackdown_agents.imports import require_extra
from smackdown_env.game.rules import per_deal
from smackdown_training.learners.models.dense import Dense
from smackdown_training.learners.models.model import Model
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.settings.base import NetworkSettings


def new_model(settings: NetworkSettings, rng: np.random.Generator) -> Model:
    if settings.network is None:
        if rules := settings.task.game:
            return Perceptron(per_deal(rules), settings.hidden, rng)
        return Dense(settings.task, settings.hidden, rng)
    require_extra("train", "the setting network")
    from smackdown_training.learners.models.torch_model import TorchModel

    return TorchModel(settings, rng)
