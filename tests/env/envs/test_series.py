import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.game.series import Series
from support import DECLARE, ENV_ID, PASS, any_rules, random_legal, seeded, seeds

LAYOUT = sd.observation_layout("bluff", series=5)
MEMORY = slice(LAYOUT["last_ending"].start, None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("rules", ["classic", "bluff"])
def test_the_upstream_checkers(rules, skip_forced):
    options = {"rules": rules, "series": 4, "skip_forced": skip_forced}
    api_test(seeded(sd.env(**options)), 200)
    parallel_api_test(seeded(sd.parallel_env(**options)), 100)
    check_env(seeded(gymnasium.make(ENV_ID, **options).unwrapped), skip_render_check=True)


@given(any_rules(players=st.just(2)), seeds, st.booleans())
def test_places_alternate_and_each_deal_pays_when_it_ends(rules, seed, skip_forced):
    env, rng = sd.env(rules, series=6, skip_forced=skip_forced), np.random.default_rng(seed)
    env.reset(seed=seed)
    first_place, totals = 1 - env.dealer, dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        totals[agent] += reward
        assert env.observation_space(agent).contains(seen)
        before = len(env.records())
        env.step(None if over else random_legal(seen["action_mask"], rng))
        if len(records := env.records()) > before:
            (ended,) = records[before:]
            assert env.rewards["player_0"] == ended.state.returns[(first_place + before) % 2]
    paid = [it.state.returns[(first_place + at) % 2] for at, it in enumerate(env.records())]
    assert len(paid) == 6
    assert totals == pytest.approx({"player_0": sum(paid), "player_1": -sum(paid)})


def after_one_deal(theirs, actions, dealer):
    env = sd.env("bluff", series=5, skip_forced=True)
    env.reset(seed=0, options={"dealer": dealer, "hands": ["2 3 5 9", theirs], "stock": "7"})
    for action in actions:
        env.step(action)
    return env.observe("player_0")["observation"][MEMORY].tolist(), env.current_view(0).past


@pytest.mark.parametrize("dealer", [0, 1], ids=["uncalled", "folded"])
def test_a_hand_that_was_not_shown_leaves_no_trace(dealer):
    hands = "A A Q K", "J 6 10 10"
    assert len({pickle.dumps(after_one_deal(it, [DECLARE, PASS], dealer)) for it in hands}) == 1
    assert len({str(after_one_deal(it, [DECLARE, DECLARE], dealer)[0]) for it in hands}) == 2


def test_the_memory_of_one_deal():
    memory, (seen,) = after_one_deal("A A Q K", [PASS, PASS, DECLARE, DECLARE], dealer=1)
    ending = np.eye(14)[9].tolist()  # I declared, and it called with one of the top two
    assert memory == pytest.approx([*ending, *ending, 1, 1 / 11, 4 / 5])
    assert "you declared in round 2; your opponent called" in seen.text()


@pytest.mark.parametrize("rules", ["trap", "bluff"])
def test_both_engines_remember_alike(rules):
    """Each deal of a vector env's slot is played again on the plain engine's memory."""
    envs = gymnasium.make_vec(ENV_ID, 1, rules=rules, series=9, opponent=load("random"))
    tables, rng = envs.unwrapped._tables, np.random.default_rng(0)
    (seen, info), record = envs.reset(seed=0), tables.memory.record
    kept, places = Series(sd.Rules(), rng, 9), []

    def also_plainly(rows, endings):
        if len(rows):
            places.append(place := int(tables.engine.first_movers[0]))
            kept.deal, kept._first = envs.unwrapped.current_state(0)._deal, place
            kept._remember()
        record(rows, endings)

    tables.memory.record = also_plainly
    for _ in range(5):
        over = [False]
        while not over[0]:
            seen, _, over, _, info = envs.step([random_legal(info["action_mask"][0], rng)])
            assert seen[0, -31:].tolist() == kept.memory_of(0).tolist()
        assert len(places) == 9 and np.abs(np.diff(places)).min() == 1
        kept, places = Series(sd.Rules(), rng, 9), []
        seen, *_, info = envs.step([PASS])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"series": 1001}, "1 to 1,000"), ({"series": 5, "num_players": 3}, "one opponent")],
)
def test_limits(options, message):
    for make in (
        sd.env,
        sd.parallel_env,
        partial(gymnasium.make, ENV_ID),
        partial(gymnasium.make_vec, ENV_ID, 2),
    ):
        with pytest.raises(sd.SmackdownError, match=message):
            make(**options)
