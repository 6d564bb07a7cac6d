import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_env.game.cards import count_ranks, parse_cards
from smackdown_env.game.deck import STANDARD_DECK

hands = st.lists(st.integers(0, 4), min_size=13, max_size=13)


def test_five_card_hands_by_strength():
    totals = [0] * 8
    for cards in itertools.combinations_with_replacement(range(13), 5):
        counts = count_ranks(cards)
        totals[STANDARD_DECK.strongest(counts)] += math.prod(
            math.comb(4, count) for count in counts
        )
    assert totals == [1719876, 234280, 234280, 10752, 10752, 24516, 256168, 108336]


@pytest.mark.parametrize(
    ("cards", "name"),
    [
        ("", "NONE"),
        ("10 10 J A Q", "NONE"),
        ("2 4", "HALF_MOVE_LOW"),
        ("2 4 6", "HALF_MOVE_LOW"),
        ("8 6 2", "HALF_MOVE_HIGH"),
        ("2 4 6 8 K", "STRAIGHT_SMACK"),
        ("2 3 4 5 6 7 8 9", "ROYAL_RUMBLE_FLUSH"),
        ("J 10 J", "SCREW_OVER"),
        ("10 J J Q K", "DIRTY_PLAY"),
        ("A A A Q K", "DOUBLE_ACE"),
    ],
)
def test_best_combination(cards, name):
    assert sd.best_combination(cards) is sd.Combination[name]


@given(hands)
def test_one_hand_and_many_agree(counts):
    assert STANDARD_DECK.strengths(np.array([counts]))[0] == STANDARD_DECK.strongest(counts)


@given(hands, st.integers(0, 12))
def test_an_extra_card_never_spoils_a_hand(counts, rank):
    assert STANDARD_DECK.strongest(
        [n + (at == rank) for at, n in enumerate(counts)]
    ) >= STANDARD_DECK.strongest(counts)


@given(hands, st.randoms(use_true_random=False))
def test_interchangeable_ranks_are(counts, random):
    twin = list(counts)
    for group in STANDARD_DECK.interchangeable:
        for a, b in zip(group, random.sample(group, len(group)), strict=True):
            twin[a] = counts[b]
    assert STANDARD_DECK.strongest(twin) == STANDARD_DECK.strongest(counts)


@pytest.mark.parametrize(
    "typed",
    [
        "t j q k a",
        "10-J-Q-K-A",
        " 10h,Js, qD\tKc As ",
        "T♠ J♥️ ♦Q K♣ A♡",
        "10 В д К Т",
        [10, *"JQKA"],
    ],
)
def test_cards_as_people_type_them(typed):
    assert parse_cards(typed) == [8, 9, 10, 11, 12]


@pytest.mark.parametrize(
    ("cards", "message"),
    [("A 1", "'1' is not a card"), ("S", "'S' is not"), ("A " * 5, "5 cards of rank A"), (7, "7")],
)
def test_bad_cards(cards, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.best_combination(cards)
