"""The hidden cards as arrays, for a critic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_training import Collector
from support import any_rules, own_rules, seeds


@given(any_rules() | own_rules() | st.just("train:20"), seeds, st.booleans())
def test_a_tables_state_is_pettingzoos(rules, seed, skip_forced):
    tables, env = Tables(rules, 3, seed, skip_forced), sd.env(rules)
    tables.reset()
    for _ in range(5):
        step = tables.step(tables.random_actions())
    for table, ours in enumerate(tables.state()):
        state = tables.current_state(table)
        dealer = (step.players[table] - state.current_player - 1) % state.rules.num_players
        env.reset(options={"state": state, "dealer": dealer})
        np.testing.assert_allclose(ours, env.state(), atol=1e-6)


@pytest.mark.parametrize(
    "rules", ["tiny", "trap", "train:20", sd.Rules.preset("bluff", num_players=3)]
)
def test_a_choices_state_is_pettingzoos(rules):
    agent, env = load("random"), sd.env(rules)
    plain, choices = (
        Collector(rules, 30, states=wanted).play(agent, np.random.default_rng(0), load("eager"))
        for wanted in (False, True)
    )
    assert (plain.observations == choices.observations).all()
    for it in (choices, choices.made_by(agent)):
        by_player = it.states.reshape(len(it), env.rules.num_players, -1)
        assert len(it) and (by_player[np.arange(len(it)), it.players] == it.observations).all()
    layout = sd.observation_layout(rules)
    for ours, game in zip(choices.states, choices.games, strict=True):
        seen = ours.reshape(env.rules.num_players, -1)
        by_place = np.argsort(seen[:, layout["place"].start])
        hands = [
            format_cards(list_cards(np.rint(4 * seen[at, :13]).astype(int))) for at in by_place
        ]
        state = sd.State.from_hands(env.rules[game] if rules == "train:20" else rules, hands)
        if seen[:, 27:28].any():  # someone answers a wager
            state = state.apply(sd.Action.DECLARE)
        env.reset(options={"state": state, "dealer": by_place[-1]})
        np.testing.assert_allclose(ours, env.state(), atol=1e-6)


def test_states_must_be_asked_for_in_time():
    with pytest.raises(sd.SmackdownError, match="reset"):
        Tables(count=1).state()
    with pytest.raises(sd.SmackdownError, match="states=True"):
        Collector("tiny", 4).play(load("random"), np.random.default_rng(0)).states  # noqa: B018
