"""The slopes of the loss that `gradient` gives, compiled."""

from typing import NamedTuple

from smackdown_agents.one_hot_features import DECLARING, PASSING, VALUE
from smackdown_agents.one_hot_kernel import logistic
from smackdown_env.compiled.jit import Array, compiled


class Terms(NamedTuple):
    entropy: float
    magnet: float
    value_weight: float
    gae_lambda: float


NO_TERMS = Terms(0.0, 0.0, 0.0, 0.0)


@compiled
def fill_slopes(
    outputs: Array, magnets: Array, declared: Array, returns: Array, terms: Terms, slopes: Array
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
