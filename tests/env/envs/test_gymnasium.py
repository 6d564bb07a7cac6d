import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.render.renderer import RENDER_METADATA
from support import DRAW, ENV_ID, PASS, any_rules, deals_of_tables, random_legal, seeded, seeds

EAGER, NEVER, RANDOM = map(load, ["eager", "never", "random"])
AMBUSH = {"dealer": 0, "hands": ["2 3 5 7", "A A 9 9"]}


class Spy:
    """Never declares, and notes each observation that it is shown."""

    def __init__(self):
        self.seen = []

    def __call__(self, observations, masks):
        self.seen += list(observations)
        return NEVER(observations, masks)


def episode(env, choose, **reset):
    observation, info = env.reset(**reset)
    trace, over = [observation.tolist()], False
    while not over:
        observation, reward, over, _, info = env.step(choose(info["action_mask"]))
        trace.append((observation.tolist(), reward))
    return trace


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options", [{}, {"rules": "trap", "num_players": 5, "skip_forced": True}, {"rules": "bluff"}]
)
def test_gymnasium_conformance(options, monkeypatch):
    monkeypatch.setitem(RENDER_METADATA, "render_fps", 1000)
    check_env(seeded(gymnasium.make(ENV_ID, opponent=RANDOM, **options).unwrapped))


