"""The regularised policy gradient that `mmd` and `psro`'s oracle follow. A choice's loss is

- advantage * log chance of the action  - entropy * H(policy)
+ magnet * KL(policy, the magnet)  + value_weight * (value - return)^2 / 2
"""

from typing import Any, NamedTuple

import numpy as np

from smackdown_agents.one_hot import DECLARING, PASSING, VALUE
from smackdown_agents.one_hot_kernel import logistic
from smackdown_env.compiled import Array, compiled
from smackdown_training.learners.models.model import Gradient, Model
from smackdown_training.learners.rollouts.collector import Choices, Collector


class Terms(NamedTuple):
    entropy: float
    magnet: float
    value_weight: float
    gae_lambda: float


def policy_gradient(
    model: Model, choices: Choices, terms: Terms, magnet: Model | None = None
) -> Gradient:
    """The gradient of the loss, summed over `choices`, which `model` made."""
    outputs, backward = model.forward(choices.observations)
    magnets = magnet.predict(choices.observations) if magnet and terms.magnet else outputs
    returns, slopes = choices.returns(outputs[:, VALUE], terms.gae_lambda), np.empty_like(outputs)
    fill_slopes(outputs, magnets, choices.declared, returns, tuple(terms), slopes)
    return backward(slopes)


@compiled
def fill_slopes(
    outputs: Array, magnets: Array, declared: Array, returns: Array, terms: Any, slopes: Array
) -> None:
    """With two actions, a policy is one number: the lead of declaring's score over passing's."""
    entropy, magnet, value_weight, _ = terms
    for i in range(len(outputs)):
        lead = outputs[i, DECLARING] - outputs[i, PASSING]
        pull = magnet * (lead - magnets[i, DECLARING] + magnets[i, PASSING]) if magnet else 0.0
        chance, advantage = logistic(lead), returns[i] - outputs[i, VALUE]
        slope = chance * (1 - chance) * (entropy * lead + pull) - advantage * (declared[i] - chance)
        slopes[i, DECLARING], slopes[i, PASSING] = slope, -slope
        slopes[i, VALUE] = -value_weight * advantage


def warm_up(model: Model, collector: Collector) -> None:
    """Load or compile the kernels now, so that this does not count as time spent learning."""
    choices = collector.play(model.policy(), np.random.default_rng(0), model.policy())
    model.warm_up()
    outputs, returns = np.zeros((len(choices), 3), np.float32), choices.returns(choices.payoffs, 0)
    fill_slopes(outputs, outputs, choices.declared, returns, (0.0,) * 4, outputs)
