import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.solver import exploitability
from smackdown_training.learners.rollouts.opponents import TrainingOpponents
from smackdown_training.learners.sb3.learner import SB3Learner
from smackdown_training.sb3 import ExploitabilityCallback, SmackdownVecEnv, as_policy
from smackdown_training.settings.reading import load_settings
from support import DRAW, ENV_ID, PASS, TINY, seeded

SHORT = sd.Rules.preset("trap", max_rounds=2)


def test_sb3_conformance():
    with pytest.warns(UserWarning, match="masked-out"):
        check_env(seeded(gymnasium.make(ENV_ID).unwrapped))


@pytest.mark.filterwarnings("ignore:.*masked-out")
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, A2C, DQN])
def test_plain_algorithms_train_with_no_wrapper_and_load_as_agents(algorithm, tmp_path):
    env = gymnasium.make(ENV_ID, strict=algorithm is MaskablePPO)
    model = algorithm("MlpPolicy", env, seed=0, **({} if algorithm is DQN else {"n_steps": 128}))
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).clone()
    model.learn(256).save(tmp_path / "model.zip")
    assert not torch.equal(before, torch.nn.utils.parameters_to_vector(model.policy.parameters()))
    loaded = load(f"sb3:{tmp_path / 'model.zip'}")
    assert exploitability(SHORT, loaded) == exploitability(SHORT, as_policy(model))


def test_models_that_are_not_ours(tmp_path):
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "pole.zip")
    (tmp_path / "junk.zip").write_text("junk")
    for name, message in [("pole", r"sees shape \(4,\)"), ("junk", "not an SB3 model")]:
        with pytest.raises(sd.SmackdownError, match=message):
            load(f"sb3:{tmp_path / name}.zip")


def test_a_loss_to_the_opponents_move_reaches_the_rollout_buffer():
    env = SmackdownVecEnv(4, opponent=load("eager"), strict=True)
    env.set_options({"dealer": 1, "hands": ["2 3 5 7", "A A 9 9"], "stock": "J"})
    model = MaskablePPO("MlpPolicy", env, n_steps=2, batch_size=8, seed=0).learn(8)
    assert model.rollout_buffer.rewards.tolist() == [[0] * 4, [-1] * 4]
    assert [episode["l"] for episode in model.ep_info_buffer] == [2] * 4


def test_the_vec_env_keeps_the_last_observation_and_takes_sb3s_wrappers():
    env = SmackdownVecEnv(3, "trap", seed=0, strict=True)
    env.set_options({"dealer": 0, "hands": ["2 2 2 2", "A A 9 9"]})
    env.reset()
    with pytest.raises(sd.SmackdownError, match="may not DRAW"):
        env.step(np.full(3, DRAW))
    _, rewards, done, infos = env.step(np.full(3, PASS))
    assert (rewards.tolist(), done.all(), len(infos)) == ([-1] * 3, True, 3)
    assert infos[2]["terminal_observation"][0] == 1
    assert infos[2]["winner"] == 1
    model = MaskablePPO("MlpPolicy", VecNormalize(VecMonitor(env)), n_steps=16, batch_size=48)
    returns, _ = evaluate_policy(model.learn(48), model.env, 9, return_episode_rewards=True)
    assert set(returns) <= {-2, -1, 1, 2}


def test_the_callback_logs_exploitability():
    model = MaskablePPO("MlpPolicy", SmackdownVecEnv(32, SHORT), n_steps=8, seed=0)
    callback = ExploitabilityCallback(SHORT, every=200)
    model.learn(512, callback=callback)
    assert [steps for steps, _ in callback.history] == [224, 448, 512]
    assert callback.history[-1][1] == exploitability(SHORT, as_policy(model))


@pytest.mark.parametrize("algorithm", ["ppo", "a2c", "dqn"])
@pytest.mark.parametrize("rules", ["classic", "bluff"])
@pytest.mark.filterwarnings("ignore:a2c does not use")
def test_the_portable_policy_gives_the_models_probabilities(algorithm, rules):
    learner = SB3Learner(load_settings(None, [*TINY, f"algorithm={algorithm}", f"rules={rules}"]))
    learner.update(0)
    env = SmackdownVecEnv(2000, rules, skip_forced=True, seed=0, opponent=load("never"))
    observations, masks = env.reset(), env.action_masks()
    chances, policy = learner.policy()(observations, masks), learner.model.policy
    if algorithm == "dqn":
        assert (policy.predict(observations)[0] == chances.argmax(axis=1)).all()
        return
    inputs = torch.tensor(observations), *([masks] if algorithm == "ppo" else [])
    with torch.no_grad():
        offered = policy.get_distribution(*inputs)
        actions, _, log_chances = policy(inputs[0])
        _, again, entropy = policy.evaluate_actions(inputs[0], actions)
    np.testing.assert_allclose(chances, offered.distribution.probs, atol=1e-5)
    np.testing.assert_allclose([log_chances, again], [offered.log_prob(actions)] * 2, atol=1e-5)
    np.testing.assert_allclose(entropy, offered.entropy(), atol=1e-5)
    assert (actions == 1).float().mean() == pytest.approx(chances[:, 1].mean(), abs=0.04)


def test_the_pool_holds_the_latest_past_selves_in_their_own_slots():
    mix = ["opponents={self: 1, past: 2, eager: 1}", "pool_size=2", "pool_every=10"]
    opponents, pools = TrainingOpponents(load_settings(None, mix), {"eager": abs}), []
    for present, steps in zip([min, max, sum, len, any], [0, 5, 10, 20, 30], strict=True):
        opponents.freeze_if_due(lambda: present, steps)  # noqa: B023
        pools.append(opponents.pool(present))
    assert pools[1].weights == (0.25, 0.5, 0, 0, 0.25)
    assert pools[3].policies == (len, min, sum, len, abs)
    assert pools[3].weights == (0.25, 0, 0.25, 0.25, 0.25)
    assert pools[4].policies == (any, any, sum, len, abs)


EAGER, RANDOM = load("eager"), load("random")


def test_the_vec_env_is_what_sb3_declares():
    env = SmackdownVecEnv(3, seed=0, render_mode=None, opponent=load("never"))
    env.set_attr("opponent", EAGER)
    env.set_options({"dealer": 0, "hands": ["2 3 5 7", "A A 9 9"]})
    env.reset()
    assert env.reset_infos[2]["action_mask"].tolist() == [0, 0, 1]
    infos = env.step(np.full(3, 2))[-1]
    infos[0] = infos[0] | {"mine": 1}
    for same in (infos.copy(), copy.deepcopy(infos), pickle.loads(pickle.dumps(infos))):
        assert [it.get("mine", it["winner"] - 1) for it in same] == [1, 0, 0]
    blank = pickle.dumps(SmackdownVecEnv(9))
    assert (pickle.loads(blank).reset() != pickle.loads(blank).reset()).any()
