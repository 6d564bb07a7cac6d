"""Real choices as observations: making them from hands, and reading them back."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.actions import DECLARE, MASKS, MAY_DECLARE, MUST_PASS
from smackdown_env.game.cards import RANK_NAMES, RANKS, count_ranks, list_cards
from smackdown_env.game.deck import Deck
from smackdown_env.game.observation import (
    ANSWERING,
    DRAWN,
    Masks,
    Observations,
    is_answering,
    observe_hands,
    own_size,
    parts_of,
    public_facts,
    read_part,
    start_of,
    turns_in,
)
from smackdown_env.game.rules import Rules, resolve_rules
from smackdown_env.game.state import View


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
    situations = np.where(strength >= rules.weakest_to_declare, MAY_DECLARE, MUST_PASS)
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
    found = np.array(rows, np.float32).reshape(-1, own_size(rules))
    found.flags.writeable = False
    return found


def views_at(rules: Rules, observations: Observations) -> Iterator[View]:
    """The view behind each of these real choices, for putting it into words.

    An observation does not keep the order of the moves, so these views cannot be sampled from.
    """
    deck = rules.deck
    hands, places = read_part(deck, observations, "ranks"), read_part(deck, observations, "place")
    turns, answering = turns_in(deck, observations), is_answering(deck, observations)
    for row in range(len(observations)):
        place, turn = int(places[row, 0]), int(turns[row])
        yield View(
            rules=rules,
            place=place,
            hand=tuple(list_cards(hands[row].tolist())),
            turn=turn,
            stage=ANSWERING if answering[row] else DRAWN,
            mover=place,
            declarer=turn % rules.num_players if answering[row] else None,
        )


def of_another_deck(deck: Deck, observations: Observations) -> NDArray[np.bool_]:
    """Which of these choices cannot come up with this deck, at any table and in any round."""
    observations = np.nan_to_num(observations, nan=-1).clip(-0.5, 1.5)
    counts = read_part(deck, observations, "ranks")
    players = read_part(deck, observations, "players")[:, 0].astype(int).clip(2)
    place = read_part(deck, observations, "place")[:, 0]
    rounds, mover = np.divmod(turns_in(deck, observations), players)
    strength = observations[:, parts_of(deck)["combination"].where].argmax(axis=1)
    return np.asarray(
        ((counts < 0) | (counts > deck.counts)).any(axis=1)
        | (strength != deck.strengths(counts))
        | (counts.sum(axis=1) != deck.hand_size + rounds + (place <= mover))
    )


def of_another_game(rules: Rules, observations: Observations) -> NDArray[np.bool_]:
    """Which of them are no choice of these very rules."""
    deck, foreign = rules.deck, of_another_deck(rules.deck, observations)
    observations = np.nan_to_num(observations, nan=-1).clip(-0.5, 1.5)
    turns = turns_in(deck, observations).clip(0, rules.turns - 1)
    places = read_part(deck, observations, "place")[:, 0].clip(0, rules.num_players - 1)
    stages = np.where(is_answering(deck, observations), ANSWERING, DRAWN)
    misses = np.abs(public_facts(rules)[turns, stages, places] - observations)
    out_of_turn = (stages == ANSWERING) & (
        (turns % rules.num_players == places) | (not rules.wager)
    )
    return np.asarray(
        foreign | out_of_turn | (misses[:, start_of(deck, "place") :] > 1e-3).any(axis=1)
    )
