"""A deck: its cards, how many of them are dealt, and its ladder of combinations."""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown, suggestion, whole_number
from smackdown_env.game.cards import (
    DASH,
    RANK_NAMES,
    SUITS,
    Cards,
    count_ranks,
    format_cards,
    list_cards,
    parse_cards,
)
from smackdown_env.game.combinations import AnyCombination, Combination, OwnCombination

MAX_COMBINATIONS = 14
HIGHEST_BIT = np.log2(np.arange(2 << MAX_COMBINATIONS).clip(1)).astype(np.int8)
_MOST_ALIKE = 4  # ranks in one interchangeable group
_AS_A_WORD = re.compile(r"([\w-]+)_suits(\d{1,2})_hand(\d{1,2})_([\w.-]+)", re.IGNORECASE)
_STANDARD_LADDER = tuple(it.cards for it in Combination if it)
_FIELDS = ("ranks", "suits", "hand_size", "combinations")


@dataclass(frozen=True, init=False)
class Deck:
    """Part of an ordinary pack. The defaults are the standard deck.

    Attributes:
        ranks: any of the 13, lowest first. A rank keeps its number, 0 to 12, in every deck.
        suits: how many cards there are of each rank, 1 to 4.
        hand_size: how many cards each player is dealt.
        combinations: 1 to 14, from the weakest to the strongest, each as its cards: "K-K-A".
    """

    ranks: tuple[str, ...]
    suits: int
    hand_size: int
    combinations: tuple[str, ...]

    def __init__(
        self,
        ranks: Cards = RANK_NAMES,
        suits: int = SUITS,
        hand_size: int = 4,
        combinations: Iterable[Cards] = _STANDARD_LADDER,
    ) -> None:
        numbers = sorted(_ranks_in(ranks))
        if not numbers or len(set(numbers)) < len(numbers):
            raise SmackdownError(f"ranks must name each rank of the deck once, not {shown(ranks)}")
        ladder = list(combinations) if isinstance(combinations, Iterable) else []
        no_list = isinstance(combinations, str | Mapping | set | frozenset)
        if no_list or not 1 <= len(ladder) <= MAX_COMBINATIONS:
            raise SmackdownError(
                f"combinations must be a list of 1 to {MAX_COMBINATIONS}, weakest first, such as "
                f"['K', 'K-A'], not {shown(combinations)}"
            )
        vars(self).update(
            ranks=tuple(RANK_NAMES[rank] for rank in numbers),
            suits=whole_number("suits", suits, 1, SUITS),
            hand_size=whole_number("hand_size", hand_size, 1),
            combinations=tuple(_spelt(cards) for cards in ladder),
        )
        self._check_it_can_be_played()

    def _check_it_can_be_played(self) -> None:
        if self.most_players < 2:
            raise SmackdownError(
                f"two hands of {self.hand_size} leave no stock in a deck of {self.size} cards"
            )
        for strength, cards in enumerate(self.combinations, start=1):
            needs = self.needs[strength]
            if (short := np.flatnonzero(needs > self.counts)).size:
                rank = short[0]
                raise SmackdownError(
                    f"no hand can hold {cards}: the deck has {self.counts[rank]} cards of rank "
                    f"{RANK_NAMES[rank]}"
                )
            if needs.sum() > self.largest_hand:
                raise SmackdownError(
                    f"no hand can hold {cards}: none has more than {self.largest_hand} cards"
                )
            if (higher := self.strengths(needs[None])[0]) > strength:
                raise SmackdownError(
                    f"{cards} is always hidden by the higher combination "
                    f"{self.combinations[higher - 1]}, which it contains: list them from the "
                    "weakest to the strongest"
                )

    def __str__(self) -> str:
        """One word, which is safe in a shell, a record and OpenSpiel's parameters."""
        ranks, ladder = "-".join(self.ranks), ".".join(self.combinations)
        return f"{ranks}_suits{self.suits}_hand{self.hand_size}_{ladder}"

    @staticmethod
    def read(given: "Deck | str | Mapping[str, Any]", base: "Deck | None" = None) -> "Deck":
        """From the word that `str` gives, or from a mapping of any of its four fields. The others
        are those of `base`, or else of the standard deck."""
        if isinstance(given, Deck):
            return given
        if isinstance(given, Mapping):
            for key in given.keys() - _FIELDS:
                close = suggestion(str(key), _FIELDS)
                raise SmackdownError(f"a deck has {', '.join(_FIELDS)}, and no {shown(key)}{close}")
            return dataclasses.replace(base or STANDARD_DECK, **given)
        if not (found := isinstance(given, str) and _AS_A_WORD.fullmatch(given.strip())):
            raise SmackdownError(
                f"{shown(given)} is not a deck such as Q-K-A_suits4_hand1_K.A.K-A, which has its "
                "ranks, its suits, the cards dealt, and its combinations from the weakest"
            )
        return Deck(found[1].split("-"), int(found[2]), int(found[3]), found[4].split("."))

    @staticmethod
    def from_counts(counts: NDArray[np.int8], hand_size: int) -> "Deck":
        """From a deck's `as_counts`, which zeros may pad. Nothing is checked again."""
        cards, *ladder = (row for row in counts.tolist() if any(row))
        deck = object.__new__(Deck)
        vars(deck).update(
            ranks=tuple(itertools.compress(RANK_NAMES, cards)),
            suits=max(cards),
            hand_size=hand_size,
            combinations=tuple(_spelt_from_counts(tuple(row)) for row in ladder),
            counts=tuple(cards),
            size=sum(cards),
            needs=np.array([[0] * len(cards), *ladder]),
        )
        return deck

    @cached_property
    def as_counts(self) -> NDArray[np.int8]:
        """`[row, rank]`: the deck's own cards, and then those of each combination."""
        counts = self.needs.astype(np.int8)
        counts[0] = self.counts
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        return Deck, (self.ranks, self.suits, self.hand_size, self.combinations)

    # Its cards

    @cached_property
    def counts(self) -> tuple[int, ...]:
        """How many cards it has of each of the 13 ranks."""
        return tuple(self.suits * (name in self.ranks) for name in RANK_NAMES)

    @cached_property
    def cards(self) -> tuple[int, ...]:
        return tuple(map(int, list_cards(self.counts)))

    @cached_property
    def size(self) -> int:
        return len(self.cards)

    @property
    def most_players(self) -> int:
        """That leave a stock."""
        return (self.size - 1) // self.hand_size

    @property
    def largest_hand(self) -> int:
        return (self.size + 1) // 2

    def check_has(self, cards: Iterable[int]) -> None:
        """Refuse cards that it could not supply."""
        for name, count, own in zip(RANK_NAMES, count_ranks(cards), self.counts, strict=True):
            if count > own:
                many = "a card" if count == 1 else f"{count} cards"
                raise SmackdownError(f"{many} of rank {name}, but the deck has {own or 'none'}")

    def without(self, cards: Iterable[int]) -> list[int]:
        """The rest of the deck, lowest first."""
        return sorted((Counter(self.cards) - Counter(cards)).elements())

    # Its combinations

    @cached_property
    def ladder(self) -> tuple[AnyCombination, ...]:
        """By strength, from nothing at 0."""
        if self == STANDARD_DECK:
            return tuple(Combination)
        return tuple(OwnCombination(*it) for it in enumerate(("", *self.combinations)))

    @cached_property
    def needs(self) -> NDArray[np.int64]:
        """`[strength, rank]`: how many cards of that rank the combination takes."""
        return np.array([count_ranks(parse_cards(it)) for it in ("", *self.combinations)])

    @cached_property
    def _strongest_first(self) -> list[tuple[int, list[tuple[int, int]]]]:
        rows = reversed(list(enumerate(self.needs.tolist()))[1:])
        return [(at, [it for it in enumerate(needs) if it[1]]) for at, needs in rows]

    def strongest(self, counts: Sequence[int]) -> AnyCombination:
        """The best combination in one hand, given as rank counts."""
        for strength, needs in self._strongest_first:
            for rank, need in needs:
                if counts[rank] < need:
                    break
            else:
                return self.ladder[strength]
        return self.ladder[0]

    def strengths(self, counts: NDArray[np.integer[Any]]) -> NDArray[np.int8]:
        """The strength of each row of a `(B, 13)` array of rank counts."""
        by_rank = np.ascontiguousarray(counts.T)
        best = np.zeros(len(counts), dtype=np.int8)
        for strength, needs in self._strongest_first:
            held = np.logical_and.reduce([by_rank[rank] >= need for rank, need in needs])
            np.maximum(best, held * np.int8(strength), out=best)
        return best

    def met_by(self, ranks: Sequence[int], counts: NDArray[np.integer[Any]]) -> NDArray[np.uint16]:
        """For each row of `counts`, which are of only these ranks, a bit for each strength that
        needs no more of them. A hand's strength is the highest bit that all its parts have."""
        met = np.zeros(len(counts), dtype=np.uint16)
        for strength, needs in enumerate(self.needs[:, ranks]):
            columns = np.flatnonzero(needs)
            met[(counts[:, columns] >= needs[columns]).all(axis=1)] += 1 << strength
        return met

    @cached_property
    def bands(self) -> tuple[int, int, int]:
        """The strengths at which the low, the middling and the top combinations start."""
        count = len(self.combinations)
        each_end = max(1, round(2 * count / 7))
        top = count + 1 - each_end
        return 1, min(1 + each_end, top), top

    @cached_property
    def rank_groups(self) -> tuple[tuple[int, ...], ...]:
        """Its ranks, in groups of up to four that every combination needs alike."""
        alike: dict[bytes, list[int]] = {}
        for rank in parse_cards(self.ranks):
            alike.setdefault(self.needs[:, rank].tobytes(), []).append(rank)
        return tuple(
            tuple(ranks[start : start + _MOST_ALIKE])
            for ranks in alike.values()
            for start in range(0, len(ranks), _MOST_ALIKE)
        )

    @cached_property
    def interchangeable(self) -> tuple[tuple[int, ...], ...]:
        """Groups of ranks that can trade places without changing any hand's strength."""
        return tuple(group for group in self.rank_groups if len(group) > 1)


