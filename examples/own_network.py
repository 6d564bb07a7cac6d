"""A torch network of your own, trained by one of our learners.

From this folder:  smackdown train algorithm=mmd network=own_network:Residual rules=trap steps=5e6
"""

from torch import Tensor, nn

import smackdown_training as st


class Residual(nn.Module):
    """Any callable will do that takes these two sizes and gives a module."""

    def __init__(self, inputs: int, outputs: int, width: int = 32) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.block = nn.Sequential(nn.GELU(), nn.Linear(width, width), nn.GELU())

    def forward(self, observations: Tensor) -> Tensor:
        hidden = self.first(4 * observations)
        scores: Tensor = self.last(hidden + self.block(hidden))
        return scores


if __name__ == "__main__":
    run = st.train(rules="trap", algorithm="mmd", network=Residual, steps=1e6, threads=1, reports=2)
    print("exploitability:", run.curve[-1]["exploitability"])
