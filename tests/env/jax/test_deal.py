"""The JAX env, against the plain engine and the solver, with which it shares no moves."""

import pickle
from functools import lru_cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, chisquare

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.any_game import for_any_game
from smackdown_env.game.cards import format_cards, list_cards
from smackdown_env.game.task import Task
from smackdown_env.jax import make
from smackdown_env.solver import values
from support import DECLARE, FIXTURES, PASS, any_game, python, seeds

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


def same_but_for_order(one, other):
    def facts(it):
        hands = [it.hand(place) for place in range(it.rules.num_players)]
        return it.rules, hands, it.turn, it.current_player, it.declarer, it.answers, it.returns

    return facts(one) == facts(other)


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
        converted = env.to_state(theirs)
        assert same_but_for_order(converted, state)
        state = state.apply(action if action in state.legal_actions() else PASS)
    assert same_but_for_order(env.to_state(steps[-1][0]), state)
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


def independent(first, second):
    _, rows = np.unique(first, return_inverse=True)
    _, columns = np.unique(second, return_inverse=True)
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), 1)
    return chi2_contingency(table).pvalue > 1e-3


@pytest.mark.slow
def test_a_key_that_is_used_again_tells_nothing():
    """The games differ only in their wagers, so none makes any card likelier."""
    deck = sd.Deck("J Q K A", 4, 1, ["K", "A"])
    env = make([sd.Rules(wager=1 + at, max_rounds=3, deck=deck) for at in range(13)])

    @jax.jit
    @jax.vmap
    def play(key):
        state = env.init(key)
        drawn = env.observe(env.step(state, PASS, key)) - env.observe(
            state, 1 - state.current_player
        )
        own = [jax.random.bits(it) % 13 for it in (key, *jax.random.split(key))]
        return drawn[:13].argmax(), state.game, *own

    card, *known = play(jax.random.split(jax.random.key(0), 20_000))
    assert len(set(card.tolist())) == 4 and all(independent(card, it) for it in known)


def test_pgxs_contract():
    env, key = make("tiny"), jax.random.key(0)
    step, state = jax.jit(env.step), jax.jit(env.init)(key)
    assert (env.id, env.version, state.env_id) == ("smackdown", "v0", "smackdown")
    np.testing.assert_array_equal(env.observe(state), state.observation)
    stopped = state.replace(truncated=jnp.bool_(True))
    for action in (DECLARE, PASS):
        jax.tree.map(np.testing.assert_array_equal, step(stopped, int(action), key), stopped)
    with pytest.raises(sd.SmackdownError, match="a draw needs a key"):
        env.step(state, PASS, None)
    with pytest.raises(sd.SmackdownError, match="player must be"):
        env.observe(state, 2)


@pytest.mark.slow
def test_a_chosen_game():
    env, key = make("train:9"), jax.random.key(0)
    states = jax.jit(jax.vmap(env.init, (None, 0)))(key, jnp.arange(-1, 10))
    assert states.truncated.tolist() == [True, *[False] * 9, True]
    chosen = env.to_state(jax.tree.map(lambda it: it[8], states))
    assert chosen.rules.deck == sd.Rules.preset("train-7").deck
    assert chosen == env.to_state(env.init(key, game=7))
    for game in (9, -1, 1.5, "train-7"):
        with pytest.raises(sd.SmackdownError, match="game must be a whole number from 0 to 8"):
            env.init(key, game=game)
    with pytest.raises(sd.SmackdownError, match=r"init\(key, game="):
        states.replace(game=7)
    with pytest.raises(sd.SmackdownError, match="not a batch"):
        env.to_state(states)


SHARDED = """
import jax, jax.numpy as jnp
jax.config.update("jax_num_cpu_devices", 2)
from smackdown_env.jax import make

duel = make("tiny")
for env in duel, duel.against(lambda seen, mask: mask / mask.sum()).pgx:
    def play(keys):
        def step(states, _):
            return jax.vmap(env.step)(states, jnp.ones(len(keys), int), keys), None
        return jax.lax.scan(step, jax.vmap(env.init)(keys), length=env.max_steps)[0].rewards

    keys, split = jax.random.split(jax.random.key(0), 16), jax.P("games")
    mesh = jax.sharding.Mesh(jax.devices(), ["games"])
    sharded = jax.jit(jax.shard_map(play, mesh=mesh, in_specs=split, out_specs=split))
    print((sharded(keys) == jax.jit(play)(keys)).all())
    state = env.init(keys[0])
    jax.jit(env.step, donate_argnums=0)(state, 1, keys[1])
    print(state._step_count.is_deleted())
"""


@pytest.mark.slow
def test_states_can_be_sharded_and_donated():
    assert python("-c", SHARDED).split() == ["True"] * 4


@pytest.mark.slow
def test_the_form_for_a_gpu_has_no_loop_and_deals_the_same_cards(monkeypatch):
    keys, init = jax.random.split(jax.random.key(0), 99), jax.vmap(make("tiny").init)
    traced = jax.jit(init).trace(keys)
    assert "while" not in traced.lower(lowering_platforms=("cuda",)).as_text()
    here = jax.jit(init)(keys)
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *it, cpu, default: default(*it))
    jax.tree.map(np.testing.assert_array_equal, jax.jit(jax.vmap(make("tiny").init))(keys), here)


def test_a_state_that_was_pickled_with_counts_opens():
    state = pickle.loads((FIXTURES / "jax-state-v5.pickle").read_bytes())
    env = make("bluff", num_players=3)
    plain = env.to_state(pickle.loads(pickle.dumps(state)))
    np.testing.assert_array_equal(plain.observation(plain.current_player), state.observation)
    assert (plain.turn, plain.declarer, plain.current_player) == (1, 1, 2)
    left = sum(int(it).bit_count() for it in state._stock)
    assert left == 52 - sum(len(plain.hand(place)) for place in range(3))
