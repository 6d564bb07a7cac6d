"""What a policy is, to a user and to us, and how one is bound to a game or to a memory."""

import copy
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.actions import ACTIONS, DECLARE, PASS
from smackdown_env.game.any_game import ANY_GAME_SIZE
from smackdown_env.game.choices import of_another_deck, of_another_game
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.encodings import ANY_GAME, OWN, one_games_encoding
from smackdown_env.game.lists import GameList
from smackdown_env.game.memory import first_memory, with_memory
from smackdown_env.game.naming import describe_game
from smackdown_env.game.observation import Masks, Observations, own_size, sorted_ranks
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.state import View
from smackdown_env.policies.actor import Actor
from smackdown_env.policies.border import Chances, checked_answer

Probabilities = NDArray[np.floating[Any]]

Policy = Callable[[Observations, Masks], Probabilities]
"""`(observations[B, D], masks[B, 3]) -> probabilities[B, 3]`.

A policy whose attribute `symmetric` is true promises to treat interchangeable ranks alike. One
whose attribute `series` is true is given the observations of a series, with their memory. One whose
attribute `any_game` is true is given those of a list of games, which show the rules.
"""


class UnfitError(SmackdownError):
    """The policy has no answer for some choices of this game, unless it is `Adapted`."""


class PlainPolicy(ABC):
    """A policy as the solver and the engines call it: just a chance of declaring at each choice.

    Attributes:
        made_for: the rules that it was trained or solved for, if it knows them.
        learnt_from: the list that it was made for, if it plays other games too.
        encoding: of the observations that it takes, until `at` or `recalling` binds it.
        pure: false if it calls a user's code, which might sample, remember or mix up a batch.
        notes: what a report should say of it.
        is_ceiling: it learnt from the rules themselves, which every report must say.
        loaded_for: the rules that the user loaded it with, who may then call it with no others.
    """

    name = "the policy"
    made_for: Rules | None = None
    learnt_from: GameList | None = None
    encoding = OWN
    symmetric = True
    pure = True
    notes: tuple[str, ...] = ()
    is_ceiling = False
    loaded_for: Rules | None = None

    @abstractmethod
    def declaring(self, observations: Observations) -> NDArray[Any] | float:
        """The chance of declaring in these real choices: one for each, or one for all."""

    def ask(self, observations: Observations) -> Chances:
        """`declaring`, as a finite number for each."""
        chances = np.empty(len(observations))
        if len(observations):
            chances[:] = self.declaring(observations)
        if math.isnan(chances.sum()):
            raise SmackdownError(f"{self.name} returned NaN, but probabilities must be finite")
        return chances

    def choose(self, observations: Observations, rng: np.random.Generator) -> NDArray[np.int64]:
        """Sample its action in these real choices."""
        declares = rng.random(len(observations)) < self.ask(observations)
        return np.array([PASS, DECLARE], dtype=np.int64).take(declares)

    def at(self, rules: Rules) -> "PlainPolicy":
        """The policy to use at these rules, which takes their own observations.

        This is the whole contract for a seat. It refuses rules that it cannot play. What it returns
        may be another policy, so callers use that, and can ask it in turn for other rules.
        """
        if self.encoding == ANY_GAME:
            return AtOneGame(self, rules)
        if self.made_for:
            self.check_deck(self.made_for.deck, rules)
            self.check_wager(bool(self.made_for.wager), rules)
        return self

    def check_plays(self, rules: Rules) -> None:
        """Refuse what `at` would, but do none of its work."""
        self.at(rules)

    def own_game(self, rules: Rules) -> Rules | None:
        """The game that it knows, if it knows one, as near to `rules` as can be."""
        return self.made_for

    def check_wager(self, knows_wagers: bool, rules: Rules) -> None:
        if knows_wagers != bool(rules.wager):
            raise self.unfit(rules, "knows no wager" if rules.wager else "expects a wager")

    def check_deck(self, own: Deck, rules: Rules) -> None:
        if own != rules.deck:
            made = "the standard deck" if own == STANDARD_DECK else f"the deck {own}"
            raise SmackdownError(
                f"{self.name} was made for {made}, so it cannot play {describe_game(rules)}"
            )

    def unfit(self, rules: Rules, why: str) -> UnfitError:
        spec = "SPEC" if self.name.startswith("the ") else self.name
        return UnfitError(
            f"{self.name} {why}, so it cannot play {describe_game(rules)}: "
            f"the agent adapted:{spec} can, by rules of ours that fill its gaps"
        )

    def recalling(self, past: Sequence[View], memory: Observations) -> "PlainPolicy":
        """How it plays one deal of a series, as a policy for that deal alone."""
        return HeldStill(self, memory) if self.encoding.series else self

    def named(self, name: str) -> Self:
        twin = copy.copy(self)
        twin.name = name
        return twin

    def __call__(self, observations: Observations, masks: Masks) -> Probabilities:
        """As a user's own loop calls any policy, with forced moves too."""
        observations, masks = np.asarray(observations), np.asarray(masks)
        if observations.ndim == masks.ndim == 1:
            row: Probabilities = self(observations[None], masks[None])[0]
            return row
        if observations.ndim != 2 or masks.shape != (len(observations), ACTIONS):
            raise SmackdownError(
                f"a policy takes observations (B, D) and masks (B, {ACTIONS}), "
                f"not {observations.shape} and {masks.shape}"
            )
        chance, choices = np.zeros(len(masks)), np.flatnonzero(masks[:, DECLARE])
        self.check_reads(observations[choices])
        chance[choices] = self.ask(observations[choices])
        return declaring_with(chance, masks)

    def check_reads(self, choices: Observations) -> None:
        """Refuse observations that show themselves to be of a game that it is not playing."""
        width, rules = choices.shape[1], self.loaded_for or self.made_for
        if self.encoding == ANY_GAME and width != ANY_GAME_SIZE:
            raise SmackdownError(
                f"{self.name} takes the {ANY_GAME_SIZE} numbers of a list of games, not {width}: "
                "load it with the rules in play"
            )
        if not rules:
            return
        if width != (size := self.encoding.size(rules)):
            raise SmackdownError(
                f"{self.name} takes the {size} numbers of {describe_game(rules)}, not {width}: "
                f"load it with the rules in play, or in a series give it observations[:, :{size}]"
            )
        choices = choices[:, : own_size(rules)]
        foreign = (
            of_another_game(rules, choices)
            if self.loaded_for
            else of_another_deck(rules.deck, choices)
        )
        if foreign.any():
            raise SmackdownError(
                f"{self.name} is playing {describe_game(rules)}, and these observations are of "
                "another game: load it with the rules in play"
            )


