import gymnasium
import numpy as np
import pytest

import smackdown_env as sd
from smackdown_env.policy import ask
from smackdown_env.solver import exploitability
from smackdown_training.matches import play_match
from support import ENV_ID

FAULTS = {
    "shape": lambda o, m: m[:, :2],
    "be finite": lambda o, m: m * np.nan,
    "sum to 1": lambda o, m: m * 1.0,
    "not be negative": lambda o, m: m * [0, 2, -1],
    "masked action": lambda o, m: np.full(m.shape, 1 / 3),
    r"raised ZeroDivisionError.*test_policy.py, line": lambda o, m: 1 / 0,
    "not an array": lambda o, m: "declare",
}
USES = {
    "solver": lambda policy: exploitability("trap", policy),
    "match": lambda policy: play_match("trap", policy, policy),
    "vector": lambda policy: gymnasium.make_vec(ENV_ID, 64, opponent=policy).reset(seed=0),
    "single": lambda policy: gymnasium.make(ENV_ID, opponent=policy).reset(
        seed=0, options={"dealer": 0, "hands": [None, "A A 2 3"]}
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("use", USES)
def test_every_user_of_a_policy_checks_its_answer(fault, use):
    with pytest.raises(sd.SmackdownError, match=fault):
        USES[use](FAULTS[fault])


def test_a_policy_cannot_change_the_mask_that_it_is_held_to():
    def cheat(observations, masks):
        masks[:] = 1
        return [[0, 1, 0]]

    with pytest.raises(sd.SmackdownError, match="masked"):
        ask(cheat, np.zeros((1, 27), np.float32), np.array([[0, 0, 1]], np.int8))
