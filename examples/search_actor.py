"""An actor that searches: it deals the unseen cards afresh, and plays both actions out.

From this folder:  smackdown evaluate search_actor:Searcher --rules bluff --choices 2000
"""

import sys

import numpy as np

import smackdown_env as sd
from smackdown_training import audit


class Searcher(sd.Actor):
    def __init__(self, worlds: int = 12) -> None:
        self.worlds, self.rng = worlds, np.random.default_rng(0)

    def act(self, view: sd.View) -> sd.Action:
        worlds = [view.sample(self.rng) for _ in range(self.worlds)]

        def worth(action: sd.Action) -> float:
            return sum(self.play_out(world.apply(action))[view.place] for world in worlds)

        return max(view.legal_actions(), key=worth)

    def play_out(self, state: sd.State) -> list[float]:
        """Everyone chooses at random."""
        while not state.is_terminal:
            if state.current_player == sd.CHANCE:
                ranks, chances = zip(*state.chance_outcomes(), strict=True)
                state = state.apply(self.rng.choice(ranks, p=chances))
            else:
                state = state.apply(self.rng.choice(state.legal_actions()))
        return state.returns


if __name__ == "__main__":
    found = audit("bluff", Searcher(), choices=int(sys.argv[1]) if sys.argv[1:] else 2000)
    print("exploitability:", found)
