"""The gradient of `loss` in the network's outputs, worked out by hand and compiled."""

from typing import NamedTuple

from smackdown_agents.one_hot_features import DECLARING, PASSING, VALUE
from smackdown_agents.one_hot_kernel import sigmoid
from smackdown_env.compiled.jit import Array, compiled


class Coefficients(NamedTuple):
    entropy: float = 0.0
    magnet: float = 0.0
    value: float = 0.0
    gae_lambda: float = 0.0


@compiled
def loss_backward(
    outputs: Array,
    magnet_outputs: Array,
    declared: Array,
    returns: Array,
    baselines: Array,
    coefs: Coefficients,
    grad_outputs: Array,
) -> None:
    """With two actions, a policy is one logit: declaring's less passing's."""
    for i in range(len(outputs)):
        logit = outputs[i, DECLARING] - outputs[i, PASSING]
        chance, advantage = sigmoid(logit), returns[i] - baselines[i]
        penalty = coefs.entropy * logit
        if coefs.magnet:
            gap = logit - magnet_outputs[i, DECLARING] + magnet_outputs[i, PASSING]
            penalty += coefs.magnet * gap
        grad = chance * (1 - chance) * penalty - advantage * (declared[i] - chance)
        grad_outputs[i, DECLARING], grad_outputs[i, PASSING] = grad, -grad
        grad_outputs[i, VALUE] = coefs.value * (outputs[i, VALUE] - returns[i])
