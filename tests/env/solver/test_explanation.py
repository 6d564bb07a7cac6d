import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.cards import count_ranks, parse_cards
from smackdown_env.game.choices import turn_of
from smackdown_env.policies.binding import seated
from smackdown_env.solver import explain
from smackdown_env.solver.grading.action_values import action_values
from smackdown_env.solver.grading.figures import best_response
from smackdown_env.solver.many_players.rollouts import roll_out
from support import DECLARE, PASS, Quirky, random_states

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
    seen = sd.decision_observations("trap", [count_ranks(parse_cards(found.hand))], 1)
    assert (found.declares, found.equilibrium) == (0, load("nash", "trap")(*seen)[0, DECLARE])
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
    for simulated, exact in zip(played, (found.declare_value, found.pass_value), strict=False):
        mean, margin = float(simulated), simulated.upper - simulated
        assert exact.exact
        assert exact == pytest.approx(mean, abs=2 * margin)
    np.testing.assert_allclose(
        list(found.opponents[1 - place].values()), played.beliefs[1 - place], atol=0.01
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


def views_of_play(rules, deals):
    states = (state for seed in range(deals) for state in random_states(rules, seed))
    return [it.view(it.current_player) for it in states if PASS in it.legal_actions()]


@pytest.mark.parametrize(
    "rules", [sd.Rules(penalty=1, max_rounds=3), sd.Rules(2, 1, 1, 2, wager=3)]
)
def test_action_values_are_what_play_pays(rules):
    theirs, views = Quirky(1, symmetric=True), views_of_play(rules, 3)
    best = best_response(rules, theirs).policy
    found = action_values(rules, views, theirs)
    np.testing.assert_allclose(found, action_values(rules, views, theirs, playing_on=best))
    np.testing.assert_equal(found, action_values(rules, [it.observation for it in views], theirs))
    assert not found.margin.any()
    for view, declaring, passing, _ in zip(views, *found, strict=True):
        table = [best, seated(theirs, rules)]
        played = roll_out(rules, table, view.hand, view.place, view.turn, 20_000, 0)
        assert passing == pytest.approx(played.passing, abs=2 * (played.passing.upper - played[1]))
        one = explain(rules, NEVER, view, against=theirs, playing_on=None, equilibrium=False)
        assert (one.pass_value, one.declares) == (passing, 0)
        if DECLARE in view.legal_actions():
            margin = played.declaring.upper - played.declaring
            assert one.declare_value == declaring == pytest.approx(played[0], abs=2 * margin)
        else:
            assert np.isnan(declaring)


def test_action_values_say_what_they_do_not_know():
    rules = sd.Rules(penalty=1, max_rounds=9)
    views = [sd.State.from_hands(rules, ["2 4 5 9 J", "3 3 7 7"]).view(0)]
    near, whole = (action_values(rules, views, load("random"), horizon=it) for it in (7, 13))
    assert whole.margin == 0 < abs(near.pass_value - whole.pass_value) <= near.margin + 1e-12
    late = sd.State.from_hands("bluff", ["2 4 5 9 J", "3 3 7 7 8"]).view(1)
    assert np.isnan(action_values("bluff", [late], EAGER)[:2]).all()
    for wrong in (views, [views[0].observation], [late.observation + 0.01], "2 4 5 9 J"):
        with pytest.raises(sd.SmackdownError):
            action_values("bluff", wrong, EAGER)
