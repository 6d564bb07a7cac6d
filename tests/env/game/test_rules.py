import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.rules import find_winner, payoffs
from support import any_rules


def test_presets():
    assert sd.Rules.preset("classic") == sd.Rules(2, 1.0, 0.0, None, "redeal")
    assert sd.Rules.preset(" Trap ") == sd.Rules(penalty=1, max_rounds=6)
    assert sd.Rules.preset("trap", num_players=np.int8(4)).num_players == 4
    with pytest.raises(dataclasses.FrozenInstanceError):
        sd.Rules().stake = 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 13}, "from 2 to 12, not 13"),
        ({"num_players": 2.0}, "whole number"),
        ({"max_rounds": True}, "whole number"),
        ({"max_rounds": 0}, "at least 1, not 0"),
        ({"stake": 0}, "stake must be"),
        ({"penalty": float("nan")}, "not nan"),
        ({"penalty": "1"}, "not '1'"),
        ({"on_tie": "split"}, "'redeal' or 'end', not 'split'"),
        ({"rules": "tarp"}, "did you mean 'trap'"),
        ({"players": 3}, "did you mean 'num_players'"),
        ({"render_mode": "ascii"}, "'ansi'"),
        ({"view": "player_2"}, "'player_0' to 'player_1'"),
    ],
)
def test_bad_rules(options, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.env(**options)


def test_only_a_tie_at_the_top_is_void():
    assert find_winner(dict(enumerate([1, 7, 1]))) == 1
    assert find_winner(dict(enumerate([7, 1, 7]))) is None
    assert find_winner(dict(enumerate([0, 0]))) is None


def test_the_beaten_declarer_pays_the_penalty_to_the_winner():
    rules = sd.Rules(num_players=3, stake=2, penalty=1.5)
    assert payoffs(rules, winner=0, declarer=2) == [7, -2, -5]
    assert payoffs(rules, 0, 0) == payoffs(rules, 0, None) == [4, -2, -2]
    assert payoffs(rules, None, 1) == [0, 0, 0]


@given(any_rules(), st.data())
def test_payoffs_sum_to_zero(rules, data):
    someone = st.none() | st.integers(0, rules.num_players - 1)
    assert sum(payoffs(rules, data.draw(someone), data.draw(someone))) == 0


EAGER, RANDOM = load("eager"), load("random")


def test_numbers_too_large_for_a_float():
    for bad in (lambda: sd.Rules(stake=10**400), lambda: sd.Pool([EAGER] * 2, [1e308] * 2)):
        with pytest.raises(sd.SmackdownError):
            bad()
