"""A learner of your own, which is also the leaderboard's coarse table.

It is policy gradient in self-play, with one logit for each combination, round and place, and for
whether it is answering. It never sees its other cards.

From this folder:  smackdown train algorithm=own_learner:Tabular rules=trap step_size=3
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import smackdown_env as sd
import smackdown_training as st

LAYOUT = sd.OBSERVATION_LAYOUT
CELLS = (8, 22, 12, 2)


def cell_of(observations: NDArray[np.float32]) -> Any:
    strength = observations[:, LAYOUT["combination"]].argmax(axis=1)
    round_ = np.rint(22 * observations[:, LAYOUT["round"].start]).astype(int)
    place = np.rint(11 * observations[:, LAYOUT["place"].start]).astype(int)
    answering = observations[:, LAYOUT["drawn"].start] == 0
    return np.ravel_multi_index((strength, round_, place, answering), CELLS)


class TablePolicy:
    symmetric = True  # it never looks at single ranks, which lets the solver work faster

    def __init__(self, logits: NDArray[np.float64]) -> None:
        self.chances = 1 / (1 + np.exp(-logits))

    def __call__(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> Any:
        declare = self.chances[cell_of(observations)] * masks[:, sd.Action.DECLARE]
        return np.stack([masks[:, sd.Action.DRAW], declare, masks[:, sd.Action.PASS] - declare], 1)


class Tabular(st.Learner):
    class Settings(st.Settings):
        why_no_lists = "its table is for one game's combinations and wager"

        steps: int = 2_000_000
        step_size: float = 5.0
        entropy: float = 0.04
        final_entropy: float = 0.005

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.logits = np.zeros(np.prod(CELLS))
        self.collector = st.Collector(self.rules, deals=4096)

    def update(self, progress: float) -> int:
        policy = self.policy()
        choices = self.collector.play(policy, self.rng, self.opponents(policy)).made_by(policy)
        cells, chances = cell_of(choices.observations), choices.chances
        start, end = self.settings.entropy, self.settings.final_entropy
        entropy = end + (start - end) * (1 - progress) ** 2
        gain = choices.payoffs / (1 + self.rules.wager) * (choices.declared - chances)
        gain -= entropy * self.logits[cells] * chances * (1 - chances)
        visits = np.bincount(cells, minlength=len(self.logits))  # rare cells learn as fast as any
        slope = np.bincount(cells, gain, len(self.logits)) / (visits + 10)
        self.logits += self.settings.step_size * (1 - progress) * slope
        return len(choices)

    def policy(self) -> TablePolicy:
        return TablePolicy(self.logits)

    def state(self) -> dict[str, Any]:
        return {"logits": self.logits}

    def restore(self, state: dict[str, Any]) -> None:
        self.logits = state["logits"]


if __name__ == "__main__":
    run = st.train(rules="trap", algorithm=Tabular, reports=4, quiet=True)
    print("exploitability:", run.curve[-1]["exploitability"])
