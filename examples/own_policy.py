"""Write a policy, and learn exactly how far it is from perfect play.

From this folder, the command line grades it too:  smackdown evaluate own_policy:sly --rules trap
"""

import numpy as np
from numpy.typing import NDArray

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability, value


def sly(observations: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.float64]:
    """Declare a weak combination in the first four rounds, and sit on a strong one."""
    strength = observations[:, sd.OBSERVATION_LAYOUT["combination"]].argmax(axis=1)
    cards = 4 * observations[:, sd.OBSERVATION_LAYOUT["ranks"]].sum(axis=1)
    wants_to = (strength < sd.Combination.DIRTY_PLAY) & (cards <= 8)
    declare = wants_to * masks[:, sd.Action.DECLARE]
    probabilities = masks.astype(np.float64)
    probabilities[:, sd.Action.DECLARE] = declare
    probabilities[:, sd.Action.PASS] -= declare
    return probabilities


if __name__ == "__main__":
    print("exploitability:", exploitability("trap", sly))
    print("moving first against eager:", value("trap", sly, load("eager")))
