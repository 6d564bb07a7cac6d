"""Agents that follow a fixed rule."""

from dataclasses import dataclass
from typing import Any

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import COMBINATION_AT, Observations, start_of
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import EAGER, FixedChance, PlainPolicy

SCRIPTED: dict[str, PlainPolicy] = {
    "random": FixedChance(0.5),
    "eager": EAGER,
    "never": FixedChance(0.0),
}


@dataclass(unsafe_hash=True)
class Threshold(PlainPolicy):
    """Declares, and calls, with `lowest` or anything stronger."""

    deck: Deck
    lowest: int

    def at(self, rules: Rules) -> PlainPolicy:
        self.check_deck(self.deck, rules)
        return self

    def declaring(self, observations: Observations) -> Any:
        return sum(observations.T[COMBINATION_AT + self.lowest : start_of(self.deck, "place")])


def thresholds(rules: Rules) -> dict[str, PlainPolicy]:
    """By spec. The lowest of all is `eager`, and so is left out."""
    ladder = rules.deck.ladder[rules.weakest_to_declare + 1 :]
    return {f"threshold:{it.cards}": Threshold(rules.deck, it) for it in ladder}


def cautious(deck: Deck) -> str:
    """The spec of the threshold at the top band of the ladder."""
    return f"threshold:{deck.ladder[deck.bands[-1]].cards}"


def threshold(text: str, deck: Deck) -> Threshold:
    """From a combination's cards, such as 'Q-K', or its name, such as 'dirty_play'."""
    name = "_".join(text.upper().replace("-", " ").split())
    try:
        cards = sorted(parse_cards(text))
    except SmackdownError:
        cards = []
    for combination in deck.ladder[1:]:
        if name == combination.name or cards == parse_cards(combination.cards):
            return Threshold(deck, combination)
    allowed = ", ".join(deck.combinations)
    raise SmackdownError(f"unknown threshold {shown(text)}: use one of {allowed}")
