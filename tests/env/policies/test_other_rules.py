import warnings

import gymnasium
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training.matches import play_match
from support import ENV_ID

EAGER, RANDOM = load("eager"), load("random")


def test_the_note_on_other_rules_comes_where_an_agent_is_seated():
    with warnings.catch_warnings(action="error"):
        nash, trained = load("nash"), load("ppo-trap")
        play_match("trap", trained, EAGER, deals=10)
    for seat in (
        lambda: play_match("trap", EAGER, nash, deals=10),
        lambda: exploitability("trap", nash),
        lambda: gymnasium.make(ENV_ID, rules="trap", opponent=nash),
    ):
        with pytest.warns(UserWarning, match="nash was made for classic.*playing trap"):
            seat()


def test_one_observation_gets_one_row():
    seen = sd.decision_observations("trap", [[0] * 9 + [1, 1, 1, 2]], 0)
    for agent in (EAGER, load("ppo-trap"), load("nash", "trap")):
        assert agent(seen[0][0], seen[1][0]).tolist() == agent(*seen)[0].tolist()
