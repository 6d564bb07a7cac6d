"""What is shown, and what stays hidden."""

import gymnasium
import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables
from smackdown_env.game.cards import count_ranks, parse_cards
from support import DECLARE, DRAW, ENV_ID, PASS

DEAL = {"dealer": 3, "hands": ["2 4 5 9", "Q K 3 3", "6 8 7 7", "A A J 9"], "stock": "10"}
VOID = {"dealer": 1, "hands": ["A A 2 3", "A A Q K"], "stock": "9"}


def counts(*hands):
    return [count_ranks(parse_cards(hand)) for hand in hands]


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("view", ["spectator", "player_3"])
def test_no_answer_leaks_to_a_later_player(mode, view):
    seen = []
    for answers in ([DECLARE, DECLARE], [PASS, DECLARE], [PASS, PASS]):
        env = sd.env("bluff", num_players=4, render_mode=mode, view=view, show_hands=True)
        tables = Tables(env.rules, 1, 0)
        env.reset(seed=0, options=DEAL), tables.reset(options=DEAL)
        for action in (DRAW, DECLARE, *answers):
            env.step(action)
            step = tables.step([action])
        compiled = step.observations, step.masks, step.rewards, step.done
        seen.append([env.last(), env.infos, env.state(), env.render(), compiled])
    np.testing.assert_equal(seen[1:], seen[:-1])


def test_an_answering_players_observation():
    env = sd.env("bluff", num_players=4)
    env.reset(seed=0, options=DEAL)
    for action in (DRAW, DECLARE, PASS):
        env.step(action)
    expected = sd.decision_observations(env.rules, counts("6 8 7 7"), 2, True, declarer=0)
    np.testing.assert_equal(list(env.last()[0].values()), [it[0] for it in expected])
    parts = {name: expected[0][0, at][0] for name, at in sd.observation_layout("bluff").items()}
    assert (parts["answering"], parts["drawn"], parts["round"]) == (1, 0, 0)
    assert parts["stock"] == pytest.approx(35 / 44)


@pytest.mark.parametrize(
    ("answers", "shown", "best"),
    [
        ([PASS] * 3, ["", "", "", ""], 0),
        ([PASS, DECLARE, PASS], ["2 4 5 9 10", "", "6 8 7 7", ""], 2),
    ],
)
def test_only_the_declarer_and_its_callers_show(answers, shown, best):
    rules = {"rules": "bluff", "num_players": 4, "show_hands": True}
    env, tables = sd.env(**rules, render_mode="ansi"), Tables(count=1, seed=0, **rules)
    others = [load("eager" if answer == DECLARE else "never") for answer in answers]
    single = gymnasium.make(ENV_ID, opponent=others, **rules)
    vector = gymnasium.make_vec(ENV_ID, 1, opponent=others, **rules)
    for each in (env, tables, single, vector):
        each.reset(seed=0, options=DEAL)
    for action in (DRAW, DECLARE):
        one, many = single.step(action)[-1], vector.step([action])[-1]
    for action in (DRAW, DECLARE, *answers):
        env.step(action), tables.step([action])
    for info in (env.infos["player_1"], one, {key: value[0] for key, value in many.items()}):
        assert (info["shown"].tolist(), info["combination"]) == ([counts(*shown)], best)
    assert tables.shown.hands.tolist() == [counts(*shown)]
    assert [" ## " not in line for line in env.render().splitlines()[2:6]] == list(map(bool, shown))


def test_a_void_deals_hands_are_shown_once_although_the_episode_goes_on():
    expected = [counts("A A 2 3 9", "A A Q K")]
    env, together = sd.env(show_hands=True), sd.parallel_env(show_hands=True)
    tables = Tables(count=2, seed=0, show_hands=True)
    options = {"opponent": load("never"), "show_hands": True}
    single, vector = gymnasium.make(ENV_ID, **options), gymnasium.make_vec(ENV_ID, 1, **options)
    for each in (env, together, tables, single, vector):
        each.reset(seed=0, options=VOID)

    def step(action):
        env.step(action), tables.step([action] * 2)
        both = together.step(dict.fromkeys(together.agents, action))[-1]
        return [both["player_1"], single.step(action)[-1], vector.step([action])[-1]]

    assert not any("shown" in info for info in step(DRAW))
    both, one, many = step(DECLARE)
    waiting = "player_0" if env.agent_selection == "player_1" else "player_1"
    for shown in (env.last()[-1]["shown"], both["shown"], one["shown"], many["shown"][0]):
        assert shown.tolist() == expected
    assert (tables.shown.tables.tolist(), tables.shown.hands.tolist()) == ([0, 1], expected * 2)
    assert not any("shown" in info for info in step(DRAW))
    assert ("shown" in env.last()[-1], "shown" in env.infos[waiting]) == (False, True)
