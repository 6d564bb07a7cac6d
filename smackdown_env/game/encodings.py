"""The three forms of an observation. Each starts with the entries of one deal, and may add more.

An encoding owns an observation's size, its layout, and how it is filled in. An env gives the
observations of its task's encoding, and a policy takes those of its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.any_game import ANY_GAME_LAYOUT, ANY_GAME_SIZE, LADDER, for_any_game
from smackdown_env.game.memory import MAX_SERIES, MEMORY_PARTS, first_memory, with_memory
from smackdown_env.game.observation import Observations, layout_of, own_size
from smackdown_env.game.rules import Rules


@dataclass(frozen=True)
class Encoding:
    """One game's own observation, with nothing added.

    Attributes:
        series: how many deals an episode has, if the observation remembers them.
    """

    series: int | None = None

    def size(self, rules: Rules) -> int:
        return size_of(self.layout(rules))

    def layout(self, rules: Rules) -> Mapping[str, slice]:
        return layout_of(rules.deck, own_size(rules), {})

    def fill(
        self, rules: Rules, own: Observations, memory: Observations | None = None
    ) -> Observations:
        """From one deal's own entries, as one row or as many, and what the player remembers."""
        return own

    def check(self, rules: Rules) -> None:
        """Refuse a game that it cannot describe."""

    @property
    def at_one_game(self) -> "Encoding":
        """What is left to be told to a policy that has been bound to one game."""
        return self


@dataclass(frozen=True)
class WithMemory(Encoding):
    """The same, and then the memory of a series. With none given, it is that of a first deal."""

    def layout(self, rules: Rules) -> Mapping[str, slice]:
        return layout_of(rules.deck, own_size(rules), MEMORY_PARTS)

    def fill(
        self, rules: Rules, own: Observations, memory: Observations | None = None
    ) -> Observations:
        return with_memory(own, first_memory() if memory is None else memory)

    def check(self, rules: Rules) -> None:
        if rules.num_players != 2:
            raise SmackdownError(
                f"a series is for 2 players, not {rules.num_players}: its memory describes one "
                "opponent, and its regret needs the two-player solver"
            )
        whole_number("series", self.series, 1, MAX_SERIES)


@dataclass(frozen=True)
class ForAnyGame(Encoding):
    """The same, and then the rules, so that one policy can play every game of a list."""

    def layout(self, rules: Rules) -> Mapping[str, slice]:
        return ANY_GAME_LAYOUT

    def fill(
        self, rules: Rules, own: Observations, memory: Observations | None = None
    ) -> Observations:
        return for_any_game(rules, np.atleast_2d(own)).reshape(*own.shape[:-1], ANY_GAME_SIZE)

    def check(self, rules: Rules) -> None:
        if (count := len(rules.deck.combinations)) > LADDER:
            raise SmackdownError(
                f"the observation for any game has room for {LADDER} combinations, and this has "
                f"{count}"
            )

    @property
    def at_one_game(self) -> Encoding:
        return OWN


OWN, ANY_GAME = Encoding(), ForAnyGame()


def size_of(layout: Mapping[str, slice]) -> int:
    return int(max(it.stop for it in layout.values()))


def one_games_encoding(series: int | None) -> Encoding:
    return OWN if series is None else WithMemory(series)
