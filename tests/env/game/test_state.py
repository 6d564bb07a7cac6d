import copy
import pickle

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.render.scene import look_at
from support import DECLARE, DRAW, ENV_ID, PASS, any_rules, random_states, seeds


@given(any_rules(), seeds)
def test_chances_are_the_cards_that_are_left(rules, seed):
    for state in random_states(rules, seed):
        held = [rank for place in range(rules.num_players) for rank in state.hand(place)]
        left = {rank: (4 - held.count(rank)) / (52 - len(held) or 1) for rank in range(13)}
        expected = [it for it in left.items() if it[1] and state.current_player == sd.CHANCE]
        assert state.chance_outcomes() == expected
        assert not expected or sum(dict(expected).values()) == pytest.approx(1)


@given(any_rules(), seeds)
def test_apply_never_changes_its_input(rules, seed):
    def everything(it):
        hands = [it.observation(at).tolist() for at in range(rules.num_players)]
        return hands, it.history, it.legal_actions(), it.chance_outcomes(), it.returns

    for state in random_states(rules, seed)[-8:]:
        before = everything(state)
        for move in [*state.legal_actions(), *dict(state.chance_outcomes())]:
            assert state.apply(move).history == (*state.history, move)
        state.legal_actions().clear(), state.chance_outcomes().clear(), state.observation(0).fill(9)
        assert everything(state) == before


@given(any_rules(), seeds, st.data())
def test_resampling_never_changes_what_the_player_sees(rules, seed, data):
    states, rng = random_states(rules, seed), np.random.default_rng(seed)
    for state in (data.draw(st.sampled_from(states)), *states[-2:]):
        place = data.draw(st.integers(0, rules.num_players - 1))
        other = state.resample(place, rng)
        assert other.observation(place).tolist() == state.observation(place).tolist()
        assert (other.current_player, other.returns) == (state.current_player, state.returns)
        if state.current_player != sd.CHANCE:
            assert look_at(other, place) == look_at(state, place)
        if state.current_player == place:
            assert other.legal_actions() == state.legal_actions()


def test_resampling_deals_evenly_and_forgets_secret_answers():
    state = sd.State.from_hands("bluff", ["2 3 4 5 6", "K K K K", "A A A 2"], num_players=3)
    rng, answered = np.random.default_rng(0), state.apply(DECLARE).apply(PASS)
    others = [answered.resample(2, rng) for _ in range(2000)]
    cards = np.bincount([rank for it in others for rank in it.hand(1)], minlength=13)
    assert chisquare(cards, np.array([3, *[4] * 11, 1]) * 8000 / 48).pvalue > 1e-3
    assert np.mean([it.answers[1] == DECLARE for it in others]) == pytest.approx(0.5, abs=0.04)
    twins = (state.apply(DECLARE).apply(it).resample(2, np.random.default_rng(1)) for it in (1, 2))
    assert len(set(twins)) == 1


@given(any_rules(), seeds)
def test_a_state_is_a_value(rules, seed):
    *_, earlier, state = random_states(rules, seed)
    assert len({state, pickle.loads(pickle.dumps(state)), copy.copy(state), earlier}) == 2
    assert sum(state.returns) == 0
    with pytest.raises(AttributeError):
        state.current_player = 0


def test_a_state_from_typed_hands():
    state = sd.State.from_hands("trap", ["4 7 9 Q K K", "a, a, 2, 3, 10h"])
    assert (state.current_player, state.legal_actions(), state.turn) == (0, [DECLARE, PASS], 2)
    assert state.apply(DECLARE).returns == [-2, 2]
    assert state.apply(PASS).apply(DRAW).current_player == sd.CHANCE
    assert sd.State.from_hands("trap", ["2 3 4 5", "6 7 8 9"]).legal_actions() == [DRAW]


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        (["2 3 4 5", "6 7 8 9 J"], "cannot occur"),
        (["2 3 4", "6 7 8 9"], "cannot occur"),
        (["A A A 2 3", "A A 4 5"], "5 cards of rank A"),
        (["2 3 4 5 6 7", "2 3 4 5 6"], "take 3 turns, but a deal has 2"),
        (["2 3 4 5"], "list of 2"),
    ],
)
def test_impossible_positions(hands, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.State.from_hands("trap", hands, max_rounds=1)


def test_illegal_moves():
    nothing = sd.State.from_hands("trap", ["2 3 5 7 J", "A A A A"])
    drawing = nothing.apply(PASS).apply(DRAW)
    for state, move, message in [
        (nothing, DECLARE, "place 0 may not DECLARE now, only PASS"),
        (nothing, 2.0, "not an action"),
        (drawing, 12, "no A left"),
        (drawing, -1, "from 0 to 12"),
        (drawing, "K", "from 0 to 12"),
        (drawing.apply(0).apply(DECLARE), PASS, "the deal is over"),
    ]:
        with pytest.raises(sd.SmackdownError, match=message):
            state.apply(move)
    with pytest.raises(sd.SmackdownError, match="place must be"):
        nothing.observation(-1)


def test_a_state_goes_from_one_env_to_any_other_without_the_stock():
    env = sd.env("trap", num_players=3)
    env.reset(seed=3, options={"dealer": 1})
    for action in (DRAW, PASS):
        env.step(action)
    options = {"state": env.current_state(), "dealer": env.dealer}
    rules, seen = {"rules": env.rules, "opponent": load("never")}, env.observe("player_0")
    assert (
        gymnasium.make(ENV_ID, **rules).reset(seed=0, options=options)[0].tolist()
        == seen["observation"].tolist()
    )
    envs = gymnasium.make_vec(ENV_ID, 200, **rules)
    assert envs.reset(seed=0, options=options)[0].tolist() == [seen["observation"].tolist()] * 200
    assert envs.current_state(7).hand(0) == env.current_state().hand(0)
    assert len(np.unique(envs.step([DRAW] * 200)[0], axis=0)) > 10
    with pytest.raises(sd.SmackdownError, match="the state is of trap, 3 players"):
        sd.env().reset(options=options)
