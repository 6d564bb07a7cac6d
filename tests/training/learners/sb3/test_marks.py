"""Which game a user's own model is taken to be for."""

import gymnasium
import pytest
from gymnasium.wrappers import FlattenObservation
from stable_baselines3 import PPO

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training.sb3 import as_policy
from support import ENV_ID


def model_of(env):
    return PPO("MlpPolicy", env, n_steps=8, batch_size=8, seed=0).learn(8)


def test_a_model_with_no_mark_is_for_the_rules_in_play():
    marked = model_of(gymnasium.make(ENV_ID, rules="tiny"))
    unmarked = model_of(FlattenObservation(gymnasium.make(ENV_ID, rules="tiny")))
    assert exploitability("tiny", as_policy(unmarked)) == exploitability("tiny", as_policy(marked))


def test_a_model_can_be_told_of_its_second_game(cli):
    model = model_of(gymnasium.make(ENV_ID, rules="tiny"))
    model.save("model.zip")
    with pytest.raises(sd.SmackdownError, match="rules=NAME"):
        exploitability("test-1", load("sb3:model.zip"))
    told = exploitability("test-1", load("sb3:model.zip,rules=test-1"))
    assert told == exploitability("test-1", as_policy(model, rules="test-1"))
