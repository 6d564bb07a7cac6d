"""A new network for a list of games: it reads the rungs of the ladder by attention.

`study.yaml` tunes it, trains it and compares it with the baselines. It needs no other code.
"""

import torch
from torch import Tensor, nn

import smackdown_env as sd

LAYOUT = sd.observation_layout("train")  # which is that of every list
OF_A_RUNG = [part for name, part in LAYOUT.items() if name.startswith("rung_")]
OF_THE_DEAL = [
    LAYOUT[name]
    for name in ("answering", "wager", "penalty", "turn", "turns_left", "stronger", "as_strong")
]
RUNGS = OF_A_RUNG[0].stop - OF_A_RUNG[0].start


class Attention(nn.Module):
    """The stakes and the turn make a query, and each rung is a token that it attends to."""

    def __init__(self, inputs: int, outputs: int, width: int = 32) -> None:
        super().__init__()
        self.deal = nn.Linear(sum(part.stop - part.start for part in OF_THE_DEAL), width)
        self.rung = nn.Linear(len(OF_A_RUNG), width)
        self.place = nn.Parameter(0.1 * torch.randn(RUNGS, width))
        self.attention = nn.MultiheadAttention(width, num_heads=2, batch_first=True)
        self.head = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.GELU(),
            nn.Linear(2 * width, outputs),
        )

    def forward(self, observations: Tensor) -> Tensor:
        deal = self.deal(torch.cat([observations[:, part] for part in OF_THE_DEAL], dim=1))
        rungs = torch.stack([observations[:, part] for part in OF_A_RUNG], dim=2)
        tokens = (self.rung(rungs) + self.place).relu()
        gathered, _ = self.attention(deal[:, None], tokens, tokens, need_weights=False)
        scores: Tensor = self.head(deal + gathered[:, 0])
        return scores
