"""What other libraries assume of an environment."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables
from support import DRAW, ENV_ID, PASS

AMBUSH = {"dealer": 0, "hands": ["2 3 5 7", "A A 9 9"]}


@pytest.mark.parametrize(
    ("make", "cards"),
    [
        (sd.parallel_env, lambda env: env.reset()[0]["player_0"]["observation"][:13]),
        (lambda: Tables(count=1), lambda env: env.reset().observations[0, :13]),
        (lambda: gymnasium.make_vec(ENV_ID, 1), lambda env: env.reset()[0][0, :13]),
    ],
)
def test_copies_of_a_new_env_deal_different_cards(make, cards):
    blank = pickle.dumps(make())
    assert len({tuple(cards(pickle.loads(blank))) for _ in range(8)}) > 1


def test_action_spaces_are_plain():
    single, vector = gymnasium.make(ENV_ID), gymnasium.make_vec(ENV_ID, 1)
    spaces = sd.env().action_space("player_0"), single.action_space, vector.single_action_space
    assert {type(it) for it in spaces} == {gymnasium.spaces.Discrete}


def test_a_slip_in_the_options_gets_a_warning():
    for env in (sd.env(), gymnasium.make(ENV_ID), Tables(count=1)):
        with pytest.warns(UserWarning, match="'hand'.*did you mean 'hands'"):
            env.reset(seed=0, options={"hand": ["A A A A", None]})
    with warnings.catch_warnings(action="error"):
        sd.env().reset(seed=0, options={"options": 1})


@pytest.mark.parametrize("vector", [False, True])
def test_a_new_opponent_plays_from_the_next_episode(vector):
    options = {"opponent": load("never"), "max_rounds": 3, "on_tie": "end"}
    env = (
        gymnasium.make_vec(ENV_ID, 1, **options) if vector else gymnasium.make(ENV_ID, **options)
    ).unwrapped
    env.reset(seed=0, options=AMBUSH)
    env.opponent = load("eager")
    ends = [bool(np.all(env.step([it] if vector else it)[2])) for it in [DRAW, PASS] * 3]
    assert ends == [False] * 5 + [True]
    assert np.ravel(env.reset(options=AMBUSH)[1]["action_mask"]).tolist() == [0, 0, 1]


@pytest.mark.parametrize("rules", ["classic", "bluff"])
def test_a_padded_env_has_no_empty_mask_and_infos_of_one_form(rules):
    env, twin = sd.env(rules, padded=True), sd.env(rules)
    env.reset(seed=0), twin.reset(seed=0)
    for _ in env.agent_iter():
        assert all(env.observe(agent)["action_mask"].any() for agent in env.possible_agents)
        seen, reward, over, _, info = env.last()
        assert list(map(type, info.values())) == [int, int, int, bool]
        assert reward == twin.last()[1]
        (
            env.step(seen["action_mask"].argmax()),
            twin.step(None if over else seen["action_mask"].argmax()),
        )
    assert info["winner"] >= 0


@pytest.mark.integration
@pytest.mark.filterwarnings("ignore")
def test_torchrl_on_padded_envs():
    from torchrl.envs import PettingZooWrapper, check_env_specs

    options = {"use_mask": True, "categorical_actions": True}
    for seed in range(30):
        check_env_specs(PettingZooWrapper(sd.env(padded=True), seed=seed, **options), seed=seed)
        together = PettingZooWrapper(
            sd.parallel_env(padded=True, strict=True), seed=seed, **options
        )
        assert together.rollout(1000)["next", "done"][-1].all()


@pytest.mark.integration
@pytest.mark.filterwarnings("ignore")
def test_tianshous_multi_agent_trainer_on_a_padded_env():
    import torch
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.trainer import OffPolicyTrainerParams
    from tianshou.utils.net.common import Net

    def learner():
        network = Net(state_shape=27, action_shape=3, hidden_sizes=[8])
        policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space)
        return DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3))

    def make():
        return PettingZooEnv(sd.env(padded=True, on_tie="end"))

    torch.manual_seed(0)
    env = make()
    both = MultiAgentOffPolicyAlgorithm(algorithms=[learner(), learner()], env=env)
    envs = DummyVectorEnv([make] * 4)
    envs.seed(0)
    collector = Collector(both, envs, VectorReplayBuffer(2000, 4))
    sizes = {"max_epochs": 1, "epoch_num_steps": 800, "collection_step_num_env_steps": 200}
    sizes |= {"batch_size": 32, "update_step_num_gradient_steps_per_sample": 0.02}
    both.run_training(
        OffPolicyTrainerParams(training_collector=collector, show_progress=False, **sizes)
    )
    # Even if nobody declares, a game ends after 44 draws and 44 passes: twice in 200 steps.
    assert collector.collect_episode >= 4 * 2


@pytest.mark.integration
def test_supersuits_copies_deal_different_cards():
    import supersuit

    env = supersuit.pettingzoo_env_to_vec_env_v1(sd.parallel_env())
    seen = supersuit.concat_vec_envs_v1(env, 8, base_class="gymnasium").reset()[0]
    assert len(np.unique(seen["observation"][:, :13], axis=0)) > 8


def test_copies_in_mid_game_still_agree_with_no_seed():
    env = sd.env()
    env.reset()
    twin = copy.deepcopy(env)
    env.reset(), twin.reset()
    assert env.state().tolist() == twin.state().tolist()
