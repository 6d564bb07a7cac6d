"""A list of games, from which each episode draws one; and what takes either a game or a list."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, NoReturn, Self, TypeVar, overload

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.rules import (
    RULE_FIELDS,
    Rules,
    as_played,
    games,
    is_list_name,
    nearest_preset,
    resolve_rules,
    rules_as_words,
)

MAX_GAMES = 100_000
LADDER = 7  # the most combinations in a game of a list


class GameList(Sequence[Rules]):
    """Games of one table size. It is an immutable value.

    Attributes:
        name: such as "train:200", if it has one.
        changes: the house rules that were applied to every game.
    """

    def __init__(self, given: str | Iterable[Any], changes: Mapping[str, Any] = {}) -> None:
        self.name = "".join(given.lower().split()) if isinstance(given, str) else None
        self.changes = dict(changes)
        listed = games(self.name) if self.name else list(itertools.islice(given, MAX_GAMES + 1))
        if not 0 < len(listed) <= MAX_GAMES:
            raise SmackdownError(f"a list has from 1 to {MAX_GAMES:,} games")
        self._games = tuple(self._checked(at, it) for at, it in enumerate(listed))
        self._hash, self.num_players = hash(self._games), self._games[0].num_players
        if sizes := {it.num_players for it in self._games} - {self.num_players}:
            raise SmackdownError(
                f"the games of a list share one table, but these are for {self.num_players} and "
                f"for {min(sizes)} players: give num_players, or make a list for each"
            )

    def _checked(self, at: int, given: Any) -> Rules:
        try:
            return readable(resolve_rules(given, **self.changes))
        except SmackdownError as error:
            raise SmackdownError(f"game {at} of {self.name or 'the list'}: {error}") from None

    def number_of(self, given: Any) -> int:
        """Where a game is in the list. It may be given as that number, by name, or as `Rules`."""
        if isinstance(given, Integral):
            return whole_number("a game's number", given, 0, len(self) - 1)
        wanted = resolve_rules(given, **self.changes)
        if wanted not in self._games:
            raise SmackdownError(f"{describe_rules(wanted)} is not one of {describe_rules(self)}")
        return self._games.index(wanted)

    def to_data(self) -> dict[str, Any]:
        first = self[0].to_data() | {"deck": str(self[0].deck)}
        changed = {name: first[name] for name in self.changes}
        if isinstance(deck := self.changes.get("deck"), Mapping):  # a part of each game's deck
            changed["deck"] = dict(deck)
        return {"games": self.name or [it.to_data() for it in self]} | changed

    @overload
    def __getitem__(self, at: int) -> Rules: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Rules]: ...
    def __getitem__(self, at: int | slice) -> Rules | Sequence[Rules]:
        return self._games[at]

    def __getattr__(self, name: str) -> NoReturn:
        """For code that was written for one game, such as a user's learner."""
        of_a_game = name in RULE_FIELDS or name in vars(Rules)
        why = ": each of its games has its own" if of_a_game else ""
        raise AttributeError(f"a list of games has no {name!r}{why}")

    def __len__(self) -> int:
        return len(self._games)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameList) and self._games == other._games

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return GameList, (self.name or self._games, self.changes)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<GameList {describe_rules(self)}>"


Games = Rules | GameList
"""One game, or a list."""

Named = Rules | str | Sequence[Rules | str]
"""Either, as a user gives it."""

Either = TypeVar("Either", Rules, GameList, Games)


def readable(rules: Rules) -> Rules:
    """The rules, if the observation for any game has room for them."""
    if (count := len(rules.deck.combinations)) > LADDER:
        raise SmackdownError(
            f"the observation for any game has room for {LADDER} combinations, and this has {count}"
        )
    return rules


def resolve_games(given: Any, **changes: Any) -> Games:
    """As `resolve_rules`, but "train", "test", "train:200" and sequences of games give a list."""
    if isinstance(given, GameList):
        every = given.changes | changes
        return given if not changes else GameList(given.name or given, every)
    if isinstance(given, Mapping) and "games" in given:  # from `to_data`
        stored = dict(given)
        return resolve_games(stored.pop("games"), **stored | changes)
    if isinstance(given, Sequence) and (not isinstance(given, str) or is_list_name(given)):
        return GameList(given, changes)
    return resolve_rules(given, **changes)


def each_game(games: Games) -> Sequence[Rules]:
    return games if isinstance(games, GameList) else (games,)


def per_deal(games: Either) -> Either:
    """The same, set up so that an episode is one deal and rewards are in stakes."""
    if all(it.stake == 1 and it.on_tie == "end" for it in each_game(games)):
        return games
    changed: Any = resolve_games(games, stake=1.0, on_tie="end")
    return changed  # type: ignore[no-any-return]


@lru_cache(maxsize=64)
def games_in_common(games: Games, others: Games) -> int:
    """How many of `games` are played just as one of the `others` is."""
    known = set(map(as_played, each_game(others)))
    return sum(as_played(it) in known for it in each_game(games))


@lru_cache(maxsize=64)
def same_house_rules(one: GameList, other: Games) -> bool:
    """Whether they agree on the table's size, and on each house rule that was set for either."""
    changed = {"num_players", *one.changes, *_changes_in(other)} - {"stake", "on_tie"}
    every = [*one, *each_game(other)]
    agree = all(len({getattr(it, name) for it in every}) == 1 for name in changed)
    return agree or games_in_common(other, one) == len(each_game(other))


def _changes_in(games: Games) -> Mapping[str, Any]:
    if isinstance(games, GameList):
        return games.changes
    changes = nearest_preset(games)[1]
    return {} if "deck" in changes else changes


def describe_rules(games: Games) -> str:
    """In a few words, such as 'trap, 4 players'."""
    if isinstance(games, Rules):
        words = rules_as_words(games)
    else:
        words = [games.name or f"a list of {len(games):,} game{'s' * (len(games) > 1)}"]
        plain = ("num_players", "stake", "on_tie")
        words += [f"{name}={it}" for name, it in games.changes.items() if name not in plain]
    return ", ".join([*words, f"{games.num_players} players"])


def describe_game(games: Games) -> str:
    """The same, without the stake and `on_tie`, which change nothing in how a deal is played."""
    if isinstance(games, Rules):
        games = dataclasses.replace(games, stake=Rules.stake, on_tie=Rules.on_tie)
    return describe_rules(games)


def player_names(games: Games) -> list[str]:
    return [f"player_{player}" for player in range(games.num_players)]
