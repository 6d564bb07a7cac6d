"""Shuffled deals, and deals that the user chooses in whole or in part."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.cards import DECK, DECK_SIZE, check_one_deck, parse_cards
from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.rules import HAND_SIZE

_DECK = np.array(DECK)


class Deal(NamedTuple):
    dealer: int
    deck: list[int]
    """Four cards for each player from `player_0` on, then the stock from its top."""


def seeded(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))


def shuffled_deal(players: int, rng: np.random.Generator) -> Deal:
    deck = _DECK.copy()
    rng.shuffle(deck)
    return Deal(int(rng.random() * players), deck.tolist())


@dataclass(frozen=True)
class ChosenDeal:
    """The parts of a deal that `reset(options=...)` fixes."""

    players: int
    dealer: int | None
    cards: dict[int, int]
    """The chosen cards, by their position in `Deal.deck`."""

    def other_cards(self) -> list[int]:
        return sorted((Counter(DECK) - Counter(self.cards.values())).elements())

    def complete(self, rng: np.random.Generator) -> Deal:
        """A whole deal, with whatever was not chosen left to chance."""
        others = iter(rng.permutation(self.other_cards()).tolist())
        deck = [self.cards[at] if at in self.cards else next(others) for at in range(DECK_SIZE)]
        return Deal(int(rng.integers(self.players)) if self.dealer is None else self.dealer, deck)


def chosen_deal(players: int, options: Mapping[str, Any] | None) -> ChosenDeal | None:
    """The deal that `options` ask for, if any. Other keys are ignored, as PettingZoo requires."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise SmackdownError(f"options must be a dict, not {shown(options)}")
    dealer, hands, stock = (options.get(key) for key in ("dealer", "hands", "stock"))
    if dealer is None and hands is None and stock is None:
        return None
    if dealer is not None:
        dealer = whole_number("dealer", dealer, 0, players - 1)
    cards = {} if hands is None else _chosen_hands(players, hands)
    if stock is not None:
        top, dealt = parse_cards(stock), HAND_SIZE * players
        if len(top) > DECK_SIZE - dealt:
            raise SmackdownError(
                f"a stock of {len(top)} cards, but {players} players leave {DECK_SIZE - dealt}"
            )
        cards.update(enumerate(top, start=dealt))
    check_one_deck(cards.values())
    return ChosenDeal(players, dealer, cards)


def _chosen_hands(players: int, hands: object) -> dict[int, int]:
    if isinstance(hands, str) or not isinstance(hands, Sequence) or len(hands) != players:
        raise SmackdownError(
            f"hands must be a list of {players}, one a player (None to shuffle), not {shown(hands)}"
        )
    cards: dict[int, int] = {}
    for player, hand in enumerate(hands):
        if hand is None:
            continue
        ranks = parse_cards(hand)
        if len(ranks) != HAND_SIZE:
            raise SmackdownError(
                f"the hand {shown(hand)} has {len(ranks)} cards, but a player is dealt {HAND_SIZE}"
            )
        cards.update(enumerate(ranks, start=HAND_SIZE * player))
    return cards
