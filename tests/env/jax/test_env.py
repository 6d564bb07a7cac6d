"""Between the JAX env's states and the plain engine's, and resampling in both."""

from collections import Counter

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import chi2_contingency

import smackdown_env as sd
from smackdown_env.jax import make
from support import DECLARE, PASS

pytestmark = pytest.mark.slow
RULES = sd.Rules.preset("tiny", num_players=4, on_tie="end", max_rounds=1)
ENV = make(RULES)
DRAWN = sd.State.from_hands(RULES, ["Q A", "K K", "A", "Q"])
LAST = sd.State.from_hands(RULES, ["Q A", "K K", "A A", "Q Q"])


def after(state, *actions):
    for action in actions:
        state = state.apply(action)
    return state


POSITIONS = {
    "to declare": DRAWN,
    "with two secret answers": after(DRAWN, DECLARE, PASS, DECLARE),
    "shown but for a fold": after(DRAWN, DECLARE, PASS, DECLARE, DECLARE),
    "nobody called": after(DRAWN, DECLARE, PASS, PASS, PASS),
    "all passed": after(LAST, PASS),
}


@pytest.mark.parametrize("name", POSITIONS)
def test_a_state_goes_there_and_back(name):
    state = ENV.from_state(plain := POSITIONS[name])
    assert ENV.to_state(state) == plain and state.terminated == plain.is_terminal
    assert state.rewards.tolist() == plain.returns
    if not plain.is_terminal:
        assert state.current_player == plain.current_player
        np.testing.assert_array_equal(state.observation, plain.observation(plain.current_player))


def test_a_deal_is_set_up_from_its_hands_at_any_game_of_a_list():
    env, plain = make("train:9"), sd.State("train-7")
    with pytest.raises(sd.SmackdownError, match="needs a key"):
        env.from_state(plain)
    state = env.from_state(plain, jax.random.key(0))
    assert state.game == 7 and env.to_state(state).legal_actions() == [DECLARE, PASS]
    for other in (env, ENV):
        with pytest.raises(sd.SmackdownError, match="bluff"):
            other.from_state(sd.State("bluff"))


resample = jax.jit(jax.vmap(ENV.resample, (None, None, 0)))
KEYS = jax.random.split(jax.random.key(0), 1500)


def hidden(state):
    return *(tuple(state.hand(place)) for place in range(4)), *state.answers.values()


@pytest.mark.parametrize("name", POSITIONS)
@pytest.mark.parametrize("player", [0, 3])
def test_resampling_has_the_plain_engines_chances(name, player):
    plain, rng = POSITIONS[name], np.random.default_rng(0)
    worlds = jax.device_get(resample(ENV.from_state(plain), player, KEYS))
    ours = [ENV.to_state(jax.tree.map(lambda it, at=at: it[at], worlds)) for at in range(len(KEYS))]
    theirs = [plain.resample(player, rng) for _ in KEYS]
    assert all(it.view(player).text() == plain.view(player).text() for it in ours[:50])
    assert (sum(map(np.bitwise_count, worlds._stock)) == 12 - 5 - plain.turn).all()
    for part in (slice(0, 2), slice(1, 3), slice(2, 4), slice(3, None)):
        counts = [Counter(hidden(it)[part] for it in states) for states in (ours, theirs)]
        table = [[it[key] for key in counts[0] + counts[1]] for it in counts]
        assert chi2_contingency(table).pvalue > 1e-4


def test_resampling_reads_nothing_that_is_hidden():
    other = after(sd.State.from_hands(RULES, ["Q A", "A A", "K", "K"]), DECLARE, DECLARE, PASS)
    states = map(ENV.from_state, (other, POSITIONS["with two secret answers"]))
    jax.tree.map(np.testing.assert_array_equal, *(resample(it, 0, KEYS) for it in states))


def test_the_new_deal_that_auto_reset_calls_terminated_is_not_taken_as_shown():
    state = jax.jit(ENV.init)(KEYS[0]).replace(terminated=jnp.bool_(True))
    assert not ENV.to_state(state).is_terminal
    assert len(np.unique(resample(state, 0, KEYS)._hands.high, axis=0)) > 9
