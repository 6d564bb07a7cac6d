"""What a player sees: the layout of an observation, and how its entries are filled in."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE, MASKS, MAY_DECLARE, MUST_PASS
from smackdown_env.game.cards import RANK_NAMES, RANKS, SUITS, count_ranks
from smackdown_env.game.deck import Deck
from smackdown_env.game.rules import MAX_PLAYERS, Rules, resolve_rules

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


ENDINGS = 14
"""The ways in which a deal can end, as `series` tells them apart."""

# name: (entries, meaning). In a series they follow the others.
MEMORY_PARTS = {
    "last_ending": (ENDINGS, "how the last deal ended, one-hot; zeros in the first deal"),
    "endings": (ENDINGS, "the share of the deals so far that ended in each way"),
    "passing": (1, "the share of its turns so far in which the opponent passed"),
    "played": (1, "n / (n + 10), after n deals"),
    "deals_left": (1, "the share of the series that is left, counting this deal"),
}
MEMORY_SIZE = sum(entries for entries, _ in MEMORY_PARTS.values())


def observation_size(rules: Rules | str, series: int | None = None) -> int:
    """27, or with a wager 28. Each combination past seven adds 1, and a `series` adds 31."""
    rules = resolve_rules(rules)
    return start_of(rules.deck, "answering") + bool(rules.wager) + MEMORY_SIZE * bool(series)


def observation_layout(rules: Rules | str, series: int | None = None) -> Mapping[str, slice]:
    """Where each named part lies: `observations[..., layout["round"]]`."""
    rules, at = resolve_rules(rules), observation_size(rules)
    layout = {name: it.where for name, it in parts_of(rules.deck).items() if it.where.stop <= at}
    if series:
        for name, (entries, _) in MEMORY_PARTS.items():
            layout[name], at = slice(at, at + entries), at + entries
    return MappingProxyType(layout)


OBSERVATION_SIZE, OBSERVATION_LAYOUT = observation_size("classic"), observation_layout("classic")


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


@lru_cache(maxsize=64)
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
    table = np.zeros((*turn.shape, observation_size(rules)), dtype=np.float32)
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


def turn_of(rules: Rules, size: Any, place: int, declarer: int | None = None) -> Any:
    """The turn in which `place` has just drawn to `size` cards, or answers `declarer` with them."""
    mover = place if declarer is None else declarer
    return (size - rules.deck.hand_size - (place <= mover)) * rules.num_players + mover


def declarer_for(rules: Rules, place: int, answering: bool, declarer: int | None) -> int | None:
    """The checked place of whoever `place` answers, or None if it is not answering."""
    if not answering and declarer is None:
        return None
    if not rules.wager:
        raise SmackdownError("nobody answers a declaration under rules with no wager")
    if declarer is None and rules.num_players > 2:
        raise SmackdownError("at three or more players, give the declarer's place too")
    declarer = 1 - place if declarer is None else declarer
    if whole_number("declarer", declarer, 0, min(rules.num_players, rules.turns) - 1) == place:
        raise SmackdownError(f"place {place} cannot answer its own declaration")
    return int(declarer)


def decision_observations(
    rules: Rules | str,
    counts: ArrayLike,
    place: int,
    answering: bool = False,
    declarer: int | None = None,
) -> tuple[Observations, Masks]:
    """What the player in `place` sees with each hand, having just drawn or `answering` a wager.

    `counts` is a `(B, 13)` array of rank counts. A hand's size tells the round. At three or more
    players, an answer needs the `declarer`'s place.
    """
    rules = resolve_rules(rules)
    place = whole_number("place", place, 0, rules.num_players - 1)
    declarer = declarer_for(rules, place, answering, declarer)
    hands = np.asarray(counts)
    if hands.ndim != 2 or hands.shape[1] != RANKS or hands.dtype.kind not in "iu":
        raise SmackdownError(
            f"counts must be integers of shape (B, {RANKS}), not {hands.dtype} of {hands.shape}"
        )
    for row, rank in np.argwhere((hands < 0) | (hands > rules.deck.counts))[:1]:
        raise SmackdownError(
            f"the count of rank {RANK_NAMES[rank]} must be from 0 to {rules.deck.counts[rank]}, "
            f"not {hands[row, rank]}"
        )
    hands = hands.astype(np.int8)
    sizes = hands.sum(axis=1)
    turns = turn_of(rules, sizes, place, declarer)
    unseen = sizes[(turns < 0) | (turns >= rules.turns)]
    if unseen.size:
        held = [
            n
            for n in range(rules.deck.size)
            if 0 <= turn_of(rules, n, place, declarer) < rules.turns
        ]
        when = "after a draw" if declarer is None else "when it answers"
        ends = " to ".join(map(str, sorted({*held[:1], *held[-1:]})))
        span = f"holds {ends} {when}" if held else "never draws"
        cards = f"{unseen[0]} card{'' if unseen[0] == 1 else 's'}"
        raise SmackdownError(f"a hand of {cards}, but place {place} {span}")
    facts = public_facts(rules)[turns, DRAWN if declarer is None else ANSWERING, place]
    strength = rules.deck.strengths(hands)
    situations = np.where((strength > 0) | bool(rules.wager), MAY_DECLARE, MUST_PASS)
    return observe_hands(facts, hands, strength), MASKS[situations]


@lru_cache(maxsize=64)
def assorted_choices(rules: Rules) -> Observations:
    """A few dozen real choices, from all over a deal: early and late, bets and answers."""
    rng, players = np.random.default_rng(0), rules.num_players
    rows: list[Observations] = []
    for _ in range(5000):  # in some games, few hands have a choice
        if len(rows) == 32:
            break
        turn = int(rng.integers(rules.turns))
        mover = turn % players
        place = int(rng.integers(players)) if rules.wager else mover
        size = rules.deck.hand_size + turn // players + (place <= mover)
        hand = count_ranks(rng.permutation(rules.deck.cards)[:size])
        declarer = None if place == mover else mover
        observations, masks = decision_observations(rules, [hand], place, declarer=declarer)
        if masks[0, DECLARE]:
            rows.append(observations[0])
    found = np.array(rows, np.float32).reshape(-1, observation_size(rules))
    found.flags.writeable = False
    return found
