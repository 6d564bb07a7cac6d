"""What a player sees of one deal: its own entries, which start every observation."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deck import STANDARD_DECK, Deck
from smackdown_env.game.rules import MAX_PLAYERS, Rules

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]

COMBINATION_AT = RANKS


class Part(NamedTuple):
    """Some entries of an observation: whole numbers, each over `divisor`."""

    where: slice
    divisor: int


@lru_cache(maxsize=256)
def parts_of(deck: Deck) -> Mapping[str, Part]:
    """They are the standard deck's, unless a deck has more combinations or a larger stock."""
    stock = max(44, deck.size - 2 * deck.hand_size)
    rounds = (stock + 1) // 2
    sizes_and_divisors = {
        "ranks": (RANKS, SUITS),  # the player's own count of each
        "combination": (max(8, len(deck.ladder)), 1),  # its best, one-hot by strength
        "place": (1, MAX_PLAYERS - 1),
        "round": (1, rounds),  # how many have been played in full
        "rounds_left": (1, rounds),  # counting this one
        "stock": (1, stock),
        "players": (1, MAX_PLAYERS),
        "drawn": (1, 1),  # it is this player's turn, and the card is drawn
        "answering": (1, 1),  # with a wager only: another player has declared
    }
    parts, at = {}, 0
    for name, (size, divisor) in sizes_and_divisors.items():
        parts[name], at = Part(slice(at, at + size), divisor), at + size
    return parts


def start_of(deck: Deck, name: str) -> int:
    return int(parts_of(deck)[name].where.start)


TO_DRAW, DRAWN, ANSWERING = range(3)
"""The stages of a turn. The last comes only after a declaration with a wager."""


def own_size(rules: Rules) -> int:
    """27, or with a wager 28. Each combination past seven adds 1."""
    return start_of(rules.deck, "answering") + bool(rules.wager)


def layout_of(deck: Deck, at: int, more: Mapping[str, tuple[int, str]]) -> Mapping[str, slice]:
    """Where the first `at` entries of a deck's parts lie, and then some `more`."""
    layout = {name: it.where for name, it in parts_of(deck).items() if it.where.stop <= at}
    for name, (entries, _) in more.items():
        layout[name], at = slice(at, at + entries), at + entries
    return MappingProxyType(layout)


OBSERVATION_SIZE = own_size(Rules())
OBSERVATION_LAYOUT = layout_of(STANDARD_DECK, OBSERVATION_SIZE, {})


def read_part(deck: Deck, observations: Observations, name: str) -> NDArray[np.int8]:
    """The whole numbers behind one part of each observation, as `(B, entries)`."""
    where, divisor = parts_of(deck)[name]
    return np.asarray(np.rint(observations[:, where] * np.float32(divisor)), dtype=np.int8)


def is_answering(deck: Deck, observations: Observations) -> NDArray[np.bool_]:
    """For each real choice, whether it faces a wager. At any other, the player has just drawn."""
    return np.asarray(observations[:, start_of(deck, "drawn")] == 0)


def turns_in(deck: Deck, observations: Observations) -> NDArray[np.int8]:
    """For each real choice, its turn in the deal, which the stock tells."""
    players, stock = (read_part(deck, observations, it)[:, 0] for it in ("players", "stock"))
    return np.asarray(deck.size - deck.hand_size * players - stock - 1)


def sorted_ranks(deck: Deck, observations: Observations) -> Observations:
    """A copy in which each group of interchangeable ranks has its counts in rising order."""
    result = np.array(observations, dtype=np.float32)
    for group in map(list, deck.interchangeable):
        result[:, group] = np.sort(result[:, group], axis=1)
    return result


@lru_cache(maxsize=256)
def public_facts(rules: Rules) -> Observations:
    """Observations with no cards in them yet, as `[turn, stage, observer's place]`."""
    players = rules.num_players
    turn, stage, place = np.indices((rules.turns, 3, players))
    drawn, own_turn = stage > TO_DRAW, place == turn % players
    facts = {
        "place": place,
        "round": turn // players,
        "rounds_left": rules.rounds - turn // players,
        "stock": rules.deck.size - rules.dealt - turn - drawn,
        "players": np.asarray(players),
        "drawn": drawn & own_turn,
        "answering": (stage == ANSWERING) & ~own_turn,
    }
    table = np.zeros((*turn.shape, own_size(rules)), dtype=np.float32)
    for name, fact in facts.items():
        where, divisor = parts_of(rules.deck)[name]
        table[..., where] = fact[..., None] / divisor
    table.flags.writeable = False
    return table


def observe_hand(
    rules: Rules, turn: int, stage: int, place: int, counts: list[int]
) -> Observations:
    """What `place` sees with one hand, given as rank counts."""
    seen: Observations = public_facts(rules)[turn, stage, place].copy()
    for rank, count in enumerate(counts):
        if count:
            seen[rank] = count / SUITS
    seen[COMBINATION_AT + rules.deck.strongest(counts)] = 1
    return seen


def observe_hands(
    facts: Observations, counts: NDArray[np.integer[Any]], strength: NDArray[np.int8]
) -> Observations:
    """What players see with these hands. `facts` is one row of `public_facts`, or one each."""
    observations = np.empty((len(counts), facts.shape[-1]), dtype=np.float32)
    observations[:] = facts
    observations[:, :RANKS] = counts * np.float32(1 / SUITS)
    observations[np.arange(len(counts)), COMBINATION_AT + strength] = 1
    return observations
