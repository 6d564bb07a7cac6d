"""The network `gated`: residual blocks of gated linear units, as in a transformer's MLPs.

At a list of games it reads the ladder features, and also the cards, with the ranks sorted by how
the ladder needs them. So renaming a game's ranks changes nothing. This needs the `train` extra.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from smackdown_agents.network import LADDER_ENTRIES, LADDER_GAINS
from smackdown_env.game.any_game import ANY_GAME_LAYOUT, ANY_GAME_SIZE, LADDER
from smackdown_env.game.cards import RANKS, SUITS


class Gated(nn.Module):
    """It is as wide as the first of `hidden`, and has a block for each."""

    def __init__(self, inputs: int, outputs: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.features = Features() if inputs == ANY_GAME_SIZE else nn.Identity()
        self.first = nn.Linear(self.features(torch.zeros(1, inputs)).shape[1], hidden[0])
        self.blocks = nn.Sequential(*(Block(hidden[0], inner) for inner in hidden))
        self.norm, self.last = nn.RMSNorm(hidden[0], 1e-6), nn.Linear(hidden[0], outputs)
        # An input that is 0 in every training game, such as an eighth rank, then never has a say.
        nn.init.zeros_(self.first.weight)

    def forward(self, observations: Tensor) -> Tensor:
        # In mixed precision, the sum that the blocks add to stays as precise as the observations.
        hidden = self.blocks(self.first(self.features(observations)).to(observations.dtype))
        outputs: Tensor = self.last(self.norm(hidden))
        return outputs


class Block(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(width, 1e-6)
        self.gate, self.up = nn.Linear(width, inner), nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(x)
        change: Tensor = self.down(nn.functional.silu(self.gate(y)) * self.up(y))
        return x + change


class Features(nn.Module):
    """The ladder features; and for each rank my hand, the deck, what each rung needs of it, and
    what my hand lacks of that."""

    entries: Tensor
    gains: Tensor
    digits: Tensor

    def __init__(self) -> None:
        super().__init__()
        # A rank is sorted by a number whose digits are its counts, from the top rung's on.
        digits = (SUITS + 1.0) ** torch.arange(LADDER + 1, -1, -1)
        self.register_buffer("digits", digits[:, None], persistent=False)
        self.register_buffer("entries", torch.tensor(LADDER_ENTRIES), persistent=False)
        self.register_buffer("gains", torch.tensor(LADDER_GAINS), persistent=False)

    def forward(self, observations: Tensor) -> Tensor:
        parts = [observations[:, ANY_GAME_LAYOUT[name]] for name in ("ladder", "deck", "ranks")]
        counts = (SUITS * torch.cat(parts, dim=1)).unflatten(1, (LADDER + 2, RANKS))
        order = (counts * self.digits).sum(dim=1, keepdim=True).argsort(dim=2, descending=True)
        counts = counts.gather(2, order.expand_as(counts))
        needs, hand = counts[:, :LADDER], counts[:, -1:]
        cards = torch.cat([counts, (needs - hand).relu()], dim=1).flatten(1)
        return torch.cat([observations[:, self.entries] * self.gains, cards / 2], dim=1)
