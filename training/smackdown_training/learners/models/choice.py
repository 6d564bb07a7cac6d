"""From the settings to a `Model`."""

import numpy as np

from smackdown_agents.imports import require_extra
from smackdown_env.game.lists import GameList, per_deal
from smackdown_training.learners.models.dense import Dense
from smackdown_training.learners.models.model import Model
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.settings.base import NetworkSettings


def new_model(settings: NetworkSettings, rng: np.random.Generator) -> Model:
    if settings.network is None:
        if isinstance(games := per_deal(settings.game), GameList):
            return Dense(games, settings.hidden, rng)
        return Perceptron(games, settings.hidden, rng)
    require_extra("train", "a network of your own")
    from smackdown_training.learners.models.torch_model import TorchModel

    return TorchModel(settings, rng)
