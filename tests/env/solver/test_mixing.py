import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.policies.policy import FixedChance
from smackdown_env.solver import exploitability, mixture, symmetrised, tabulate, value
from smackdown_training.matches import play_match
from support import Quirky, any_rules, seeds

EAGER, NEVER = load("eager"), load("never")


def test_a_mixture_is_not_a_mean():
    pool = sd.Pool([EAGER, NEVER])
    for mixed in (pool, mixture("trap", [EAGER, NEVER], [1, 1])):
        assert value("trap", EAGER, mixed).lower == pytest.approx(0.1371, abs=5e-5)
    assert abs(value("trap", EAGER, FixedChance(0.5)).lower - 0.1371) > 0.005


@settings(max_examples=10)
@given(any_rules(st.just(2), st.integers(1, 3)), seeds, st.booleans())
def test_a_mixture_is_worth_the_mean_of_its_members_values(rules, seed, symmetric):
    a, b, c, other = (Quirky(seed + at, symmetric) for at in range(4))
    mixed = mixture(rules, [mixture(rules, [a, b], [1, 2]), sd.Pool([c, EAGER])], [3, 2])
    for worth in (lambda it: value(rules, it, other), lambda it: value(rules, other, it)):
        mean = np.average([worth(it).lower for it in (a, b, c, EAGER)], weights=[1, 2, 1, 1])
        assert worth(mixed).lower == pytest.approx(mean, abs=1e-12)


@pytest.mark.parametrize("rules", [sd.Rules(penalty=3), sd.Rules.preset("bluff", num_players=3)])
@pytest.mark.slow
def test_a_mixture_plays_as_a_draw_does_where_there_is_no_table(rules):
    members, other = [FixedChance(0.9), load("threshold:A-A")], FixedChance(0.7)
    drawn, mixed = (
        play_match(rules, it, other, deals=200_000).overall
        for it in (sd.Pool(members, [1, 2]), mixture(rules, members, [1, 2]))
    )
    assert drawn.mean == pytest.approx(mixed.mean, abs=1.5 * (drawn.margin + mixed.margin))


def test_a_match_draws_from_pools_on_both_sides():
    mine, theirs = sd.Pool([EAGER, NEVER], [3, 1]), sd.Pool([NEVER, load("threshold:Q-K")])
    played = play_match("trap", mine, theirs, deals=400_000).by_place[0]
    assert value("trap", mine, theirs).lower == pytest.approx(played.mean, abs=2 * played.margin)


def test_a_table_answers_as_its_policy_does():
    rules, policy = sd.Rules.preset("bluff", max_rounds=2), Quirky(0)
    table, hands = (
        tabulate(rules, policy),
        np.random.default_rng(0).multivariate_hypergeometric([4] * 13, 5, 50),
    )
    for place, answering in [(0, False), (1, False), (0, True), (1, True)]:
        seen = sd.decision_observations(rules, hands, place, answering)
        np.testing.assert_allclose(table(*seen), policy(*seen))
    with pytest.raises(sd.SmackdownError, match="over the limit"):
        tabulate("classic", policy)


def test_a_symmetrised_policy_is_asked_about_sorted_hands():
    rules, policy = sd.Rules(max_rounds=2), Quirky(0)
    hands = [[2, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 2], [0, 0, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2]]
    seen = sd.decision_observations(rules, hands, 0)
    np.testing.assert_allclose(symmetrised(policy)(*seen), policy(*seen)[[1, 1]])
    unmarked = exploitability(rules, lambda o, m: symmetrised(policy)(o, m))
    assert exploitability(rules, symmetrised(policy)) == pytest.approx(unmarked, abs=1e-12)
