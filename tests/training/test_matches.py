import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import value
from smackdown_training.matches import play_match
from support import any_rules

EAGER, RANDOM, NEVER = map(load, ["eager", "random", "never"])


@given(any_rules(), st.sampled_from(["eager", "never", "threshold:Q-K"]))
def test_copies_of_a_deterministic_agent_score_exactly_zero(rules, spec):
    match = play_match(rules, load(spec), load(spec), deals=600)
    assert (match.overall.mean, match.overall.margin) == (0, 0)
    assert len(match.by_place) == rules.num_players


def test_eager_against_eager():
    first, second = play_match("classic", EAGER, EAGER, deals=2_000_000).by_place
    assert first.mean == -second.mean == pytest.approx(0.10299581, abs=0.004)
    assert first.void == pytest.approx(0.011806, abs=0.0004)
    assert first.win - first.loss == pytest.approx(first.mean)


def test_four_eager_players_by_place():
    match = play_match(sd.Rules(num_players=4), EAGER, EAGER, deals=4_000_000)
    means = [score.mean for score in match.by_place]
    assert means == pytest.approx([0.236, 0.052, -0.090, -0.199], abs=0.007)


def test_the_interval_covers_the_truth_95_times_in_100():
    scores = [
        play_match("trap", RANDOM, RANDOM, deals=1000, seed=seed).overall for seed in range(300)
    ]
    assert np.mean([abs(it.mean) <= it.margin for it in scores]) == pytest.approx(0.95, abs=0.035)


def test_opponents_sit_clockwise_from_the_agent():
    rules = sd.Rules(num_players=3)
    before, after = (
        play_match(rules, NEVER, it).by_place for it in ([EAGER, NEVER], [NEVER, EAGER])
    )
    # The lone declarer moves second in both, so the two who never declare swap places.
    declarer = play_match(rules, EAGER, NEVER).by_place[1]
    assert before[0].mean + declarer.mean + after[2].mean == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("deals", [2, 10, 60])
def test_the_interval_of_a_tiny_match_covers_the_truth(deals):
    truth = (value("trap", EAGER, RANDOM).lower - value("trap", RANDOM, EAGER).lower) / 2
    scores = [play_match("trap", EAGER, RANDOM, deals=deals, seed=it).overall for it in range(150)]
    assert min(it.margin for it in scores) > 0
    assert np.mean([abs(it.mean - truth) <= it.margin for it in scores]) >= 0.93