def in_a_first_deal(policy: PlainPolicy) -> PlainPolicy:
    return policy.recalling((), first_memory())


def for_single_deals(policy: PlainPolicy) -> PlainPolicy:
    """For a seat that remembers nothing."""
    if not policy.encoding.series:
        return policy
    warnings.warn(first_deal_note(policy), stacklevel=1)
    return in_a_first_deal(policy)


def first_deal_note(policy: PlainPolicy) -> str:
    return f"{policy.name} is for series, and plays each deal here as a first one"


def as_plain_policy(policy: Any) -> PlainPolicy:
    if isinstance(policy, PlainPolicy):
        return policy
    if isinstance(policy, str):
        raise SmackdownError(
            f"a policy is a callable, not the text {shown(policy)}: "
            f"use smackdown_agents.load({shown(policy)}, rules)"
        )
    if isinstance(policy, Actor) or (isinstance(policy, type) and issubclass(policy, Actor)):
        raise SmackdownError(
            "this needs a policy, and an actor gives only one action at a time. To grade it, use "
            "smackdown_training.audit, or `smackdown evaluate AGENT --choices N`"
        )
    if not callable(policy):
        raise SmackdownError(
            f"a policy is a callable (observations, masks) -> probabilities, not {shown(policy)}"
        )
    return UsersPolicy(policy)


