"""Agents that follow a fixed rule."""

from dataclasses import dataclass
from typing import Any

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.combinations import DECLARABLE, Combination
from smackdown_env.game.observation import COMBINATION_AT, FACTS_AT, Observations
from smackdown_env.policies.policy import EAGER, FixedChance, PlainPolicy

SCRIPTED: dict[str, PlainPolicy] = {
    "random": FixedChance(0.5),
    "eager": EAGER,
    "never": FixedChance(0.0),
}


@dataclass(unsafe_hash=True)
class Threshold(PlainPolicy):
    """Declares, and calls, with `lowest` or anything stronger."""

    lowest: Combination

    def declaring(self, observations: Observations) -> Any:
        return sum(observations.T[COMBINATION_AT + self.lowest : FACTS_AT])


THRESHOLDS: dict[str, PlainPolicy] = {
    f"threshold:{it.cards}": Threshold(it) for it in DECLARABLE[1:]
}
"""All but the lowest, which with no wager is `eager`."""


def threshold(text: str) -> Threshold:
    """From a combination's cards, such as 'Q-K', or its name, such as 'dirty_play'."""
    name = "_".join(text.upper().replace("-", " ").split())
    try:
        cards = sorted(parse_cards(text))
    except SmackdownError:
        cards = []
    for combination in DECLARABLE:
        if name == combination.name or cards == parse_cards(combination.cards):
            return Threshold(combination)
    allowed = ", ".join(combination.cards for combination in DECLARABLE)
    raise SmackdownError(f"unknown threshold {shown(text)}: use one of {allowed}")
