import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo import test as conformance

import smackdown_env as sd
from smackdown_env.render.renderer import RENDER_METADATA
from support import DECLARE, DRAW, PASS, any_rules, eagerly, play_out, random_legal, seeded, seeds

DEAL = {"dealer": 2, "hands": ["Q K 5 5", "A A 2 3", "3 3 7 7"], "stock": "9 J 9"}


def randomly(seed):
    rng = np.random.default_rng(seed)
    return lambda mask: random_legal(mask, rng)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize(("rules", "players"), [("classic", 2), ("bluff", 3), ("classic", 12)])
def test_pettingzoo_conformance(rules, players, skip_forced, monkeypatch):
    monkeypatch.setitem(RENDER_METADATA, "render_fps", 1000)
    options = {"rules": rules, "num_players": players, "skip_forced": skip_forced}
    conformance.api_test(seeded(sd.env(**options)))
    conformance.seed_test(lambda: sd.env(**options))
    conformance.state_test(
        seeded(sd.env(**options)), seeded(sd.parallel_env(**options)), num_cycles=100
    )
    conformance.render_test(lambda render_mode: seeded(sd.env(render_mode=render_mode, **options)))
    conformance.parallel_api_test(seeded(sd.parallel_env(**options)))
    conformance.parallel_seed_test(lambda: sd.parallel_env(**options))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_registry():
    assert pettingzoo.make("aec", "smackdown/smackdown-v0", num_players=3).max_num_agents == 3
    assert pettingzoo.make("parallel", "smackdown/smackdown-v0", rules="trap").rules.penalty == 1


def test_a_declarer_walks_into_a_trap():
    env = sd.env("trap", num_players=3)
    env.reset(seed=0, options=DEAL)
    trace = [(agent, mask, reward) for agent, _, mask, reward, _, _ in play_out(env, eagerly)]
    assert trace[:2] == [("player_0", [1, 0, 0], 0), ("player_0", [0, 1, 1], 0)]
    assert trace[2:] == [(f"player_{p}", [0, 0, 0], r) for p, r in enumerate([-2, 3, -1])]
    env.reset(options=DEAL)
    assert play_out(env, eagerly)[-1][-1] == {
        "declarer": "player_0",
        "winner": "player_1",
        "combination": sd.Combination.DOUBLE_ACE,
    }


@pytest.mark.parametrize("players", range(2, 13))
def test_all_show_when_the_stock_runs_out(players):
    env = sd.env(num_players=players, on_tie="end", penalty=3)
    env.reset(seed=players)
    trace = play_out(env, lambda mask: PASS if mask[PASS] else DRAW)
    assert len(trace) == 2 * (52 - 4 * players) + players
    assert trace[-1][-1]["declarer"] is None
    rewards = sorted(step[3] for step in trace[-players:])
    assert rewards in ([0] * players, [-1] * (players - 1) + [players - 1])
    assert env.state().reshape(players, -1)[:, :13].sum(axis=0).tolist() == [1] * 13


@pytest.mark.parametrize("on_tie", ["redeal", "end"])
def test_a_void_deal(on_tie):
    env = sd.env(on_tie=on_tie, penalty=1)
    env.reset(seed=0, options={"dealer": 1, "hands": ["A A 2 3", "A A Q K"]})
    env.step(DRAW)
    env.step(DECLARE)
    seen, reward, over, _, info = env.last()
    assert (reward, over) == (0, on_tie == "end")
    if over:
        assert (info["declarer"], info["winner"]) == ("player_0", None)
    else:
        assert seen["observation"][:13].sum() == 1
        assert seen["action_mask"].tolist() == [1, 0, 0]


@given(any_rules(), seeds, st.booleans())
def test_each_agent_sees_the_end_once_with_its_payoff(rules, seed, skip_forced):
    env = sd.env(rules, skip_forced=skip_forced, strict=True)
    env.reset(seed=seed)
    trace = play_out(env, randomly(seed))
    ends = [step for step in trace if step[4]]
    assert sorted(step[0] for step in ends) == sorted(env.possible_agents)
    assert not any(step[3] for step in trace if not step[4])
    assert sum(step[3] for step in ends) == 0
    assert all((reward > 0) == (info["winner"] == agent) for agent, _, _, reward, _, info in ends)
    assert not trace[0][4]
    if skip_forced:
        assert all(step[2] == [0, 1, 1] for step in trace[1:] if not step[4])


