"""Many games as arrays, with a `Rules` for each of their shapes.

A game's *shape* is all but its cards: its house rules, and the sizes of its deck and its hands.
Games of one shape have the same turns, the same public facts and the same payoffs. The 50,000 games
of `large` have 504 shapes, so whatever depends on the shape alone is worked out 504 times.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import RANKS
from smackdown_env.game.deck import STANDARD_DECK, Deck, cards_key
from smackdown_env.game.rules import Rules, shipped_rules, trial_hands
from smackdown_env.game.shipped import read_list


class PackedGames(NamedTuple):
    """Equal games, in the same order, are always packed alike.

    Attributes:
        shapes: the first game of each shape, by its number in the list.
        shape: `[game]`, where its shape is among them.
        cards: `[game, row, rank]`, its deck's `as_counts`. Zeros pad a short ladder.
    """

    shapes: dict[int, Rules]
    shape: NDArray[np.int32]
    cards: NDArray[np.int8]

    def keys(self, form: Callable[[Rules], Rules] = lambda rules: rules) -> list[Hashable]:
        """What tells each game from any other, once its house rules are put in some `form`."""
        shapes = [shape_of(form(it)) for it in self.shapes.values()]
        games = zip(self.shape.tolist(), map(cards_key, self.cards), strict=True)
        return [(shapes[shape], cards) for shape, cards in games]


def shape_of(rules: Rules) -> Hashable:
    """A ladder's length counts only where it makes the observation longer."""
    deck, stakes = rules.deck, (rules.stake, abs(rules.wager), abs(rules.penalty))  # never -0.0
    rungs = max(len(deck.combinations), len(STANDARD_DECK.combinations))
    sizes = len(deck.ranks), deck.suits, deck.hand_size, rungs
    return rules.num_players, rules.max_rounds, rules.on_tie, stakes, sizes


def pack(games: Sequence[Rules]) -> PackedGames:
    cards = np.zeros((len(games), max(len(it.deck.needs) for it in games), RANKS), np.int8)
    for row, rules in zip(cards, games, strict=True):
        row[: len(rules.deck.needs)] = rules.deck.as_counts
    firsts, shape = _grouped(map(shape_of, games))
    return PackedGames({at: games[at] for at in firsts}, shape, cards)


@lru_cache(maxsize=16)
def pack_shipped(name: str) -> PackedGames:
    games = read_list(name)
    counts, rows = games["cards"][:, 0], games["cards"].any(axis=(0, 2)).sum()
    columns = [games[it] for it in ("wager", "penalty", "max_rounds", "hand_size")]
    columns += [counts.sum(axis=1), counts.max(axis=1)]
    firsts, shape = _grouped(zip(*(it.tolist() for it in columns), strict=True))
    shapes = {at: shipped_rules(games[at]) for at in firsts}
    return PackedGames(shapes, shape, games["cards"][:, :rows])


def with_shapes(games: PackedGames, changed: Sequence[Rules]) -> PackedGames:
    """The same cards, with each shape `changed`. Some shapes may then have become one."""
    kept, merged = _grouped(map(shape_of, changed))
    firsts = list(games.shapes)
    return PackedGames({firsts[at]: changed[at] for at in kept}, merged[games.shape], games.cards)


def _grouped(keys: Iterable[Hashable]) -> tuple[list[int], NDArray[np.int32]]:
    """Where each distinct key first comes; and for each key, which of those it is."""
    groups: dict[Hashable, tuple[int, int]] = {}
    which = [groups.setdefault(key, (len(groups), at))[0] for at, key in enumerate(keys)]
    return [first for _, first in groups.values()], np.array(which, np.int32)


def unpack(shape: Rules, cards: NDArray[np.int8]) -> Rules:
    """The game of this shape with these cards. It was checked before it was packed."""
    rules = object.__new__(Rules)
    vars(rules).update(vars(shape), deck=Deck.from_counts(cards, shape.deck.hand_size))
    return rules


def in_doubt(games: PackedGames) -> Iterator[tuple[int, Rules]]:
    """With their numbers, the games with no winner in the few deals that `Rules` tries first."""
    for at, shape in enumerate(games.shapes.values()):
        numbers = np.flatnonzero(games.shape == at)
        by_rank = games.cards[numbers].swapaxes(1, 2)  # [game, rank, row]
        needs = by_rank[by_rank[:, :, 0] > 0].reshape(len(numbers), len(shape.deck.ranks), -1)
        hands = next(trial_hands(shape.deck, shape.hand_sizes()))
        hands = hands[:, :, np.flatnonzero(shape.deck.counts)]  # the deck's own ranks, as in needs
        strengths: Any = np.zeros((*hands.shape[:2], len(numbers)), np.int8)  # [place, deal, game]
        for strength, rung in enumerate(needs.T[1:], start=1):
            holds = (hands[..., None] >= np.ascontiguousarray(rung)).all(axis=2)
            strengths[holds & rung.any(axis=0)] = strength
        decided = (strengths == strengths.max(axis=0)).sum(axis=0) == 1
        for number in numbers[~decided.any(axis=0)].tolist():
            yield number, unpack(shape, games.cards[number])
