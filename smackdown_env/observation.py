"""What a player sees: the layout of an observation, and how its entries are filled in."""

import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.actions import MASKS, MAY_DECLARE, MUST_PASS
from smackdown_env.cards import DECK_SIZE, RANKS, SUITS
from smackdown_env.combinations import STRENGTHS, strengths
from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.rules import HAND_SIZE, MAX_PLAYERS, MAX_ROUNDS, MAX_STOCK, Rules, resolve_rules

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]

# name: (entries, what each is divided by, meaning)
PARTS = {
    "ranks": (RANKS, SUITS, "the player's own count of each rank, 2 to A"),
    "combination": (STRENGTHS, 1, "the player's best combination, one-hot by strength"),
    "place": (1, MAX_PLAYERS - 1, "the player's place; the first mover has 0"),
    "round": (1, MAX_ROUNDS, "full rounds played in this deal"),
    "rounds_left": (1, MAX_ROUNDS, "rounds until all must show, counting this one"),
    "stock": (1, MAX_STOCK, "cards left in the stock"),
    "players": (1, MAX_PLAYERS, "players at the table"),
    "drawn": (1, 1, "1 if it is this player's turn and the card is drawn"),
}

_ENDS = list(accumulate(entries for entries, _, _ in PARTS.values()))
OBSERVATION_SIZE = _ENDS[-1]
OBSERVATION_LAYOUT: Mapping[str, slice] = MappingProxyType(
    {name: slice(end - PARTS[name][0], end) for name, end in zip(PARTS, _ENDS, strict=True)}
)
"""Where each named part lies: `observations[..., OBSERVATION_LAYOUT["round"]]`."""

COMBINATION_AT: int = OBSERVATION_LAYOUT["combination"].start
FACTS_AT: int = OBSERVATION_LAYOUT["combination"].stop


def read_part(observations: Observations, name: str) -> NDArray[np.int8]:
    """The whole numbers behind one part of each observation, as `(B, entries)`."""
    scaled = observations[:, OBSERVATION_LAYOUT[name]] * PARTS[name][1]
    return np.rint(scaled).astype(np.int8)


@lru_cache(maxsize=64)
def public_facts(rules: Rules) -> Observations:
    """Observations with no cards in them yet, as `[turn, drawn, observer's place]`."""
    players = rules.num_players
    turn, drawn, place = np.indices((rules.turns, 2, players))
    facts = {
        "place": place,
        "round": turn // players,
        "rounds_left": rules.rounds - turn // players,
        "stock": DECK_SIZE - HAND_SIZE * players - turn - drawn,
        "players": np.asarray(players),
        "drawn": drawn * (place == turn % players),
    }
    table = np.zeros((*turn.shape, OBSERVATION_SIZE), dtype=np.float32)
    for name, fact in facts.items():
        table[..., OBSERVATION_LAYOUT[name].start] = fact / PARTS[name][1]
    table.flags.writeable = False
    return table


_SHARES = [count / SUITS for count in range(SUITS + 1)]
_write_ranks: Any = struct.Struct(f"{RANKS}f").pack_into  # far quicker than assigning a slice


def observe_hand(facts: Observations, counts: Sequence[int], strength: int) -> Observations:
    """One observation: a row of `public_facts` with a hand filled in."""
    observation = facts.copy()
    _write_ranks(observation, 0, *itemgetter(*counts)(_SHARES))
    observation[COMBINATION_AT + strength] = 1
    return observation


def observe_hands(
    facts: Observations, counts: NDArray[np.integer[Any]], strength: NDArray[np.int8]
) -> tuple[Observations, Masks]:
    """Observations and masks for hands that have just drawn. `facts` is one row, or one each."""
    observations = np.empty((len(counts), OBSERVATION_SIZE), dtype=np.float32)
    observations[:] = facts
    observations[:, :RANKS] = counts * np.float32(1 / SUITS)
    observations[np.arange(len(counts)), COMBINATION_AT + strength] = 1
    return observations, MASKS.take(np.where(strength > 0, MAY_DECLARE, MUST_PASS), axis=0)


def decision_observations(
    rules: Rules | str, counts: ArrayLike, place: int
) -> tuple[Observations, Masks]:
    """What the player in `place` sees with each hand, having just drawn.

    `counts` is a `(B, 13)` array of rank counts. A hand's size tells the round.
    """
    rules = resolve_rules(rules)
    place = whole_number("place", place, 0, rules.num_players - 1)
    hands = np.asarray(counts)
    if hands.ndim != 2 or hands.shape[1] != RANKS or hands.dtype.kind not in "iu":
        raise SmackdownError(
            f"counts must be integers of shape (B, {RANKS}), not {hands.dtype} of {hands.shape}"
        )
    impossible = hands[(hands < 0) | (hands > SUITS)]
    if impossible.size:
        raise SmackdownError(f"a rank count must be from 0 to {SUITS}, not {impossible[0]}")
    hands = hands.astype(np.int8)
    sizes = hands.sum(axis=1)
    turns = (sizes - HAND_SIZE - 1) * rules.num_players + place
    unseen = sizes[(turns < 0) | (turns >= rules.turns)]
    if unseen.size:
        draws = len(range(place, rules.turns, rules.num_players))
        span = f"holds {HAND_SIZE + 1} to {HAND_SIZE + draws} after a draw"
        raise SmackdownError(
            f"a hand of {unseen[0]} cards, but place {place} {span if draws else 'never draws'}"
        )
    return observe_hands(public_facts(rules)[turns, 1, place], hands, strengths(hands))
