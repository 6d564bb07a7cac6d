"""Cards. Suits never matter, so a card is its rank: 0 for a 2, up to 12 for an ace."""

import re
from collections.abc import Iterable, Mapping

from smackdown_env.errors import SmackdownError, shown

RANK_NAMES = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
RANKS = len(RANK_NAMES)
SUITS = 4  # of an ordinary pack, of which every deck is a part


class Rank(int):
    """A card of a hand that we hand out. A plain 7 could be a seven, or rank 7, which is a nine."""


Cards = str | Iterable[str | int]
"""Cards as people type them, in one string or one by one; or a hand of ours, such as a view's."""

_EVERY_RANK = tuple(map(Rank, range(RANKS)))

# The Latin T is a ten; the Cyrillic letter that looks the same is an ace.
_OTHER_NAMES = {"T": "10", "В": "J", "Д": "Q", "К": "K", "Т": "A", "А": "A"}
_RANK_OF = {name: rank for rank, name in enumerate(RANK_NAMES)}
_RANK_OF |= {other: _RANK_OF[name] for other, name in _OTHER_NAMES.items()}
DASH = r"[\-\u2010-\u2015]"
_BETWEEN_CARDS = re.compile(rf"(?:{DASH}|[\s,♠♥♦♣♤♡♢♧\ufe0e\ufe0f])+")


def parse_cards(cards: Cards) -> list[int]:
    """The ranks of typed cards, such as 'A a 10h', 'Q♠, K♦' or '10-J-J', in order."""
    if not isinstance(cards, Iterable):
        raise SmackdownError(f"cards must be text such as 'A A 2 3', not {shown(cards)}")
    if isinstance(cards, Mapping | set | frozenset):
        raise SmackdownError(
            f"{shown(cards)} is a mapping or a set, but cards are text or a list, with each card "
            "as often as it is meant, such as 'Q K K' or [Q, K, K]"
        )
    given = [cards] if isinstance(cards, str) else list(cards)
    bare = any(not isinstance(it, str | Rank) for it in given)
    if bare and not any(isinstance(it, str) for it in given):
        raise SmackdownError(
            f"{shown(cards)} could be cards' faces, or their ranks from 0 to 12: "
            "write them as text, such as '2 4 10 J'"
        )
    text = " ".join(RANK_NAMES[it] if isinstance(it, Rank) else str(it) for it in given)
    return [_parse_card(word) for word in _BETWEEN_CARDS.split(text) if word]


def _parse_card(word: str) -> int:
    name = word.upper()
    if name[-1] in "SHDC":
        name = name[:-1]
    if name not in _RANK_OF:
        raise SmackdownError(
            f"{shown(word)} is not a card: use 2 to 10, J, Q, K or A, "
            "with or without a suit, and put a space between cards"
        )
    return _RANK_OF[name]


def count_ranks(cards: Iterable[int]) -> list[int]:
    """How many cards there are of each rank."""
    counts = [0] * RANKS
    for rank in cards:
        counts[rank] += 1
    return counts


def list_cards(counts: Iterable[int]) -> list[int]:
    """The cards of a hand given as rank counts, lowest first."""
    return [rank for rank, count in zip(_EVERY_RANK, counts, strict=True) for _ in range(count)]


def format_cards(cards: Iterable[int]) -> str:
    return " ".join(RANK_NAMES[rank] for rank in cards)
