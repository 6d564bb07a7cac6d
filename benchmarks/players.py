"""Our environments and the peers', each playing uniformly random legal actions.

Every loop includes the choice of action, observations, masks and resets.
"""

import random
import warnings
from typing import Any

import gymnasium
import numpy as np
from timing import Work

import smackdown_env as sd
from smackdown_env.batch import Tables

WIDTH = 4096
_BATCH_STEPS = 20
_GAMES = 20


def tables(count: int = WIDTH, **options: Any) -> Work:
    games = Tables("classic", count, seed=0, **options)
    games.reset()

    def work() -> tuple[int, int]:
        steps = (games.step(games.random_actions()) for _ in range(_BATCH_STEPS))
        return _BATCH_STEPS * count, sum(int(np.count_nonzero(step.done)) for step in steps)

    return work


def pgx(name: str) -> Work:
    """The choice of action, the step and the reset are one jitted call."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(state: Any, key: Any, games: Any) -> Any:
        key, acting, dealing = jax.random.split(key, 3)
        actions = act_randomly(acting, state.legal_action_mask)
        state = step(state, actions, jax.random.split(dealing, WIDTH))
        return state, key, games + state.terminated.sum()

    jitted, key = jax.jit(advance), jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, WIDTH))

    def work() -> tuple[int, int]:
        nonlocal state, key
        games = 0
        for _ in range(_BATCH_STEPS):
            state, key, games = jitted(state, key, games)
        return _BATCH_STEPS * WIDTH, int(games)  # waits for the result

    return work


def agent_iter(env: Any) -> Work:
    """PettingZoo's usual loop. The steps that retire finished agents are timed but not counted."""
    env.reset(seed=0)

    def work() -> tuple[int, int]:
        steps = 0
        for _ in range(_GAMES):
            env.reset()
            for agent in env.agent_iter():
                observation, _reward, terminated, truncated, _info = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(env.action_space(agent).sample(observation["action_mask"]))
                    steps += 1
        return steps, _GAMES

    return work


def aec() -> Work:
    return agent_iter(sd.env())


def pettingzoo_leduc() -> Work:
    with warnings.catch_warnings(action="ignore"):
        from pettingzoo.classic import leduc_holdem_v4

        return agent_iter(leduc_holdem_v4.env())


def openspiel_leduc() -> Work:
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("leduc_poker")

    def work() -> tuple[int, int]:
        steps = 0
        for _ in range(_GAMES):
            step = env.reset()
            while not step.last():
                seen = step.observations
                step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
                steps += 1
        return steps, _GAMES

    return work


def vector(mode: str) -> Work:
    """Against `eager`. The steps that only reset a slot are timed but not counted."""
    envs = gymnasium.make_vec("smackdown_env:Smackdown-v0", WIDTH, vectorization_mode=mode)
    masks, rng = envs.reset(seed=0)[1]["action_mask"], np.random.default_rng(0)

    def work() -> tuple[int, int]:
        nonlocal masks
        draw, declare, passing = masks.T
        actions = 2 * passing - (declare & (rng.random(WIDTH) < 0.5))
        _, _, terminated, _, info = envs.step(actions)
        masks = info["action_mask"]
        return int(np.count_nonzero(draw | passing)), int(np.count_nonzero(terminated))

    return work
