"""A list of games, from which each episode draws one."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, NoReturn, Self, overload

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.naming import changes_to_a_preset, describe_rules
from smackdown_env.game.rules import RULE_FIELDS, Rules, as_played, games, resolve_rules

MAX_GAMES = 100_000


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
        self._games = tuple(self._for_each(listed, partial(resolve_rules, **self.changes)))
        self._hash, self.num_players = hash(self._games), self[0].num_players
        if sizes := {it.num_players for it in self._games} - {self.num_players}:
            raise SmackdownError(
                f"the games of a list share one table, but these are for {self.num_players} and "
                f"for {min(sizes)} players: give num_players, or make a list for each"
            )

    @staticmethod
    def of(given: str | Iterable[Any], changes: Mapping[str, Any]) -> "GameList":
        """A list that is changed again keeps its name, and its earlier changes."""
        if not isinstance(given, GameList):
            return GameList(given, changes)
        return GameList(given.name or given, {**given.changes, **changes}) if changes else given

    def check_each(self, check: Callable[[Rules], None]) -> None:
        self._for_each(self._games, check)

    def _for_each(self, listed: Iterable[Any], function: Callable[[Any], Any]) -> list[Any]:
        """A refusal says which game it is of."""
        results: list[Any] = []
        try:
            for given in listed:
                results.append(function(given))
        except SmackdownError as error:
            which = f"game {len(results)} of {self.name or 'the list'}"
            raise SmackdownError(f"{which}: {error}") from None
        return results

    def number_of(self, given: Any) -> int:
        """Where a game is in the list. It may be given as that number, by name, or as `Rules`."""
        if isinstance(given, Integral):
            return whole_number("a game's number", given, 0, len(self) - 1)
        wanted = resolve_rules(given, **self.changes)
        if wanted not in self._games:
            raise SmackdownError(f"{describe_rules(wanted)} is not one of {self}")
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

    def __iter__(self) -> Iterator[Rules]:
        return iter(self._games)

    def __len__(self) -> int:
        return len(self._games)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, GameList) and self._games == other._games)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return GameList, (self.name or self._games, self.changes)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<GameList {self}>"

    def __str__(self) -> str:
        words = [self.name or f"a list of {len(self):,} game{'s' * (len(self) > 1)}"]
        plain = ("num_players", "stake", "on_tie")
        words += [f"{name}={it}" for name, it in self.changes.items() if name not in plain]
        return ", ".join([*words, f"{self.num_players} players"])


@lru_cache(maxsize=64)
def games_in_common(games: GameList, others: GameList) -> int:
    """How many of `games` are played just as one of the `others` is."""
    known = set(map(as_played, others))
    return sum(as_played(it) in known for it in games)


@lru_cache(maxsize=64)
def same_house_rules(one: GameList, other: GameList) -> bool:
    """Whether they agree on the table's size, and on each house rule that was set for either."""
    changed = {"num_players", *_set_for(one), *_set_for(other)} - {"stake", "on_tie"}
    agree = all(len({getattr(it, name) for it in [*one, *other]}) == 1 for name in changed)
    return agree or games_in_common(other, one) == len(other)


def _set_for(games: GameList) -> set[str]:
    """The house rules that were changed for the whole list, or in each of its games."""
    first = changes_to_a_preset(games[0])
    return {
        *games.changes,
        *(it for it in first if all(it in changes_to_a_preset(g) for g in games)),
    }