def cards_key(counts: NDArray[np.int8]) -> bytes:
    """A deck's `as_counts`, as a key that is the same however far they were padded."""
    return counts.tobytes().rstrip(b"\0")


def _ranks_in(typed: Cards) -> list[int]:
    """Elsewhere a dash parts two cards. Among a deck's ranks, people also use it for a range."""
    if isinstance(typed, set | frozenset | Iterator):  # each rank comes once, in any order
        typed = list(typed)
    ranks = parse_cards(typed)
    text = typed if isinstance(typed, str) else " ".join(it for it in typed if isinstance(it, str))
    for before, after in itertools.pairwise(re.split(DASH, text)):
        ends = sorted(parse_cards(before)[-1:] + parse_cards(after)[:1])
        if len(ends) == 2 and ends[1] - ends[0] > 1:
            raise SmackdownError(
                f"a dash among the ranks {shown(text)} may mean a range: write "
                f"'{format_cards(range(ends[0], ends[1] + 1))}' for all of those ranks, or "
                f"'{format_cards(ends)}' for just the two"
            )
    return ranks


def _spelt(cards: Cards) -> str:
    if not (ranks := sorted(parse_cards(cards))):
        raise SmackdownError("a combination needs at least one card")
    if (
        isinstance(cards, str)
        and re.search(rf"\w{DASH}\w", cards)
        and re.search(r"\S[\s,]+\S", cards)
    ):
        raise SmackdownError(
            f"{shown(cards)} may be one combination or several: join the cards of each with "
            "dashes, and list the combinations apart, as in [K, A-A]"
        )
    return "-".join(RANK_NAMES[rank] for rank in ranks)


@lru_cache(maxsize=1024)
def _spelt_from_counts(counts: tuple[int, ...]) -> str:
    return "-".join(RANK_NAMES[rank] for rank in list_cards(counts))


STANDARD_DECK = Deck()
