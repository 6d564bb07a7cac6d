"""Our environments and the peers', each playing uniformly random legal actions.

Every loop includes the choice of action, observations, masks and resets. Where the two sides have
interfaces of one kind, one loop and one sampler serve both.
"""

import random
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from timing import Work, seconds_for

import smackdown_env as sd
from smackdown_agents import load
from smackdown_env.batch import Tables

WIDTH = 4096
_BATCH_STEPS = 20
_GAMES = 20


def uniformly(masks: Any, rng: np.random.Generator) -> Any:
    """A legal action for each of a batch of our masks, from outside the engine."""
    return 2 * masks[:, 2] - (masks[:, 1] & rng.integers(2, size=len(masks), dtype=np.int8))


def tables(
    count: int = WIDTH,
    skip_forced: bool = True,
    own: bool = True,
    rules: str = "classic",
    **options: Any,
) -> Work:
    """With `own`, the library's sampler chooses, as Pgx's does for Pgx. Otherwise NumPy does."""
    games, rng = Tables(rules, count, 0, skip_forced, **options), np.random.default_rng(0)
    step, share = games.reset(), 0.0
    for _ in range(200):  # the share of steps that are choices is counted outside the timing
        step = games.step(games.random_actions())
        share += step.masks[:, sd.Action.DECLARE].mean() / 200

    def work() -> tuple[float, int, int]:
        nonlocal step
        ended = 0
        for _ in range(_BATCH_STEPS):
            step = games.step(games.random_actions() if own else uniformly(step.masks, rng))
            ended += int(np.count_nonzero(step.done))
        return share * _BATCH_STEPS * count, ended, _BATCH_STEPS * count

    return work


def in_jax(name: str, scanned: bool = True, width: int = WIDTH) -> Work:
    """One of Pgx's games, or one of ours with a wager. In either, every step is a choice.

    Twenty steps are one jitted call, with their observations kept, as in a learner in JAX. If they
    are not `scanned`, each step is a call, with its choice of action and its reset.
    """
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    from smackdown_env.jax import make

    env: Any = pgx.make(name) if name in pgx.available_envs() else make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(carried: Any, _: Any = None) -> Any:
        state, key, games = carried
        key, acting, dealing = jax.random.split(key, 3)
        actions = act_randomly(acting, state.legal_action_mask)
        state = step(state, actions, jax.random.split(dealing, width))
        return (state, key, games + state.terminated.sum()), state.observation if scanned else None

    jitted = jax.jit(
        lambda it: jax.lax.scan(advance, it, length=_BATCH_STEPS) if scanned else advance(it)
    )
    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, width))

    def work() -> tuple[int, int, int]:
        nonlocal state, key
        games = np.int32(0)
        for _ in range(1 if scanned else _BATCH_STEPS):
            (state, key, games), _ = jitted((state, key, games))
        return _BATCH_STEPS * width, int(games), _BATCH_STEPS * width  # `int` waits for the result

    print(f"{name}: the first call, which compiles, took {seconds_for(work):.1f} s")
    return work


def agent_iter(env: Any) -> Work:
    """PettingZoo's usual loop. The steps that retire finished agents are timed but not counted."""
    env.reset(seed=0)

    def work() -> tuple[int, int, int]:
        choices = steps = 0
        for _ in range(_GAMES):
            env.reset()
            for _agent in env.agent_iter():
                observation, _reward, terminated, truncated, _info = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    legal = observation["action_mask"].nonzero()[0].tolist()
                    env.step(random.choice(legal))
                    choices, steps = choices + (len(legal) > 1), steps + 1
        return choices, _GAMES, steps

    return work


def pettingzoo_leduc() -> Work:
    """With none of its wrappers, which is its fastest form."""
    with warnings.catch_warnings(action="ignore"):
        from pettingzoo.classic import leduc_holdem_v4

        return agent_iter(leduc_holdem_v4.raw_env())


def openspiel_environment() -> Work:
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("leduc_poker")

    def work() -> tuple[int, int, int]:
        steps = 0
        for _ in range(_GAMES):
            step = env.reset()
            while not step.last():
                seen = step.observations
                step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
                steps += 1
        return steps, _GAMES, steps

    return work


def by_chance(
    outcomes: list[tuple[int, float]], uniform: Callable[[], float] = random.random
) -> int:
    left = uniform()
    for outcome, chance in outcomes:
        left -= chance
        if left < 0:
            return outcome
    return outcomes[-1][0]


def our_states() -> Work:
    """A step here is any move, chance's too. Each player's move has an observation."""
    start = sd.State("classic")

    def work() -> tuple[int, int, int]:
        choices = moves = 0
        for _ in range(_GAMES):
            state = start
            while (player := state.current_player) is not None:
                if player == -1:
                    state = state.apply(by_chance(state.chance_outcomes()))
                else:
                    state.observation(player)
                    legal = state.legal_actions()
                    state = state.apply(random.choice(legal))
                    choices += len(legal) > 1
                moves += 1
            state.returns  # noqa: B018
        return choices, _GAMES, moves

    return work


def openspiel_states(tensor: str) -> Work:
    """The same loop on Leduc. It moves in place, which is quicker than making a child."""
    import pyspiel

    game, observe = pyspiel.load_game("leduc_poker"), getattr(pyspiel.State, tensor)

    def work() -> tuple[int, int, int]:
        choices = moves = 0
        for _ in range(_GAMES):
            state = game.new_initial_state()
            while (player := state.current_player()) != -4:
                if player == -1:
                    state.apply_action(by_chance(state.chance_outcomes()))
                else:
                    observe(state, player)
                    legal = state.legal_actions()
                    state.apply_action(random.choice(legal))
                    choices += len(legal) > 1
                moves += 1
            state.returns()
        return choices, _GAMES, moves

    return work


def vector(mode: str, opponent: str, rules: str = "classic") -> Work:
    """The learner's steps. Those that only reset a slot are timed but not counted."""
    width = WIDTH if mode != "sync" else 64  # its speed does not grow with its width
    options: dict[str, Any] = {
        "rules": rules,
        "opponent": load(opponent, rules),
        "skip_forced": True,
    }
    envs = gymnasium.make_vec("Smackdown-v0", width, vectorization_mode=mode, **options)
    masks, rng = envs.reset(seed=0)[1]["action_mask"], np.random.default_rng(0)

    def work() -> tuple[Any, Any, Any]:
        nonlocal masks
        _, declare, passing = masks.T
        _, _, terminated, _, info = envs.step(uniformly(masks, rng))
        masks = info["action_mask"]
        return np.count_nonzero(declare), np.count_nonzero(terminated), np.count_nonzero(passing)

    return work
