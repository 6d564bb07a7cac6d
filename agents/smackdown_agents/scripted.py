"""Agents that follow a fixed rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import COMBINATION_AT, Observations, is_answering, start_of
from smackdown_env.game.rules import Rules, same_game
from smackdown_env.policies.policy import EAGER, FixedChance, PlainPolicy

SCRIPTED: dict[str, PlainPolicy] = {
    "random": FixedChance(0.5),
    "eager": EAGER,
    "never": FixedChance(0.0),
}
HABITS = {
    "random": "tosses a coin",
    "eager": "declares as soon as it may",
    "never": "never declares",
    "nash": "plays an equilibrium",
}


@dataclass(unsafe_hash=True)
class Threshold(PlainPolicy):
    """Declares with `lowest` or anything stronger. It calls from there too, or from `to_call`."""

    deck: Deck
    lowest: int
    to_call: int | None = None

    def at(self, rules: Rules) -> PlainPolicy:
        self.check_deck(self.deck, rules)
        return self

    def declaring(self, observations: Observations) -> Any:
        def holds(lowest: int) -> Any:
            return sum(observations.T[COMBINATION_AT + lowest : start_of(self.deck, "place")])

        if self.to_call is None:
            return holds(self.lowest)
        answering = is_answering(self.deck, observations)
        return np.where(answering, holds(self.to_call), holds(self.lowest))


def thresholds(rules: Rules) -> dict[str, PlainPolicy]:
    """By spec. The lowest of all is `eager`, and so is left out."""
    ladder = rules.deck.ladder[rules.weakest_to_declare + 1 :]
    return {f"threshold:{it.cards}": Threshold(rules.deck, it) for it in ladder}


def eager_is_perfect(rules: Rules) -> bool:
    """It is at `classic`, whatever the number of players."""
    return same_game(rules, Rules(num_players=rules.num_players))


def cautious(deck: Deck) -> str:
    """The spec of the threshold at the top band of the ladder."""
    return f"threshold:{deck.ladder[deck.bands[-1]].cards}"


def threshold_rule(text: str, deck: Deck) -> Threshold:
    """From one threshold, or from two with a slash between: to declare, and to call. Each may also
    be `any` or `never`."""
    ends = {"any": 0, "never": len(deck.ladder)}
    words = [it.strip() for it in text.split("/")]
    if len(words) > 2 or (len(words) == 2 and not all(words)):
        raise SmackdownError(f"{shown(text)} is not one threshold, or two such as any/Q-K")
    return Threshold(
        deck,
        *(ends[it.lower()] if it.lower() in ends else threshold(it, deck).lowest for it in words),
    )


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
    raise SmackdownError(f"unknown threshold {shown(text)}: this game's combinations are {allowed}")
