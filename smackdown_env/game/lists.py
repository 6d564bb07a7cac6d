"""A list of games, from which each episode draws one."""

import dataclasses
import hashlib
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from numbers import Integral
from typing import Any, NoReturn, Self, overload

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.deck import STANDARD_DECK, cards_key
from smackdown_env.game.naming import changes_to_a_preset, describe_rules
from smackdown_env.game.rules import RULE_FIELDS, Rules, as_played, resolve_rules
from smackdown_env.game.shapes import (
    PackedGames,
    in_doubt,
    pack,
    pack_shipped,
    shape_of,
    unpack,
    with_shapes,
)

MAX_GAMES = 100_000
_MOST_KEPT = 4096  # of the `Rules` that a list makes


class GameList(Sequence[Rules]):
    """Games of one table size. It is an immutable value.

    It holds them as arrays, and makes a `Rules` when it is asked for one. So a question that does
    not depend on the cards should be put to its `shapes`, and not to each of its games.

    Attributes:
        name: such as "train:200", if it has one.
        changes: the house rules that were applied to every game.
    """

    def __init__(self, given: str | Iterable[Any], changes: Mapping[str, Any] = {}) -> None:
        self.name = "".join(given.lower().split()) if isinstance(given, str) else None
        self.changes = dict(changes)
        self.packed = self._packed(given)
        if changes and "deck" not in changes:
            self.packed = self._changed(self.packed)
        self.shapes, self._made = tuple(self.packed.shapes.values()), dict(self.packed.shapes)
        self.num_players = self.shapes[0].num_players
        if sizes := {it.num_players for it in self.shapes} - {self.num_players}:
            raise SmackdownError(
                f"the games of a list share one table, but these are for {self.num_players} and "
                f"for {min(sizes)} players: give num_players, or make a list for each"
            )

    def _packed(self, given: str | Iterable[Any]) -> PackedGames:
        """A new deck changes the cards, and so is given to the games one by one."""
        changes = self.changes if "deck" in self.changes else {}
        if self.name:
            if not changes:
                return pack_shipped(self.name)
            given = GameList(self.name)
        if isinstance(given, GameList) and not changes:
            return given.packed
        listed = list(itertools.islice(given, MAX_GAMES + 1))
        if not 0 < len(listed) <= MAX_GAMES:
            raise SmackdownError(f"a list has from 1 to {MAX_GAMES:,} games")
        return pack(self._for_each(enumerate(listed), partial(resolve_rules, **changes)))

    def _changed(self, games: PackedGames) -> PackedGames:
        """Any other house rule is given to the shapes. If it changes the size of a hand, then
        whether a deal can still be decided depends on the cards too."""
        shapes = self._for_each(games.shapes.items(), partial(resolve_rules, **self.changes))
        changed = with_shapes(games, shapes)
        if [it.hand_sizes() for it in shapes] != [it.hand_sizes() for it in games.shapes.values()]:
            self._for_each(in_doubt(changed), dataclasses.replace)  # which checks each in full
        return changed

    @staticmethod
    def of(given: str | Iterable[Any], changes: Mapping[str, Any]) -> "GameList":
        """A list that is changed again keeps its name, and its earlier changes."""
        if not isinstance(given, GameList):
            return GameList(given, changes)
        return GameList(given.name or given, {**given.changes, **changes}) if changes else given

    def check_shapes(self, check: Callable[[Rules], None]) -> None:
        self._for_each(self.packed.shapes.items(), check)

    def _for_each(self, games: Iterable[tuple[int, Any]], work: Callable[[Any], Any]) -> list[Any]:
        """A refusal says which game it is of."""
        results = []
        for number, given in games:
            try:
                results.append(work(given))
            except SmackdownError as error:
                which = f"game {number} of {self.name or 'the list'}"
                raise SmackdownError(f"{which}: {error}") from None
        return results

    def number_of(self, given: Any) -> int:
        """Where a game is in the list. It may be given as that number, by name, or as `Rules`."""
        if isinstance(given, Integral):
            return whole_number("a game's number", given, 0, len(self) - 1)
        wanted = resolve_rules(given, **self.changes)
        if (number := self._numbers.get(pack([wanted]).keys()[0])) is None:
            raise SmackdownError(f"{describe_rules(wanted)} is not one of {self}")
        return number

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        """A game that comes twice has its first."""
        return {key: at for at, key in reversed(list(enumerate(self.packed.keys())))}

    @cached_property
    def _digest(self) -> bytes:
        """Lists are the keys of caches, so they must be quick to compare."""
        shapes = repr([len(self), *map(shape_of, self.shapes)]).encode()
        arrays = self.packed.shape.tobytes() + self.packed.cards.tobytes()
        return hashlib.sha256(shapes + arrays).digest()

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
        if isinstance(at, slice):
            return tuple(self[it] for it in range(len(self))[at])
        if (rules := self._made.get(at)) is None:
            rules = unpack(self.shapes[self.packed.shape[at]], self.packed.cards[at])
            if len(self._made) < _MOST_KEPT:
                self._made[at] = rules
        return rules

    def __contains__(self, rules: object) -> bool:
        return isinstance(rules, Rules) and pack([rules]).keys()[0] in self._numbers

    def __getattr__(self, name: str) -> NoReturn:
        """For code that was written for one game, such as a user's learner."""
        of_a_game = name in RULE_FIELDS or name in vars(Rules)
        why = ": each of its games has its own" if of_a_game else ""
        raise AttributeError(f"a list of games has no {name!r}{why}")

    def __iter__(self) -> Iterator[Rules]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self.packed.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameList) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return GameList, (self.name or tuple(self), self.changes)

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
    known = set(others.packed.keys(as_played))
    return sum(it in known for it in games.packed.keys(as_played))


def decks_in_common(games: GameList, others: GameList) -> int:
    """How many of `games` have the deck of one of the `others`, unless that is the standard one."""
    known = set(_decks(others)) - {(STANDARD_DECK.hand_size, cards_key(STANDARD_DECK.as_counts))}
    return sum(it in known for it in _decks(games))


def _decks(games: GameList) -> list[tuple[int, bytes]]:
    pairs = zip(games.packed.shape.tolist(), games.packed.cards, strict=True)
    return [(games.shapes[shape].deck.hand_size, cards_key(cards)) for shape, cards in pairs]


@lru_cache(maxsize=64)
def same_house_rules(one: GameList, other: GameList) -> bool:
    """Whether they agree on the table's size, and on each house rule that was set for either."""
    changed = {"num_players", *_set_for(one), *_set_for(other)} - {"stake", "on_tie"}
    shapes = one.shapes + other.shapes
    agree = all(len({getattr(it, name) for it in shapes}) == 1 for name in changed)
    if agree and "deck" in changed:
        agree = len({*_decks(one), *_decks(other)}) == 1
    return agree or games_in_common(other, one) == len(other)


def _set_for(games: GameList) -> set[str]:
    """The house rules that were changed for the whole list, or in each of its games."""
    first = changes_to_a_preset(games[0]).keys() - games.changes.keys()
    return {
        *games.changes,
        *(it for it in first if all(it in changes_to_a_preset(g) for g in games)),
    }