def test_a_game_with_no_choice_in_it_still_takes_a_step():
    env = sd.env(num_players=12, skip_forced=True)
    hands = ["2 2 2 2", "3 3 3 3", "5 5 5 5", "6 6 6 6", "A A A A"] + [None] * 7
    env.reset(seed=0, options={"dealer": 11, "hands": hands, "stock": "K K K K"})
    assert env.last()[0]["action_mask"].tolist() == [0, 0, 1]
    env.step(PASS)
    assert env.rewards["player_4"] == 11


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_hidden_cards_stay_hidden(mode):
    views = []
    for hand, stock in [("A A Q K", "2 7 3"), ("3 5 9 J", "9 7 K")]:
        env = sd.env(render_mode=mode, view="player_1")
        env.reset(seed=0, options={"dealer": 1, "hands": [hand, "6 8 4 4"], "stock": stock})
        views.append([])
        for action in (DRAW, PASS, DRAW, PASS, DRAW):
            env.step(action)
            views[-1] += [env.observe("player_1"), env.infos["player_1"], env.render()]
    np.testing.assert_equal(*views)


@given(any_rules(), seeds)
def test_one_seed_gives_one_trace_on_a_fresh_or_used_env(rules, seed):
    env, traces = sd.env(rules), []
    for _ in range(2):
        env.reset(seed=seed, options={"dealer": 1, "stock": "A"})
        traces.append(play_out(env, randomly(seed)))
        env.reset()
        traces[-1] += play_out(env, randomly(seed))
    assert traces[0] == traces[1]
    assert traces[0][0][0] == f"player_{2 % rules.num_players}"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_identically_and_independently(clone):
    env = sd.env(num_players=3, render_mode="rgb_array")
    env.reset(seed=5)
    env.step(DRAW)
    env.render()
    traces = []
    for each in (clone(env), env):
        traces.append(play_out(each, randomly(1)))
        each.reset()
        traces[-1] += play_out(each, randomly(2))
    assert traces[0] == traces[1]


def test_a_masked_action_becomes_the_passive_one_and_warns_once():
    env = sd.env(num_players=3)
    env.reset(seed=0, options=DEAL)
    with pytest.warns(UserWarning, match="may not DECLARE now") as caught:
        env.step(DECLARE)
        env.step(DRAW)
    assert len(caught) == 1
    assert env.infos["player_0"] == {"illegal_action": True}
    assert env.agent_selection == "player_1"


def test_strict_raises_and_changes_nothing():
    env = sd.env(strict=True)
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(sd.SmackdownError, match="only DRAW"):
        env.step(PASS)
    assert env.state().tolist() == before.tolist()


@pytest.mark.parametrize("action", [3, -1, None, 1.0, "draw", True, [0], np.zeros(2, int)])
def test_what_is_no_action_always_raises(action):
    env = sd.env()
    env.reset(seed=0)
    with pytest.raises(sd.SmackdownError, match="not an action"):
        env.step(action)


def test_steps_outside_a_game():
    env = sd.env()
    with pytest.raises(sd.SmackdownError, match="reset"):
        env.step(DRAW)
    env.reset(seed=0)
    play_out(env, eagerly)
    with pytest.raises(sd.SmackdownError, match="reset"):
        env.step(None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hands": ["A A A A", "A 2 3 4"]}, "5 cards of rank A"),
        ({"hands": ["A A A A", None], "stock": "A"}, "5 cards of rank A"),
        ({"hands": ["2 3 4", None]}, "has 3 cards"),
        ({"hands": ["2 3 4 5"]}, "list of 2"),
        ({"dealer": 2}, "from 0 to 1"),
        ({"stock": "2 " * 45}, "leave 44"),
    ],
)
def test_impossible_deals(options, message):
    with pytest.raises(sd.SmackdownError, match=message):
        sd.env().reset(options=options)


def test_the_parallel_env_pays_everyone_and_ignores_who_is_waiting():
    env = sd.parallel_env("trap", num_players=3, strict=True)
    seen, _ = env.reset(seed=0, options=DEAL)
    assert [each["action_mask"].sum() for each in seen.values()] == [1, 0, 0]
    env.step({"player_0": DRAW, "player_1": DECLARE, "player_2": PASS})
    _, rewards, over, _, infos = env.step({"player_0": DECLARE})
    assert list(rewards.values()) == [-2, 3, -1]
    assert all(over.values())
    assert (env.agents, infos["player_2"]["winner"]) == ([], "player_1")
