"""Shuffled deals, and deals that the user chooses in whole or in part."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.errors import SmackdownError, shown, suggestion, whole_number
from smackdown_env.game.actions import DRAW, Action
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.deal import CHANCE
from smackdown_env.game.histories import turns_of
from smackdown_env.game.naming import describe_rules
from smackdown_env.game.rules import RULE_FIELDS, Rules, same_game
from smackdown_env.game.state import State
from smackdown_env.game.task import Task

_OPTIONS = ("dealer", "hands", "stock", "state")
_SET_ONCE = (*RULE_FIELDS, "players", "game", "series", "skip_forced", "opponent")


class Shuffle(NamedTuple):
    dealer: int
    cards: list[int]
    """Each player's from `player_0` on, then the stock from its top."""


def seeded(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))


def shuffled_deal(rules: Rules, rng: np.random.Generator) -> Shuffle:
    cards = list(rules.deck.cards)
    rng.shuffle(cards)
    return Shuffle(int(rng.random() * rules.num_players), cards)


@dataclass(frozen=True)
class ChosenDeal:
    """The parts of a deal that `reset(options=...)` fixes."""

    rules: Rules
    dealer: int | None
    cards: dict[int, int]
    """The chosen cards, by their position in `Shuffle.cards`."""
    actions: tuple[Action, ...] = ()
    """The moves that have been made already."""
    game: int = 0
    """Where its rules are in a list."""

    def other_cards(self) -> list[int]:
        return self.rules.deck.without(self.cards.values())

    def complete(self, rng: np.random.Generator) -> Shuffle:
        """A whole deal, with whatever was not chosen left to chance."""
        others = iter(rng.permutation(self.other_cards()).tolist())
        positions = range(self.rules.deck.size)
        cards = [self.cards[at] if at in self.cards else next(others) for at in positions]
        if self.dealer is None:
            return Shuffle(int(rng.integers(self.rules.num_players)), cards)
        return Shuffle(self.dealer, cards)


def chosen_deal(task: Task, options: Mapping[str, Any] | None) -> ChosenDeal | None:
    """The deal that `options` ask for, if any."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise SmackdownError(f"options must be a dict, not {shown(options)}")
    for key in options:
        if str(key).lower() in _SET_ONCE:
            raise SmackdownError(f"reset() cannot change {key}: give it when you make the env")
        # PettingZoo's checks pass keys of their own, so only a likely slip is remarked on.
        if key not in (known := (*_OPTIONS, "rules")) and (close := suggestion(str(key), known)):
            warnings.warn(f"reset() ignores the option {shown(key)}{close}", stacklevel=3)
    if all(options.get(key) is None for key in (*_OPTIONS, "rules")):
        return None
    players, (dealer, hands, stock, state) = task.num_players, map(options.get, _OPTIONS)
    game = task.number_of(options.get("rules"), getattr(state, "rules", None))
    rules = task.games[game]
    if dealer is not None:
        dealer = whole_number("dealer", dealer, 0, players - 1)
    cards = {} if hands is None else _chosen_hands(rules, hands)
    actions: tuple[Action, ...] = ()
    if state is not None:
        if hands is not None:
            raise SmackdownError("a state holds the hands already: give one or the other")
        dealer = players - 1 if dealer is None else dealer
        cards, actions = _so_far(rules, state, dealer)
    if stock is not None:
        top, dealt = parse_cards(stock), max(rules.dealt, len(cards))
        if len(top) > (left := rules.deck.size - dealt):
            raise SmackdownError(f"a stock of {len(top)} cards, but {players} players leave {left}")
        cards.update(enumerate(top, start=dealt))
    rules.deck.check_has(cards.values())
    return ChosenDeal(rules, dealer, cards, actions, game)


def _so_far(rules: Rules, state: object, dealer: int) -> tuple[dict[int, int], tuple[Action, ...]]:
    """The cards and the actions that lead to `state`."""
    if not isinstance(state, State) or state.is_terminal:
        raise SmackdownError(f"state must be a State that is still in play, not {shown(state)}")
    if not same_game(state.rules, rules):
        raise SmackdownError(
            f"the state is of {describe_rules(state.rules)}, not {describe_rules(rules)}"
        )
    dealt, first = rules.dealt, rules.deck.hand_size * (dealer + 1)
    cards = {(first + at) % dealt: rank for at, rank in enumerate(state.history[:dealt])}
    actions = []
    for at, (card, action) in enumerate(turns_of(rules, state.history), start=dealt):
        cards[at] = card
        actions += [DRAW] if action is None else [DRAW, Action(action)]
    if state.current_player == CHANCE and len(state.history) > dealt:
        actions.append(DRAW)
    return cards, (*actions, *state.answers.values())


def _chosen_hands(rules: Rules, hands: object) -> dict[int, int]:
    players, size = rules.num_players, rules.deck.hand_size
    if isinstance(hands, str) or not isinstance(hands, Sequence) or len(hands) != players:
        raise SmackdownError(
            f"hands must be a list of {players}, one a player (None to shuffle), not {shown(hands)}"
        )
    cards: dict[int, int] = {}
    for player, hand in enumerate(hands):
        if hand is None:
            continue
        ranks = parse_cards(hand)
        if len(ranks) != size:
            raise SmackdownError(
                f"the hand {shown(hand)} has {len(ranks)} cards, but a player is dealt {size}"
            )
        cards.update(enumerate(ranks, start=size * player))
    return cards
