import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training.sb3 import ExploitabilityCallback, SmackdownVecEnv, as_policy
from support import ENV_ID

SHORT = sd.Rules.preset("trap", max_rounds=2)


def tables(count=4000):
    return SmackdownVecEnv(count, SHORT, opponent=load("never"), skip_forced=True, seed=0)


def sharpened(model):
    torch.manual_seed(0)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, DQN, QRDQN])
def test_a_model_is_graded_as_it_plays_under_vec_normalize(algorithm):
    raw = tables()
    env = VecNormalize(raw)
    small = {"n_steps": 2} if "PPO" in algorithm.__name__ else {"buffer_size": 9}
    model = sharpened(algorithm("MlpPolicy", env, seed=0, **small))
    seen, masks = env.reset(), raw.action_masks()
    options = {"action_masks": masks} if algorithm is MaskablePPO else {}
    greedy, choosing = "DQN" in algorithm.__name__, masks[:, 1] == 1
    played = np.mean(
        [model.predict(seen, deterministic=greedy, **options)[0] == 1 for _ in range(40)], 0
    )
    graded = as_policy(model)(env.get_original_obs(), masks)[:, 1]
    assert np.abs(graded - played)[choosing].mean() < 0.07
    assert graded[choosing].mean() == pytest.approx(played[choosing].mean(), abs=0.005)


@pytest.mark.filterwarnings("ignore")
def test_a_model_that_takes_no_mask_passes_when_it_would_draw():
    env = tables(64)
    model = PPO("MlpPolicy", env, n_steps=2, seed=0)
    chances = as_policy(model)(env.reset(), env.action_masks())[env.action_masks()[:, 1] == 1]
    assert chances[:, 1] == pytest.approx(1 / 3, abs=0.01)


def test_a_saved_model_whose_statistics_are_missing_is_refused(tmp_path):
    model, callback = (
        MaskablePPO("MlpPolicy", VecNormalize(tables(32)), n_steps=2),
        ExploitabilityCallback(SHORT),
    )
    sharpened(model).learn(64, callback=callback).save(tmp_path / "model.zip")
    for unwrapped in (
        lambda: load(f"sb3:{tmp_path}/model.zip"),
        lambda: as_policy(MaskablePPO.load(tmp_path / "model.zip")),
    ):
        with pytest.raises(sd.SmackdownError, match="statistics are missing"):
            unwrapped()
    again = as_policy(MaskablePPO.load(tmp_path / "model.zip"), model.get_vec_normalize_env())
    assert callback.history[-1][1] == exploitability(SHORT, again)


def test_a_recurrent_model_is_refused_at_once():
    with pytest.raises(sd.SmackdownError, match="recurrent"):
        as_policy(RecurrentPPO("MlpLstmPolicy", tables(2), n_steps=2, batch_size=4))


def test_a_model_that_has_just_trained_can_be_an_opponent():
    model = MaskablePPO("MlpPolicy", tables(32), n_steps=2).learn(64)
    with warnings.catch_warnings(action="error"):
        assert gymnasium.make(ENV_ID, opponent=as_policy(model)).spec.id == "Smackdown-v0"


@pytest.mark.parametrize(("algorithm", "rescaled"), [(DQN, True), (DQN, False), (PPO, False)])
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_no_longer_says_what_it_saw_is_refused_until_we_are_told(
    tmp_path, algorithm, rescaled
):
    small = {"n_steps": 2} if algorithm is PPO else {"buffer_size": 99}
    model = algorithm("MlpPolicy", VecNormalize(tables(8), norm_obs=rescaled), **small).learn(16)
    model.save(tmp_path / "model")
    loaded = algorithm.load(tmp_path / "model", tables(8))
    with pytest.raises(sd.SmackdownError, match="normalizer=False"):
        as_policy(loaded)
    told = as_policy(loaded, model.get_vec_normalize_env() if rescaled else False)
    assert exploitability(SHORT, told) == exploitability(SHORT, as_policy(model))
