"""Run as a script: uses the engine and torch here, and then in forked and spawned workers."""

import multiprocessing

import gymnasium
import numpy as np

from smackdown_env.batch import Tables

ENV_ID = "smackdown_env:Smackdown-v0"


def play():
    tables = Tables(count=40_000, seed=0, threads=2)
    tables.reset()
    return sum(tables.step(tables.random_actions()).rewards[:, 0].sum() for _ in range(8))


class UsesTheEngine(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(gymnasium.make(ENV_ID))
        self.result = play()


if __name__ == "__main__":
    import torch
    from stable_baselines3.common.vec_env import SubprocVecEnv

    torch.rand(500, 500) @ torch.rand(500, 500)
    expected = play()
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            results = [[pool.apply_async(play).get(60)]]
        envs = gymnasium.vector.AsyncVectorEnv([UsesTheEngine], context=method)
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
        results.append(envs.get_attr("result"))
        envs.close()
        envs = SubprocVecEnv([UsesTheEngine], start_method=method)
        envs.reset()
        envs.step(np.argmax(envs.env_method("action_masks"), axis=1))
        results.append(envs.get_attr("result"))
        envs.close()
        print(*("agreed" if result[0] == expected else "differed" for result in results))
