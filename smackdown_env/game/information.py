"""What one player knows, as plain data. `View` adds what can be made of it, such as its words."""

from dataclasses import dataclass, field
from typing import Self

from smackdown_env.game.cards import count_ranks
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.observation import ANSWERING
from smackdown_env.game.rules import Rules


@dataclass(frozen=True)
class InformationState:
    """`View` describes the fields."""

    rules: Rules
    place: int
    hand: tuple[int, ...]
    turn: int
    stage: int
    mover: int | None
    declarer: int | None
    moves: tuple[int, ...] = field(default=(), repr=False)
    shown: tuple[tuple[int, tuple[int, ...]], ...] = field(default=(), repr=False)
    payoff: float | None = field(default=None, repr=False)
    memory: tuple[float, ...] = field(default=(), repr=False)
    past: tuple[Self, ...] = field(default=(), repr=False)
    series: int | None = field(default=None, repr=False, compare=False)

    @property
    def combination(self) -> AnyCombination:
        return self.rules.deck.strongest(count_ranks(self.hand))

    @property
    def answering(self) -> bool:
        """Whether another player has made a wager, so that `DECLARE` calls and `PASS` folds."""
        return self.stage == ANSWERING and self.declarer != self.place
