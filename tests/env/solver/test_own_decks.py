"""The solver on other decks, against a sum that shares no code with it."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import smackdown_env as sd
from brute_force import BruteForce, as_seen, quirk
from smackdown_agents import load
from smackdown_env.solver import (
    best_response,
    exploitability,
    information_states,
    mistakes,
    solve,
    symmetrised,
    value,
)
from smackdown_env.solver.core.two_players import always_by_exclusion
from support import own_rules

LONG = [
    "9",
    "J",
    "Q",
    "K",
    "9-9",
    "9-J",
    "J-J",
    "J-Q",
    "Q-Q",
    "9-K",
    "Q-K",
    "K-K",
    "9-J-Q",
    "J-Q-K",
]


@settings(max_examples=30)
@given(own_rules(st.just(2), most_cards=10))
@example(sd.Rules(wager=2, deck=sd.Deck("Q K A", 3, 1, ["K", "Q-Q", "K-A-A"])))  # an odd pack
@example(sd.Rules(penalty=1, deck=sd.Deck("2 7 J A", 3, 2, ["2-2", "J-A"])))  # half the pack each
@example(sd.Rules(wager=1, deck=sd.Deck("2 3 4 5 6 7 8", 1, 3, ["2-3", "8"])))  # a stock of one
@example(sd.Rules(wager=3, penalty=1, max_rounds=2, deck=sd.Deck("9 J Q K", 3, 1, LONG)))
def test_the_solver_agrees_with_a_sum_over_all_deals(rules):
    truth, policy = BruteForce(rules), as_seen(quirk, rules)
    assert value(rules, policy, policy).lower == pytest.approx(
        truth.wins(0, quirk, quirk), abs=1e-9
    )
    found = exploitability(rules, policy)
    assert found.exact and found.lower == pytest.approx(truth.exploitability(quirk), abs=1e-9)
    assert sum(it.loss for it in mistakes(rules, policy, policy)) == pytest.approx(found.lower)

    lowest = len(rules.deck.combinations) // 2 + 1
    rule = load(f"threshold:{rules.deck.combinations[lowest - 1]}", rules)  # which is symmetric
    expected = truth.exploitability(lambda _, hand, __: truth.strength(hand) >= lowest)
    assert exploitability(rules, rule).lower == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("ranks", "suits"), [("10 J Q K A", 3), ("J Q K A", 4)])
def test_large_hands_of_a_small_pack_lose_nothing_to_rounding(ranks, suits):
    rules = sd.Rules(penalty=2, deck=sd.Deck(ranks, suits, 6, ["J-J-Q-Q", "K-K-K", "A-A-A"]))
    assert always_by_exclusion(rules.deck.size) < rules.deck.largest_hand + 1
    found = exploitability(rules, as_seen(quirk, rules)).lower
    assert found == pytest.approx(BruteForce(rules).exploitability(quirk), abs=1e-10)


@pytest.mark.parametrize("suits", [4, 3])
def test_a_middling_pack_played_to_its_last_card_is_zero_sum(suits):
    deck = sd.Deck("6 7 8 9 10 J Q K A"[2 * (suits == 4) :], suits, 2, ["7-7-7", "8-9-9", "A-A-A"])
    assert always_by_exclusion(deck.size) < deck.largest_hand - 1
    rules, never = sd.Rules(wager=1, deck=deck), load("never")
    policy = symmetrised(lambda seen, _: [[0, it / 9, 1 - it / 9] for it in seen[:, 12] / 1.0])
    response, wins = best_response(rules, policy, tolerance=0)
    sides = value(rules, response, policy, tolerance=0), value(rules, policy, response, tolerance=0)
    assert wins.lower == pytest.approx((sides[0].lower - sides[1].lower) / 2, abs=1e-10)
    assert exploitability(rules, never, tolerance=0).lower == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    ("spec", "figure"),
    [
        ("random", 1.03277417),
        ("eager", 1.07272727),
        ("threshold:K", 0.87077922),
        ("threshold:A", 0.41955267),
    ],
)
def test_the_figures_of_tiny(spec, figure):
    assert exploitability("tiny", load(spec, "tiny")).lower == pytest.approx(figure, abs=1e-8)


def test_the_equilibrium_of_tiny_needs_mixed_play():
    nash, first_movers, _ = solve("tiny", tolerance=2e-5)
    assert first_movers.lower < 0.541722 < first_movers.upper < first_movers.lower + 5e-5
    assert exploitability("tiny", lambda *seen: np.rint(nash(*seen))).lower > 0.05


def test_information_states():
    counts = [information_states(it) for it in ("tiny", "trap", "bluff")]
    assert counts == [57, 1_353_610, 3_557_060]
