"""The regularised policy gradient that `mmd` and `psro`'s oracle follow. A choice's loss is

- advantage * log chance of the action  - entropy_coef * H(policy)
+ magnet_coef * KL(policy, the magnet)  + value_coef * (value - return)^2 / 2

The advantage is the return less a baseline, which is the network's own value or else a critic's.
"""

import numpy as np

from smackdown_agents.one_hot_features import VALUE
from smackdown_training.learners.models.model import Gradient, Model
from smackdown_training.learners.policy_gradient.critic import Assessment
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients, loss_backward
from smackdown_training.learners.rollouts.collector import Choices, Collector


def policy_gradient(
    model: Model,
    choices: Choices,
    coefs: Coefficients,
    magnet: Model | None = None,
    assessed: Assessment | None = None,
) -> Gradient:
    """The gradient of the loss, summed over `choices`, which `model` made."""
    outputs, backward = model.forward(choices.observations)
    magnet_outputs = magnet.predict(choices.observations) if magnet and coefs.magnet else outputs
    values = outputs[:, VALUE].copy()
    returns, baselines = assessed or (choices.returns(values, coefs.gae_lambda), values)
    grad_outputs = np.empty_like(outputs)
    loss_backward(
        outputs, magnet_outputs, choices.declared, returns, baselines, coefs, grad_outputs
    )
    return backward(grad_outputs)


def warm_up(model: Model, collector: Collector) -> None:
    """Load or compile the kernels now, so that this does not count as time spent learning."""
    choices = collector.play(model.policy(), np.random.default_rng(0), model.policy())
    model.warm_up()
    outputs, returns = np.zeros((len(choices), 3), np.float32), choices.returns(choices.payoffs, 0)
    loss_backward(outputs, outputs, choices.declared, returns, returns, Coefficients(), outputs)
