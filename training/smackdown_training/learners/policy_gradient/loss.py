"""The regularised policy gradient that `mmd` and `psro`'s oracle follow. A choice's loss is

- advantage * log chance of the action  - entropy * H(policy)
+ magnet * KL(policy, the magnet)  + value_weight * (value - return)^2 / 2
"""

import numpy as np

from smackdown_agents.one_hot_features import VALUE
from smackdown_training.learners.models.model import Gradient, Model
from smackdown_training.learners.policy_gradient.loss_kernel import NO_TERMS, Terms, fill_slopes
from smackdown_training.learners.rollouts.collector import Choices, Collector


def policy_gradient(
    model: Model, choices: Choices, terms: Terms, magnet: Model | None = None
) -> Gradient:
    """The gradient of the loss, summed over `choices`, which `model` made."""
    outputs, backward = model.forward(choices.observations)
    magnets = magnet.predict(choices.observations) if magnet and terms.magnet else outputs
    returns, slopes = choices.returns(outputs[:, VALUE], terms.gae_lambda), np.empty_like(outputs)
    fill_slopes(outputs, magnets, choices.declared, returns, terms, slopes)
    return backward(slopes)


def warm_up(model: Model, collector: Collector) -> None:
    """Load or compile the kernels now, so that this does not count as time spent learning."""
    choices = collector.play(model.policy(), np.random.default_rng(0), model.policy())
    model.warm_up()
    outputs, returns = np.zeros((len(choices), 3), np.float32), choices.returns(choices.payoffs, 0)
    fill_slopes(outputs, outputs, choices.declared, returns, NO_TERMS, outputs)