def test_a_game_lost_before_the_first_turn_is_paid_on_a_pass():
    env = gymnasium.make(ENV_ID, strict=True)
    _, info = env.reset(seed=0, options=AMBUSH)
    assert info["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [0, 0, 1]
    _, reward, over, _, info = env.step(PASS)
    assert (reward, over) == (-1, True)
    assert (info["declarer"], info["winner"], info["combination"]) == (1, 1, 7)
    with pytest.raises(sd.SmackdownError, match="reset"):
        env.step(PASS)


@pytest.mark.parametrize("skip_forced", [False, True])
def test_the_single_env_is_unbiased(skip_forced):
    env = gymnasium.make(ENV_ID, skip_forced=skip_forced, strict=True)
    env.reset(seed=0)
    returns = [episode(env, np.argmax)[-1][1] for _ in range(8000)]
    assert abs(np.mean(returns)) < 0.04  # dealing again after an early loss would give about 0.15


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("options", [{}, {"num_players": 4, "skip_forced": True}])
def test_the_vector_env_is_unbiased(mode, options):
    envs = gymnasium.make_vec(ENV_ID, 20_000, autoreset_mode=mode, strict=True, **options)
    _, info = envs.reset(seed=0)
    returns, games = np.zeros(20_000), np.zeros(20_000)
    while games.min() < 4:
        _, rewards, over, _, info = envs.step(info["action_mask"].argmax(axis=1))
        returns += rewards * (games < 4)
        games += over
    assert abs(returns.mean() / 4) < 0.02


@given(any_rules(), seeds, st.booleans(), st.sampled_from(list(AutoresetMode)[:2]))
def test_the_vector_env_agrees_with_single_envs_across_episode_ends(rules, seed, skip, mode):
    players, count = rules.num_players, 3
    opponents = [
        [EAGER, NEVER, load("threshold:Q-K")][(seed + at) % 3] for at in range(players - 1)
    ]
    options = {"rules": rules, "on_tie": "end", "opponent": opponents, "skip_forced": skip}
    envs = gymnasium.make_vec(ENV_ID, count, autoreset_mode=mode, strict=True, **options)
    assert envs.metadata["autoreset_mode"] == mode
    envs.np_random = np.random.default_rng(seed).spawn(1)[0]  # as `Tables` seeds its deals
    deals = [iter(each) for each in deals_of_tables(sd.Rules(players), count, seed, 13)]
    singles = [gymnasium.make(ENV_ID, strict=True, **options) for _ in range(count)]
    expected = [
        env.reset(seed=0, options=next(deal)) for env, deal in zip(singles, deals, strict=True)
    ]
    observations, info = envs.reset()
    rng, ended = np.random.default_rng(seed), [False] * count
    for _ in range(12):
        assert observations.tolist() == [seen.tolist() for seen, _ in expected]
        assert info["action_mask"].tolist() == [it["action_mask"].tolist() for _, it in expected]
        actions = [random_legal(mask, rng) if mask.any() else DRAW for mask in info["action_mask"]]
        observations, rewards, over, truncated, info = envs.step(actions)
        assert not truncated.any()
        for slot, env in enumerate(singles):
            if ended[slot]:
                assert (rewards[slot], over[slot]) == (0, False)
                expected[slot], ended[slot] = env.reset(options=next(deals[slot])), False
                continue
            seen, reward, done, _, told = env.step(actions[slot])
            assert (rewards[slot], over[slot]) == (reward, done)
            expected[slot], ended[slot] = (seen, told), done and mode == AutoresetMode.NEXT_STEP
            if done:
                final = info.get("final_info", info)
                assert all(final[k][slot] == told[k] for k in ("declarer", "winner", "combination"))
            if done and mode == AutoresetMode.SAME_STEP:
                assert info["final_obs"][slot].tolist() == seen.tolist()
                expected[slot] = env.reset(options=next(deals[slot]))


def test_one_seed_gives_one_trace_opponents_included():
    options = {"num_players": 3, "opponent": sd.Pool([RANDOM, NEVER], [3, 1])}
    env = gymnasium.make(ENV_ID, **options)
    assert episode(env, np.argmax, seed=3) == episode(env, np.argmax, seed=3)
    envs, traces = gymnasium.make_vec(ENV_ID, 50, **options), []
    for _ in range(2):
        observations, info = envs.reset(seed=3, options={"hands": ["A 2 3 5", None, None]})
        assert (observations[:, [0, 1, 3, 12]] >= 0.25).mean() > 0.95  # unless it was redealt
        for _ in range(20):
            observations, *_, info = envs.step(info["action_mask"].argmax(axis=1))
        traces.append(observations.tolist())
    assert traces[0] == traces[1]
    assert len(set(map(tuple, traces[0]))) > 45


@pytest.mark.parametrize("vector", [False, True])
def test_a_pool_is_drawn_from_once_an_episode_by_weight(vector):
    spies = Spy(), Spy()
    options = {"opponent": sd.Pool(spies, [3, 1]), "max_rounds": 4, "on_tie": "end"}
    env = gymnasium.make_vec(ENV_ID, 1, **options) if vector else gymnasium.make(ENV_ID, **options)
    env.reset(seed=0)
    asked = []
    for _ in range(200):
        env.reset(options=AMBUSH)
        for action in [DRAW, PASS] * 4:
            env.step([action] if vector else action)
        asked.append([len(spy.seen) for spy in spies])
        for spy in spies:
            spy.seen.clear()
    assert asked[1:].count([4, 0]) + asked[1:].count([0, 4]) == 199
    assert asked.count([4, 0]) == pytest.approx(150, abs=22)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("vector", [False, True])
def test_a_copy_carries_on_identically(clone, vector):
    make = gymnasium.make_vec if vector else gymnasium.make
    env = make(ENV_ID, opponent=RANDOM).unwrapped
    env.reset(seed=1)
    traces = []
    for each in (clone(env), env):
        traces.append([])
        for _ in range(30):
            observation, _, over, _, _ = each.step(each.action_masks().argmax(axis=-1))
            traces[-1].append(each.reset()[0] if over and not vector else observation)
    np.testing.assert_equal(*traces)


def test_masked_actions_in_the_vector_env():
    strict = gymnasium.make_vec(ENV_ID, 2, strict=True)
    strict.reset(seed=0, options=AMBUSH)
    with pytest.raises(sd.SmackdownError, match="table 1 may not DRAW"):
        strict.step([PASS, DRAW])
    assert strict.step([PASS, PASS])[1].tolist() == [-1, -1]
    lenient = gymnasium.make_vec(ENV_ID, 2)
    lenient.reset(seed=0, options=AMBUSH)
    with pytest.warns(UserWarning, match="may not"):
        assert lenient.step([PASS, DRAW])[-1]["illegal_action"].tolist() == [False, True]


def test_a_partial_reset_is_refused():
    with pytest.raises(sd.SmackdownError, match="reset_mask"):
        gymnasium.make_vec(ENV_ID, 2).reset(options={"reset_mask": np.array([True, False])})


def test_gymnasiums_vector_wrappers_work():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ENV_ID, 2))
    envs.reset(seed=0, options=AMBUSH)
    assert envs.step([PASS, PASS])[-1]["episode"]["r"].tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("opponent", "message"),
    [("eager", "smackdown_agents.load"), ([EAGER, EAGER], "2 opponents for 2"), (7, "callable")],
)
def test_bad_opponents(opponent, message):
    with pytest.raises(sd.SmackdownError, match=message):
        gymnasium.make(ENV_ID, opponent=opponent)


@pytest.mark.parametrize("weights", [[1], [0, 0], [1, -1], [1, float("nan")]])
def test_bad_pools(weights):
    with pytest.raises(sd.SmackdownError, match="weight"):
        sd.Pool([EAGER, NEVER], weights)
