"""One learner against fixed opponents, which is what PPO's usual forms in JAX expect.

The learner is player 0, in a place drawn by lot. It has two actions, declare and pass, and needs no
mask: to declare without the right to is to pass.
"""

import dataclasses
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from smackdown_env.errors import SmackdownError, cause, shown
from smackdown_env.game.actions import ACTIONS, DECLARE, PASS
from smackdown_env.game.task import Task
from smackdown_env.jax.deal import Deals, tied_to
from smackdown_env.jax.state import PublicState, State, register
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.binding import ready_for
from smackdown_env.policies.policy import PlainPolicy, for_single_deals
from smackdown_env.policies.seating import LEARNER, Pool, for_each_seat

Declaring = Callable[[State, Array], Array]
"""The mover's chance of declaring. The second argument says whether the answer will be used."""

_REPLYING = 1 << 28  # folded into a key, as in `deal.py`


@dataclasses.dataclass(frozen=True)
class SoloState(PublicState):
    _deal: State  # at the learner's choice, or over
    _seated: Array  # which opponent is in each other seat
    _step_count: Array


register(SoloState)


class Solo:
    """With Pgx's interface. A deal that ends before the learner's first choice takes one step, with
    either action, to collect."""

    id, version, num_players, num_actions = Deals.id, Deals.version, 1, 2

    def __init__(self, env: Deals, opponent: Any) -> None:
        self._env, self.observation_shape = env, env.observation_shape
        self.rules, self.max_steps = env.rules, env.max_steps
        seats = list(map(_members, for_each_seat(opponent, env.num_players - 1)))
        distinct = {id(it): (it, on_host) for seat in seats for it, _, on_host in seat}
        self._opponents = [
            _on_the_host(it, Task.of(env.rules)) if on_host else _in_jax(it, env)
            for it, on_host in distinct.values()
        ]
        self._weights = np.zeros((len(seats), len(distinct)), np.float32)
        for weights, seat in zip(self._weights, seats, strict=True):
            for member, weight, _ in seat:
                weights[list(distinct).index(id(member))] += weight

    def init(self, key: Array, game: Array | int | None = None) -> SoloState:
        dealing, seating, replying = jax.random.split(key, 3)
        seated = jax.random.categorical(seating, jnp.log(self._weights)).astype(jnp.int32)
        deal = self._replies(self._env.init(dealing, game), seated, replying)
        state = SoloState(
            current_player=jnp.int32(LEARNER),
            observation=self._env.observe(deal, LEARNER),
            legal_action_mask=deal.legal_action_mask[DECLARE:],
            rewards=jnp.zeros(1, jnp.float32),
            terminated=jnp.bool_(False),
            truncated=deal.truncated,
            game=deal.game,
            _deal=deal,
            _seated=seated,
            _step_count=jnp.int32(0),
        )
        return tied_to(deal.game, state)

    def step(self, state: SoloState, action: Array, key: Array | None = None) -> SoloState:
        """Action 0 declares or calls, and action 1 passes or folds."""
        playing = ~(state.terminated | state.truncated)
        before = state._deal.replace(truncated=~playing)
        deal = self._env.step(before, jnp.where(action == 0, DECLARE, PASS), key)
        deal = self._replies(deal, state._seated, key).replace(truncated=state._deal.truncated)
        paid = jnp.where(before.terminated, before.rewards, deal.rewards)[LEARNER, None]
        return state.replace(
            observation=self._env.observe(deal, LEARNER),
            legal_action_mask=deal.legal_action_mask[DECLARE:],
            rewards=jnp.where(playing, paid, 0),
            terminated=jnp.where(playing, deal.terminated, state.terminated),
            _deal=deal,
            _step_count=state._step_count + playing,
        )

    def observe(self, state: SoloState, player: Array | int = LEARNER) -> Array:
        """The learner is the only player."""
        return self._env.observe(state._deal, LEARNER)

    def _replies(self, deal: State, seated: Array, key: Any) -> State:
        def is_theirs(deal: State) -> Array:
            return ~(deal.terminated | deal.truncated) & (deal.current_player != LEARNER)

        def reply(deal: State) -> State:
            who = seated[deal.current_player - 1]
            chooses = is_theirs(deal) & deal.legal_action_mask[DECLARE]
            chances = [it(deal, chooses & (who == at)) for at, it in enumerate(self._opponents)]
            tossing = jax.random.fold_in(key, _REPLYING + deal._step_count)
            chance = jnp.stack(chances)[who]
            action = jnp.where(jax.random.uniform(tossing) < chance, DECLARE, PASS)
            deal, failed = self._env.step(deal, action, key), chooses & jnp.isnan(chance)
            rewards = jnp.where(failed, jnp.nan, deal.rewards)  # since nothing can be raised here
            return deal.replace(rewards=rewards, terminated=deal.terminated | failed)

        return lax.while_loop(is_theirs, reply, deal)


