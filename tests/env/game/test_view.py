import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_env.game.cards import parse_cards
from support import DECLARE, FIXTURES, any_rules, random_states, seeds


@given(any_rules(), seeds, st.data())
def test_a_view_holds_nothing_that_its_player_cannot_see(rules, seed, data):
    states, rng = random_states(rules, seed), np.random.default_rng(seed)
    for state in (data.draw(st.sampled_from(states)), *states[-2:]):
        place = data.draw(st.integers(0, rules.num_players - 1))
        view, other = state.view(place), state.resample(place, rng)
        assert pickle.dumps(other.view(place)) == pickle.dumps(view)
        assert view.sample(rng).view(place) == view == pickle.loads(pickle.dumps(view))
        assert view.observation.tolist() == state.observation(place).tolist()
        assert list(view.hand) == state.hand(place)
        assert view.legal_actions() == state.legal_actions() * (state.current_player == place)
        assert view.text()


def test_a_view_is_immutable():
    view = sd.State.from_hands("bluff", ["Q K 2 3 5", "7 7 8 9"]).view(0)
    with pytest.raises(AttributeError):
        view.place = 1
    view.observation.fill(9)
    assert view.observation.max() == 1


def test_a_shown_hand_does_not_tell_which_card_came_last():
    one, two = (
        sd.State.from_hands("trap", [hand, "7 7 8 9"]).apply(DECLARE).view(1)
        for hand in ("Q K 2 3 5", "5 3 2 K Q")
    )
    assert one == two
    assert (
        "your opponent showed 2 3 5 Q K (combination: Q and K); your payoff was -1." in one.text()
    )


def test_a_hand_of_ours_goes_back_into_our_functions():
    state = sd.State.from_hands("bluff", ["5 7 9 J Q", "2 4 6 8"])
    view, stored = state.view(0), pickle.loads((FIXTURES / "view-v3.pickle").read_bytes())
    for hand in (
        view.hand,
        sorted(view.hand),
        state.hand(0),
        pickle.loads(pickle.dumps(view)).hand,
    ):
        assert parse_cards(hand) == parse_cards("5 7 9 J Q")
    assert sd.best_combination(view.hand) == sd.Combination.NONE
    assert sd.State.from_hands("bluff", [state.hand(0), state.hand(1)]) == state
    assert parse_cards(stored.hand) == list(stored.hand)
    for bare in ([2, 4, 6, 8], np.array(view.hand), [*view.hand, 7]):
        with pytest.raises(sd.SmackdownError, match="faces, or their ranks"):
            sd.best_combination(bare)
