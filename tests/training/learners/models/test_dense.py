import numpy as np
import torch

from smackdown_agents import load
from smackdown_agents.network import ladder_features
from smackdown_env.game.task import Task
from smackdown_training import Collector
from smackdown_training.learners.models.dense import Dense


def test_its_gradient_is_autograds():
    games, rng = Task.of("train:5"), np.random.default_rng(0)
    seen = Collector(games, 50).play(load("random"), rng).observations
    model = Dense(games, [7, 5], rng)
    model.arrays[0] = rng.normal(size=model.arrays.shape[1]) / 3  # biases start at 0
    slopes = rng.normal(size=(len(seen), 3)).astype(np.float32)
    outputs, backward = model.forward(seen)

    flat = torch.tensor(model.arrays[0], dtype=torch.float64, requires_grad=True)
    values, rest = torch.tensor(ladder_features(seen)).double(), flat
    for width in (7, 5, 3):
        size = values.shape[1] * width
        values = values @ rest[:size].view(-1, width) + rest[size : size + width]
        values, rest = values if width == 3 else values.relu(), rest[size + width :]
    (values * torch.tensor(slopes)).sum().backward()
    assert flat.grad.count_nonzero() > len(flat) / 3
    np.testing.assert_allclose(outputs, values.detach(), atol=1e-4)
    np.testing.assert_allclose(backward(slopes), flat.grad, atol=1e-4)
