"""One learner against fixed opponents, against the solver's values."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load, network_policy
from smackdown_env.jax import make
from smackdown_env.solver import values

DEALS = 20_000


def dense(width, outputs, seed):
    return np.random.default_rng(seed).normal(size=(width, outputs)).astype(np.float32) * 2


def returns(solo, weights, deals=DEALS):
    """Of each table's first deal."""

    def play(key):
        def step(carried, key):
            seen, state, playing = carried
            acting, stepping = jax.random.split(key)
            action = jax.random.categorical(acting, seen @ weights)
            seen, state, reward, terminated, _, _ = solo.step(stepping, state, action)
            return (seen, state, playing & ~terminated), reward * playing

        keys = jax.random.split(key, solo.pgx.max_steps + 1)
        (_, _, playing), rewards = jax.lax.scan(step, (*solo.reset(keys[0]), True), keys[1:])
        return jnp.where(playing, jnp.nan, rewards.sum())

    return np.asarray(jax.jit(jax.vmap(play))(jax.random.split(jax.random.key(0), deals)), float)


def over_places(rules, learner, others):
    seats = [learner, *others]
    turned = (seats[-at:] + seats[:-at] for at in range(len(seats)))
    return np.mean([values(rules, it)[place].upper for place, it in enumerate(turned)])


def check(rules, opponent, exactly=None):
    weights = dense(sd.observation_size(rules), 2, 0)
    learner = network_policy(rules, [(weights, np.zeros(2))])
    won = returns(make(rules).against(opponent), weights)
    games = sd.games(rules) if rules == "train:3" else [rules]
    exact = np.mean([over_places(it, learner, exactly or [opponent]) for it in games])
    assert won.mean() == pytest.approx(exact, abs=3.5 * won.std() / DEALS**0.5)


@pytest.mark.slow
@pytest.mark.parametrize("outputs", [2, 3])
def test_against_a_jax_function(outputs):
    weights = dense(28, outputs, 1)
    policy = network_policy("tiny", [(weights, np.zeros(outputs))], masked=False)
    check("tiny", lambda seen, mask: jax.nn.softmax(seen @ weights), [policy])


@pytest.mark.slow
def test_a_deal_that_ends_before_the_learner_moves_still_pays():
    check(sd.Rules.preset("tiny", wager=0), load("eager"))


@pytest.mark.slow
def test_against_an_agent_at_a_list():
    check("train:3", load("mmd-train"))


@pytest.mark.slow
def test_against_a_pool_and_a_function_in_two_seats():
    rules = sd.Rules.preset("tiny", num_players=3)
    pool = sd.Pool([load("eager"), load("never")], [3, 1])
    check(rules, [pool, lambda _, mask: mask / mask.sum()], [pool, load("random")])


@pytest.mark.slow
def test_a_function_for_any_game_is_given_a_lists_observations_at_one_game():
    def wary(observations, masks):
        declares = (observations[..., -7] < 0.1) * masks[..., 1]
        return np.stack([0 * declares, declares, 1 - declares], axis=-1)

    wary.any_game = True
    check("tiny", wary)


@pytest.mark.slow
def test_an_answer_that_is_no_probability_is_paid_as_nan():
    def fails_at_a_bet(seen, mask):
        return jnp.where(seen[-1], jnp.nan, jnp.array([0.0, 1.0]))

    env = make("tiny").against(fails_at_a_bet)
    _, state = env.reset(key := jax.random.key(0))
    assert np.isnan(env.step(key, state, 0)[2]) and not np.isnan(env.step(key, state, 1)[2])


class Passer(sd.Actor):
    def act(self, view):
        return sd.Action.PASS


@pytest.mark.parametrize(
    ("opponent", "message"),
    [
        ("eager", "use smackdown_agents.load"),
        (Passer(), "an actor cannot"),
        (lambda seen, masks: masks[:, 1], r"sd.Pool\(\[policy\]\)"),
        (lambda seen, masks: seen, r"gave the shape \(28,\)"),
        (lambda seen, masks: jnp.array([2.0, -1.0]), r"gave \[2.0, -1.0\]"),
        (load("ppo-trap"), "cannot play"),
        ([load("eager")] * 2, "2 opponents for 2 players"),
    ],
)
def test_what_cannot_be_an_opponent_is_refused(opponent, message):
    with pytest.raises(sd.SmackdownError, match=message):
        make("tiny").against(opponent)


@pytest.mark.slow
def test_pgxs_auto_reset_pays_each_deal_once():
    from pgx.experimental import auto_reset

    rules, policy = sd.Rules.preset("tiny", wager=0), load("eager")
    env, keys = make(rules).against(policy).pgx, jax.random.split(jax.random.key(0), (13, 2000))
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init), (0, None, 0)))
    state, won = jax.jit(jax.vmap(env.init))(keys[0]), [[] for _ in keys[0]]
    for each in keys[1:]:
        state = step(state, 0, each)
        assert not state.rewards[~state.terminated].any()
        for at in np.flatnonzero(state.terminated):
            won[at].append(np.asarray(state.rewards)[at, 0])
    won = np.array([it[:6] for it in won], float)
    exact = over_places(rules, policy, [policy])
    assert won.mean() == pytest.approx(exact, abs=3.5 * won.std() / won.size**0.5)


def even(seen, mask):
    return mask / mask.sum()


@pytest.mark.integration
def test_gymnaxs_wrappers():
    from gymnax import wrappers

    env = wrappers.LogWrapper(wrappers.FlattenObservationWrapper(make("train:5").against(even)))
    env, params = wrappers.LegacyStepAPIWrapper(env), env.default_params  # as PureJaxRL has it
    assert env.observation_space(params).shape == (sd.observation_size("train"),)
    keys, sample = jax.random.split(jax.random.key(0), (9, 64)), env.action_space(params).sample
    _, state = jax.vmap(env.reset, (0, None))(keys[0], params)
    ended = 0
    for each in keys[1:]:
        games, actions = state.env_state.game, jax.vmap(sample)(each)
        step = jax.vmap(env.step, (0, 0, 0, None))
        seen, state, reward, done, info = step(each, state, actions, params)
        assert (info["returned_episode_returns"][done] == reward[done]).all()
        assert (info["game"] == games).all() and env.observation_space(params).contains(seen)
        ended += done.sum()
    assert ended > 200 and (state.env_state.game != games).any()


@pytest.mark.integration
def test_gymnax_makes_it_a_gymnasium_env():
    from gymnax.wrappers import GymnaxToGymWrapper

    env = GymnaxToGymWrapper(make("tiny").against(load("never")))
    assert env.reset(seed=0)[0] in env.observation_space
    assert env.step(0)[1:4] == (1, True, False)  # it declares, and never folds


@pytest.mark.integration
def test_flax_stores_a_state_and_play_goes_on():
    from flax.serialization import from_bytes, to_bytes

    one, other = jax.random.split(jax.random.key(0))
    for env in (make("bluff"), make("bluff").against(even).pgx):
        init, step = jax.jit(env.init), jax.jit(env.step)
        back = from_bytes(init(other), to_bytes(init(one)))
        jax.tree.map(np.testing.assert_array_equal, step(back, 2, other), step(init(one), 2, other))
