"""The JAX env, against the plain engine and the solver, with which it shares no moves."""

from functools import lru_cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.any_game import for_any_game
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.task import Task
from smackdown_env.jax import make
from smackdown_env.solver import values
from support import DECLARE, PASS, any_game, python, seeds

LIST = [*sd.games("train:40"), sd.Rules.preset("trap"), sd.Rules.preset("classic")]


@lru_cache
def compiled(env):
    @jax.jit
    def play(key, boldness):
        def step(state, key):
            acting, drawing = jax.random.split(key)
            action = jnp.where(jax.random.uniform(acting) < boldness, DECLARE, PASS)
            seen = jax.vmap(env.observe, (None, 0))(state, jnp.arange(env.num_players))
            return env.step(state, action, drawing), (state, seen, action)

        keys = jax.random.split(key, env.max_steps + 3)
        return jax.lax.scan(step, env.init(keys[0]), keys[1:])[1]

    return play


def replay(env, seed, boldness):
    """Each card that the JAX deal shows is dealt to an `sd.State`, and then both move."""
    trace = jax.device_get(compiled(env)(jax.random.key(seed), boldness))
    steps = [jax.tree.map(lambda it, at=at: it[at], trace) for at in range(env.max_steps + 2)]
    rules = Task.of(env.rules).games[steps[0][0].game]
    first, players = int(steps[0][0].current_player), env.num_players
    by_place = np.roll(np.arange(players), -first)
    counts = np.rint(4 * steps[0][1][by_place, :13]).astype(int)
    state = sd.State.from_hands(rules, [format_cards(list_cards(it)) for it in counts])
    paid = np.zeros(players)
    for theirs, seen, action in steps:
        assert (bool(theirs.terminated), bool(theirs.truncated)) == (state.is_terminal, False)
        assert theirs.terminated or not theirs.rewards.any()
        paid += theirs.rewards
        if state.is_terminal:
            assert theirs.legal_action_mask.all()
            continue
        if state.legal_actions() == [sd.Action.DRAW]:
            place = state.current_player
            drawn = seen[by_place[place], :13] - state.observation(place)[:13]
            state = state.apply(sd.Action.DRAW).apply(int(drawn.argmax()))
        assert theirs.current_player == by_place[state.current_player]
        assert np.flatnonzero(theirs.legal_action_mask).tolist() == state.legal_actions()
        ours = np.array([state.observation(place) for place in range(players)])
        ours = ours if rules is env.rules else for_any_game(rules, ours)
        np.testing.assert_allclose(seen[by_place], ours, atol=1e-6)
        np.testing.assert_array_equal(theirs.observation, seen[theirs.current_player])
        state = state.apply(action if action in state.legal_actions() else PASS)
    assert paid[by_place] * rules.stake == pytest.approx(state.returns)


@pytest.mark.slow
@settings(max_examples=8)
@given(any_game(), seeds)
def test_any_game_replays_through_the_plain_engine(rules, seed):
    env = make(rules)
    for each, boldness in enumerate([0, 0.1, 0.3, 0.6] * 3):
        replay(env, (seed + each) % 2**31, boldness)


@pytest.mark.parametrize(
    ("rules", "players", "wide"),
    [
        ("tiny", 3, False),
        ("trap", 2, True),
        (LIST, 2, False),
        pytest.param(LIST, 2, True, marks=pytest.mark.slow),
        pytest.param("bluff", 12, True, marks=pytest.mark.slow),
    ],
)
def test_deals_replay_in_32_bits_and_in_64(rules, players, wide):
    @given(st.integers(0, 2**31 - 1), st.sampled_from([0.0, 0.2, 0.6]))
    def check(seed, boldness):
        replay(env, seed, boldness)

    jax.config.update("jax_enable_x64", wide)
    try:
        env = make(rules, num_players=players)
        check()
        state = jax.eval_shape(env.init, jax.random.key(0))
        assert (state.observation.dtype, state.rewards.dtype) == (np.float32, np.float32)
    finally:
        jax.config.update("jax_enable_x64", False)


def test_cards_are_even_and_mean_payoffs_are_the_solvers():
    env, count = make("tiny", num_players=3), 60_000
    keys = jax.random.split(jax.random.key(0), count)
    play = jax.jit(jax.vmap(compiled(env), (0, None)))
    states, seen, _ = jax.device_get(play(keys, 0.5))
    first = states.current_player[:, 0]
    assert chisquare(np.bincount(first)).pvalue > 1e-3
    hands = np.unique(states.observation[:, 0, :13], axis=0, return_counts=True)
    chances = np.where(hands[0].max(axis=1) == 0.5, 6, 16) / 66  # two of a rank, or one of two
    assert chisquare(hands[1], count * chances).pvalue > 1e-3
    won = states.rewards.sum(axis=1)[np.arange(count), first].astype(float)
    exact = values(env.rules, [load("random")] * 3)[0].upper
    assert won.mean() == pytest.approx(exact, abs=3.5 * won.std() / count**0.5)
    np.testing.assert_array_equal(play(keys, 0.5)[1], seen)  # one key, one trace


@pytest.mark.slow
def test_pgxs_auto_reset_draws_every_game_of_a_list():
    from pgx.experimental import act_randomly, auto_reset

    env, key = make("train:8"), jax.random.PRNGKey(0)
    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    state, games = jax.jit(jax.vmap(env.init))(jax.random.split(key, 256)), []
    for key in jax.random.split(key, 30):  # noqa: B020
        actions = act_randomly(key, state.legal_action_mask)
        state = step(state, actions, jax.random.split(key, 256))
        assert np.allclose(state.rewards.sum(axis=1), 0) and not state.legal_action_mask[:, 0].any()
        games += state.game[state.terminated].tolist()
    assert len(games) > 2000 and chisquare(np.bincount(games, minlength=8)).pvalue > 1e-3


def test_it_loads_no_other_framework_and_nothing_else_loads_it():
    code = "import sys, {}; print(*(it for it in ('jax', 'numba', 'torch') if it in sys.modules))"
    assert python("-c", code.format("smackdown_env.jax")).split() == ["jax"]
    others = "smackdown_env.solver, smackdown_agents.specs, smackdown_training.commands.evaluate"
    assert "jax" not in python("-c", code.format(others))
