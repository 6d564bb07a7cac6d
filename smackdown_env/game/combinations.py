"""What a hand can show: the named combinations of the standard deck, and those of any other."""

from enum import IntEnum
from typing import Any, Self


class Combination(IntEnum):
    """What a hand can show. The value is its strength."""

    NONE = 0
    HALF_MOVE_LOW = 1
    HALF_MOVE_HIGH = 2
    STRAIGHT_SMACK = 3
    ROYAL_RUMBLE_FLUSH = 4
    SCREW_OVER = 5
    DIRTY_PLAY = 6
    DOUBLE_ACE = 7

    @property
    def label(self) -> str:
        """The name that players use, such as 'Dirty play'."""
        return _TABLE[self][0]

    @property
    def cards(self) -> str:
        """The cards that a hand must contain, such as 'Q-K'."""
        return _TABLE[self][1]


_TABLE = {
    Combination.NONE: ("Nothing", ""),
    Combination.HALF_MOVE_LOW: ("Half a move", "2-4"),
    Combination.HALF_MOVE_HIGH: ("Half a move", "6-8"),
    Combination.STRAIGHT_SMACK: ("Straight smack", "2-4-6-8"),
    Combination.ROYAL_RUMBLE_FLUSH: ("Royal rumble flush", "3-5-7-9"),
    Combination.SCREW_OVER: ("Screw over", "10-J-J"),
    Combination.DIRTY_PLAY: ("Dirty play", "Q-K"),
    Combination.DOUBLE_ACE: ("Double ace", "A-A"),
}


class OwnCombination(int):
    """Of a deck other than the standard one. The number is its strength, and its cards name it."""

    cards: str

    def __new__(cls, strength: int, cards: str) -> Self:
        combination = super().__new__(cls, strength)
        combination.cards = cards
        return combination

    def __getnewargs__(self) -> Any:
        return self.value, self.cards

    @property
    def value(self) -> int:
        return int(self)

    @property
    def name(self) -> str:
        return self.cards or "NONE"

    @property
    def label(self) -> str:
        return self.cards or "Nothing"

    def __repr__(self) -> str:
        return f"<Combination {self.name}: {self.value}>"

    def __str__(self) -> str:
        return str(self.value)


AnyCombination = Combination | OwnCombination
