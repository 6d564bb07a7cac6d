import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

import smackdown_env as sd
from smackdown_agents import load
from smackdown_training.sb3 import SmackdownVecEnv
from support import DECLARE, ENV_ID


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("rules", ["classic", "bluff"])
def test_the_upstream_checker(rules, skip_forced):
    check_env(gymnasium.make(ENV_ID, rules=rules, series=4, skip_forced=skip_forced))


def test_one_member_plays_a_whole_series_and_is_named_only_at_its_end():
    def never(observations, masks):
        assert observations.shape[1] == 28
        return masks * [1, 0, 1]

    options = {"rules": "bluff", "series": 4, "skip_forced": True}
    options["opponent"] = sd.Pool([never, load("eager")])
    for envs in (
        SmackdownVecEnv(8, **options),
        DummyVecEnv([lambda: gymnasium.make(ENV_ID, **options)] * 8),
    ):
        envs.seed(0), envs.reset()
        paid = []
        for step in range(1, 9):
            _, rewards, done, infos = envs.step(np.full(8, DECLARE))
            assert done.tolist() == ["opponent" in it for it in infos] == [step % 4 == 0] * 8
            paid.append(rewards == 1)
            if done.all():
                assert np.all(paid[-4:], axis=0).tolist() == [it["opponent"] == 0 for it in infos]
