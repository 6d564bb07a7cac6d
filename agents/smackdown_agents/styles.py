"""Imperfect opponents with a style of their own, and the two populations of them."""

import dataclasses
import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from smackdown_agents.scripted import threshold
from smackdown_env.errors import SmackdownError, real_number, shown, whole_number
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.observation import Observations, is_answering, parts_of
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.policies.policy import PlainPolicy, Wrapping
from smackdown_env.policies.seating import Pool


@dataclass(unsafe_hash=True)
class Style(PlainPolicy):
    """A player of habit.

    Attributes:
        declares, calls: the weakest combination with which it does each.
        bluffs: the share of its hands with nothing that it declares.
        waits: the share of its top band of combinations, Q-K and A-A, that it does not.
        slips: the share of its choices in which it does the opposite of what it meant.
    """

    declares: int
    calls: int
    bluffs: float
    waits: float
    slips: float = 0.05
    deck: Deck = field(default=STANDARD_DECK, repr=False)

    def at(self, rules: Rules) -> PlainPolicy:
        self.check_deck(self.deck, rules)
        return self

    def on_the_ladder_of(self, deck: Deck) -> "Style":
        """The same habits, from as far up another deck's ladder."""
        scale = len(deck.combinations) / len(self.deck.combinations)
        declares, calls = (math.ceil(it * scale) for it in (self.declares, self.calls))
        return dataclasses.replace(self, declares=declares, calls=calls, deck=deck)

    def declaring(self, observations: Observations) -> Any:
        strength = np.arange(len(self.deck.ladder))
        bets = (strength >= self.declares) * (1 - self.waits * (strength >= self.deck.bands[-1]))
        bets[0] = max(bets[0], self.bluffs)
        held = observations[:, parts_of(self.deck)["combination"].where].argmax(axis=1)
        meant = np.where(is_answering(self.deck, observations), held >= self.calls, bets[held])
        return self.slips + (1 - 2 * self.slips) * meant


class Blend(Wrapping):
    """At each choice, it follows a style with the chance `share`, and otherwise `nash`."""

    def __init__(self, habit: Style, share: float, nash: PlainPolicy) -> None:
        super().__init__(nash)
        self._habit, self._share, self.name = habit, share, "the blend of a style with nash"

    def declaring(self, observations: Observations) -> Any:
        habit, nash = self._habit.ask(observations), self.policy.ask(observations)
        return self._share * habit + (1 - self._share) * nash


def style(text: str, deck: Deck) -> Style:
    """From 'DECLARES,CALLS,BLUFFS,WAITS,SLIPS'. The first two are strengths, or combinations."""
    words = re.split(r"\s*[,/;]\s*|\s+", text.strip())
    try:
        shares = [real_number("each share", float(word), 0, 1) for word in words[2:]]
        lowest = [_lowest(word, deck) for word in words[:2]]
        if len(words) in (4, 5):
            return dataclasses.replace(Style(lowest[0], lowest[1], *shares), deck=deck)  # type: ignore[arg-type]
        problem = f"it has {len(words)} parts"
    except ValueError as error:
        problem = str(error)
    raise SmackdownError(
        f"{shown(text)} is not a style such as style:Q-K,6-8,0.2,0.5,0.05, which is where it "
        f"declares from, calls from, and its shares of bluffs, waits and slips: {problem}"
    )


def _lowest(word: str, deck: Deck) -> int:
    """A number is a strength. Where it is also a combination's one card, the two must agree."""
    if word.lower().startswith("strength"):
        return whole_number("a strength", int(word[len("strength") :]), 0, len(deck.ladder))
    if not word.isdecimal():
        return threshold(word, deck).lowest
    if word in deck.combinations and (its := threshold(word, deck).lowest) != int(word):
        raise SmackdownError(
            f"{word} could be a strength or the combination {word}: write strength{word} for the "
            f"first, or strength{its} for the second"
        )
    return whole_number("a strength", int(word), 0, len(deck.ladder))


POPULATIONS_VERSION = 1
"""Published regrets depend on the members below. Never change them: add a new name instead."""

# name: each member's style, and the share of its choices that follow it and not `nash`
POPULATIONS = {
    "known": (
        (Style(1, 1, 0.0, 0.0), 1.0),  # honest, and calls with any combination
        (Style(6, 6, 0.0, 0.0), 1.0),  # timid
        (Style(1, 1, 0.8, 0.0), 1.0),  # wild
        (Style(1, 6, 0.6, 0.0), 1.0),  # bullies, but gives way
        (Style(6, 0, 0.0, 0.0), 1.0),  # calls everything
        (Style(6, 5, 0.0, 0.9), 1.0),  # lies in wait
        (Style(3, 7, 0.1, 0.3), 1.0),  # calls with A-A alone
        (Style(5, 2, 0.4, 0.6), 1.0),  # bets its best and its worst
        (Style(1, 0, 0.9, 0.0), 0.5),
        (Style(7, 7, 0.0, 0.0), 0.5),
        (Style(2, 1, 0.0, 0.5), 0.5),
        (Style(1, 7, 0.7, 0.8), 0.5),
    ),
    "unseen": (
        (Style(2, 2, 0.1, 0.2), 1.0),
        (Style(7, 6, 0.05, 0.5), 1.0),
        (Style(2, 3, 0.65, 0.4), 1.0),
        (Style(4, 0, 0.25, 0.1), 1.0),
        (Style(1, 7, 0.35, 0.5), 1.0),
        (Style(5, 1, 0.0, 0.7), 0.7),
    ),
}


def population(name: str, rules: Rules | str) -> Pool:
    """`known`, a dozen opponents to train against, or `unseen`, half a dozen for testing only."""
    if (key := str(name).strip().lower()) not in POPULATIONS:
        raise SmackdownError(f"unknown population {shown(name)}: use {' or '.join(POPULATIONS)}")
    if reason := why_no_population(rules := resolve_rules(rules)):
        raise SmackdownError(reason)
    return styles_like(key, rules)


def why_no_population(rules: Rules) -> str | None:
    if rules.deck != STANDARD_DECK:
        return (
            "known and unseen are fixed populations for the standard deck: with another, name "
            "opponents of your own, such as style:2,1,0.3,0.5"
        )
    return None


def styles_like(name: str, rules: Rules) -> Pool:
    """A population's styles, on the ladder of any deck."""
    from smackdown_env.solver.equilibria.nash import quick_equilibrium  # loads Numba

    nash = quick_equilibrium(rules).policy
    members = ((it.on_the_ladder_of(rules.deck), share) for it, share in POPULATIONS[name])
    return Pool(it if share == 1 else Blend(it, share, nash) for it, share in members)
