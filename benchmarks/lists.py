"""What the 50,000 games of `large` cost beside the 1,000 of `train`, in processor time.

The targets: each env opens `large` in under 3 s and 400 MB, and keeps 80% of its speed on `train`.
Name any of the envs to run only those.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np
import players
from threadpoolctl import threadpool_limits
from timing import Work, race

import smackdown_env as sd
from smackdown_agents import load


def gymnasium_env(rules: str) -> Work:
    env = gymnasium.make("Smackdown-v0", rules=rules, opponent=load("mmd-train"), skip_forced=True)
    env.reset(seed=0)
    rng = np.random.default_rng(0)

    def work() -> tuple[int, int, int]:
        steps, over, info = 0, False, env.reset()[1]
        while not over:
            _, _, over, _, info = env.step(players.uniformly(info["action_mask"][None], rng)[0])
            steps += 1
        return steps, 1, steps

    return work


def collector(rules: str) -> Work:
    from smackdown_training import Collector

    deals, agent, rng = Collector(rules, players.WIDTH), load("random"), np.random.default_rng(0)

    def work() -> tuple[int, int, int]:
        choices = len(deals.play(agent, rng))
        return choices, players.WIDTH, choices

    return work


ENVS: dict[str, Callable[[str], Work]] = {
    "tables": lambda rules: players.tables(rules=rules),
    "vector": lambda rules: players.vector("vector_entry_point", "mmd-train", rules),
    "collector": collector,
    "pettingzoo": lambda rules: players.agent_iter(sd.env(rules)),
    "gymnasium": gymnasium_env,
    "jax": players.in_jax,
}


def opening(name: str, rules: str) -> tuple[float, float]:
    """The seconds to make the env and first play in it, and the whole process's most megabytes."""
    start = time.process_time()
    ENVS[name](rules)()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    names = sys.argv[1:] or list(ENVS)
    print(f"games.npz: {(Path(sd.__file__).parent / 'game/games.npz').stat().st_size:,} bytes")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh_process:
        for name in names:
            fresh_process.apply(opening, (name, "test"))  # Numba compiles once, and keeps it
            for rules in ("train", "large"):
                seconds, megabytes = fresh_process.apply(opening, (name, rules))
                print(f"{name} opens {rules} in {seconds:.2f} s and {megabytes:.0f} MB", flush=True)
    threadpool_limits(1)  # a thread that spins as it waits would count as work
    for name in names:
        works = {rules: ENVS[name](rules) for rules in ("train", "large")}
        for _ in range(0 if name != "gymnasium" else 5000):  # so that it has met all of `train`
            works["train"]()
        train, large = (it.steps for it in race(works, clock=time.process_time).values())
        print(f"{name}: {train:,.0f} steps/s on train, and {large / train:.0%} of that on large")
