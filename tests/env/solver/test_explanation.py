import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.cards import parse_cards
from smackdown_env.game.observation import turn_of
from smackdown_env.policies.policy import seated
from smackdown_env.solver import explain
from smackdown_env.solver.many_players.rollouts import roll_out
from support import DECLARE, PASS, Quirky

EAGER, NEVER = load("eager"), load("never")


def test_a_known_answer():
    """With two aces of my own, the other's four cards tie only if they hold the other two."""
    found = explain(sd.Rules(max_rounds=1), EAGER, "A A 2 3 7")
    both = 4 * 3 / (47 * 46)
    assert found.declare_value.exact
    assert found.declare_value == pytest.approx(1 - both)
    assert found.pass_value == pytest.approx(1 - 5 * 4 / (47 * 46))
    assert found.opponents[1][sd.Combination.DOUBLE_ACE] == pytest.approx(both)
    assert (found.declares, found.equilibrium, found.round) == (1, 1, 1)


def test_what_passes_give_away():
    found = explain("trap", NEVER, "2 3 5 9 J 7", place=1, against=EAGER)
    assert found.opponents[0][sd.Combination.NONE] == pytest.approx(1)
    assert (found.declares, found.equilibrium) == (0, pytest.approx(1, abs=0.5))
    assert explain("trap", EAGER, "2 3 5 9 J").declare_value is None


@pytest.mark.parametrize(
    ("wager", "place", "answering"),
    [(0, 0, False), (0, 1, False), (3, 1, False), (3, 0, True), (3, 1, True)],
)
def test_exact_values_agree_with_simulation(wager, place, answering):
    rules, hand = sd.Rules(penalty=1, max_rounds=3, wager=wager), "6 8 J J K A"
    mine, theirs = Quirky(0), Quirky(1)
    found = explain(rules, mine, hand, place, theirs, answering=answering)
    turn = turn_of(rules, 6, place, 1 - place if answering else None)
    played = roll_out(
        rules,
        [seated(mine, rules), seated(theirs, rules)],
        parse_cards(hand),
        place,
        turn,
        100_000,
        0,
    )
    for action, exact in ((DECLARE, found.declare_value), (PASS, found.pass_value)):
        mean, margin = played.stakes[action]
        assert exact.exact
        assert exact == pytest.approx(mean, abs=2 * margin)
    np.testing.assert_allclose(
        list(found.opponents[1 - place].values()), played.holdings[1 - place], atol=0.01
    )


def test_a_larger_table_is_simulated_and_agrees_with_the_plain_engine():
    rules, rng = sd.Rules.preset("bluff", num_players=3), np.random.default_rng(0)
    others = [load("threshold:6-8"), load("threshold:2-4")]
    found = explain(rules, EAGER, "6 8 J 3", 2, others, declarer=0)
    start = sd.State.from_hands(rules, ["2 2 2 2 3", "4 4 4 4", "6 8 J 3"])
    returns = []
    for state in (start.resample(2, rng) for _ in range(12_000)):
        strengths = [state.observation(at)[13:21].argmax() for at in (0, 1)]
        if strengths[0] >= 2:
            answered = state.apply(DECLARE).apply(DECLARE if strengths[1] else PASS)
            returns.append(answered.apply(DECLARE).returns[2])
    assert found.declare_value.simulated
    assert not found.declare_value.exact
    assert found.declare_value == pytest.approx(
        np.mean(returns), abs=4 * np.std(returns) / len(returns) ** 0.5
    )
    assert found.equilibrium is None


def test_in_a_long_game_passing_has_bounds_that_a_horizon_narrows():
    rules, policy = sd.Rules(penalty=1, max_rounds=9), load("random")
    near, far, whole = (explain(rules, policy, "2 4 5 9 J", horizon=it) for it in (7, 10, 13))
    assert near.pass_value.lower < far.pass_value.lower < whole.pass_value < far.pass_value.upper
    assert (far.pass_value.exact, whole.pass_value.exact, near.declare_value.exact) == (
        False,
        True,
        True,
    )