def _members(opponent: Any) -> list[tuple[Any, float, bool]]:
    """Who may sit in one seat, each with its weight, and whether it runs outside JAX."""
    if is_actor(opponent):
        raise SmackdownError("an actor cannot play in JAX, which keeps no record for it to read")
    is_ours = isinstance(opponent, PlainPolicy) or any(
        getattr(opponent, mark, None) for mark in ("any_game", "series")
    )
    if callable(opponent) and not is_ours:
        return [(opponent, 1, False)]
    pool = opponent if isinstance(opponent, Pool) else Pool([opponent])
    return [(*it, True) for it in zip(pool.policies, pool.weights, strict=True)]


def _in_jax(function: Callable[[Array, Array], Array], env: Deals) -> Declaring:
    """It gives the chances of draw, declare and pass, or only of the last two."""
    seen = jnp.zeros(env.observation_shape, jnp.float32), jnp.array([False, True, True])
    contract = (
        f"an opponent is a JAX function from one observation {env.observation_shape} and its mask "
        "to 3 probabilities, or to 2 for declare and pass"
    )
    try:
        shape = jax.eval_shape(lambda *it: jnp.asarray(function(*it)), *seen).shape
    except Exception as error:
        raise SmackdownError(
            f"{contract}, and this raised {cause(error)}. Give a NumPy policy as sd.Pool([policy])"
        ) from error
    if shape not in ((2,), (ACTIONS,)):
        raise SmackdownError(f"{contract}, and this gave the shape {shape}")

    def declaring(observation: Array, mask: Array) -> Array:
        chances = jnp.asarray(function(observation, mask), jnp.float32)
        valid = (chances >= 0).all() & (jnp.abs(chances.sum() - 1) < 0.02)
        return jnp.where(valid, chances[-2], jnp.nan)

    first = jax.jit(env.init)(jax.random.key(0)).observation, seen[1]
    if not isinstance(chance := declaring(*first), jax.core.Tracer) and jnp.isnan(chance):
        raise SmackdownError(
            f"{contract}, and this gave {shown(np.asarray(function(*first)).tolist())}"
        )
    return lambda deal, _: declaring(deal.observation, deal.legal_action_mask)


def _on_the_host(agent: Any, task: Task) -> Declaring:
    policy = for_single_deals(ready_for(agent, task))

    def ask(observations: Any, wanted: Any) -> Any:
        wanted, chances = np.asarray(wanted), np.zeros(np.shape(wanted), np.float32)
        chances[wanted] = policy.ask(np.asarray(observations)[wanted])
        return chances

    one = jax.ShapeDtypeStruct((), jnp.float32)
    call = partial(jax.pure_callback, ask, one, vmap_method="broadcast_all")
    return lambda deal, wanted: call(deal.observation, wanted)


class GymnaxEnv:
    """With the interface of gymnax 1, so `step` starts the next deal when one ends. The rules are
    the env's own, so `params` is always None."""

    name, num_actions, default_params = Solo.id, Solo.num_actions, None

    def __init__(self, solo: Solo) -> None:
        self.pgx = solo

    @partial(jax.jit, static_argnums=0)
    def reset(self, key: Array, params: None = None) -> tuple[Array, SoloState]:
        state = self.pgx.init(key)
        return state.observation, state

    @partial(jax.jit, static_argnums=0)
    def step(
        self, key: Array, state: SoloState, action: Array, params: None = None
    ) -> tuple[Array, SoloState, Array, Array, Array, dict[str, Array]]:
        """The observation, the state, the reward, `terminated`, `truncated` and an info, in which
        `game` is the game that paid."""
        stepping, dealing = jax.random.split(jax.random.fold_in(key, _REPLYING - 1))
        after = self.pgx.step(state, action, stepping)
        flags = {"terminated": after.terminated, "truncated": after.truncated}
        done = after.terminated | after.truncated
        state = jax.tree.map(partial(jnp.where, done), self.pgx.init(dealing), after)
        info = flags | {"final_observation": after.observation, "game": after.game}
        return state.observation, state, after.rewards[0], after.terminated, after.truncated, info

    def action_space(self, params: None = None) -> Any:
        return _spaces().Discrete(self.num_actions)

    def observation_space(self, params: None = None) -> Any:
        return _spaces().Box(0, 1, self.pgx.observation_shape, np.float32)


def _spaces() -> Any:
    """gymnax's wrappers take only its own spaces. Without it, Gymnasium's have the same fields."""
    if not find_spec("gymnax"):
        return gymnasium.spaces
    from gymnax.environments import spaces

    return spaces