class UsersPolicy(PlainPolicy):
    pure = False

    def __init__(self, function: Policy) -> None:
        self.function = function
        self.symmetric = bool(getattr(function, "symmetric", False))
        self.encoding = one_games_encoding(getattr(function, "series", None) or None)
        if getattr(function, "any_game", False):
            if self.encoding.series:
                raise SmackdownError(f"{self.name} cannot be both for any game and for series")
            self.encoding = ANY_GAME

    def own_game(self, rules: Rules) -> Rules | None:
        told = getattr(self.function, "made_for", None)
        return None if told is None else resolve_rules(told)

    def declaring(self, observations: Observations) -> Chances:
        return checked_answer(self.function, observations)


@dataclass(unsafe_hash=True)
class FixedChance(PlainPolicy):
    """Declares, and calls, with one fixed chance, whatever the hand."""

    chance: float

    def check_reads(self, choices: Observations) -> None:
        """It reads none."""

    def declaring(self, observations: Observations) -> float:
        return self.chance


EAGER = FixedChance(1.0)


class Wrapping(PlainPolicy):
    """It asks another policy, and is like that one unless it says otherwise."""

    def __init__(self, policy: PlainPolicy) -> None:
        self.policy, self.name, self.made_for = policy, policy.name, policy.made_for
        self.encoding = policy.encoding.at_one_game
        self.symmetric, self.pure = policy.symmetric, policy.pure
        self.notes, self.learnt_from = policy.notes, policy.learnt_from
        self.is_ceiling = policy.is_ceiling

    def at(self, rules: Rules) -> PlainPolicy:
        if (inner := self.policy.at(rules)) is self.policy:
            return self
        twin = copy.copy(self)
        twin.policy, twin.made_for = inner, inner.made_for
        return twin

    def own_game(self, rules: Rules) -> Rules | None:
        return self.made_for or self.policy.own_game(rules)


class AtOneGame(Wrapping):
    """A policy for any game, bound to one. To the solver and all else it is an ordinary policy."""

    def __init__(self, policy: PlainPolicy, rules: Rules) -> None:
        policy.encoding.check(rules)
        super().__init__(policy)
        self.made_for = self._rules = rules

    def at(self, rules: Rules) -> PlainPolicy:
        return self if rules == self._rules else self.policy.at(rules)

    def declaring(self, observations: Observations) -> Chances:
        return self.policy.ask(self.policy.encoding.fill(self._rules, observations))


class Symmetrised(Wrapping):
    """Sorts the interchangeable ranks of each hand first."""

    def __init__(self, policy: PlainPolicy, deck: Deck) -> None:
        super().__init__(policy)
        self.symmetric, self._deck = True, deck

    def at(self, rules: Rules) -> PlainPolicy:
        policy = self.policy.at(rules)
        same = policy is self.policy and rules.deck == self._deck
        return self if same else Symmetrised(policy, rules.deck)

    def declaring(self, observations: Observations) -> Chances:
        return self.policy.ask(sorted_ranks(self._deck, observations))


class HeldStill(Wrapping):
    """A policy for series, with one memory in every deal."""

    def __init__(self, policy: PlainPolicy, memory: Observations) -> None:
        super().__init__(policy)
        self.encoding, self._memory = OWN, memory.copy()

    def declaring(self, observations: Observations) -> Chances:
        return self.policy.ask(with_memory(observations, self._memory))

    def recalling(self, past: Sequence[View], memory: Observations) -> PlainPolicy:
        return self.policy.recalling(past, memory)


def declaring_with(chance: NDArray[Any] | float, masks: Masks) -> Chances:
    """The probabilities of a player who declares with this chance wherever that is legal."""
    draw, declare, passing = np.asarray(masks).T
    declaring = declare * chance
    return np.stack([draw, declaring, passing - declaring], axis=1, dtype=np.float64)
