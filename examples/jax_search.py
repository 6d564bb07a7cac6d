"""Tree search with mctx that does not peek. It needs JAX and mctx.

python examples/jax_search.py

mctx steps whatever state it is given, and the true state holds the opponent's cards. So the search
runs in many worlds from `resample`, which all look the same to the searcher, and takes the action
with the best mean value.
"""

from typing import Any

import jax
import jax.numpy as jnp
import mctx
from jax import Array

import smackdown_env as sd
from smackdown_env.jax import State, make

WORLDS, SIMULATIONS = 256, 16
env = make("tiny")


def guesses(states: State) -> dict[str, Array]:
    """An even prior, and a value of 0. A trained network would give better ones."""
    logits = jnp.where(states.legal_action_mask, 0.0, -1e9)
    return {"prior_logits": logits, "value": jnp.zeros(WORLDS)}


def expand(_: None, key: Array, actions: Array, states: State) -> tuple[Any, State]:
    after = jax.vmap(env.step)(states, actions, jax.random.split(key, WORLDS))
    reward = after.rewards[jnp.arange(WORLDS), states.current_player]
    discount = jnp.where(after.terminated, 0.0, -1.0)  # the next value is the other player's
    return mctx.RecurrentFnOutput(reward=reward, discount=discount, **guesses(after)), after


@jax.jit
def action_values(state: State, key: Array) -> Array:
    dealing, searching = jax.random.split(key)
    keys = jax.random.split(dealing, WORLDS)
    worlds = jax.vmap(env.resample, (None, None, 0))(state, state.current_player, keys)
    root = mctx.RootFnOutput(embedding=worlds, **guesses(worlds))
    illegal = ~worlds.legal_action_mask
    search = mctx.gumbel_muzero_policy(None, searching, root, expand, SIMULATIONS, illegal)
    values = search.search_tree.summary().qvalues.mean(axis=0)
    return jnp.where(state.legal_action_mask, values, -jnp.inf)


for mine in ("Q", "K", "A"):
    for theirs in ("Q Q", "A A"):
        facing_a_bet = sd.State.from_hands("tiny", [theirs, mine]).apply(sd.Action.DECLARE)
        _, calling, folding = action_values(env.from_state(facing_a_bet), jax.random.key(0))
        choice = "calls" if calling > folding else "folds"
        print(f"{mine} against a hidden {theirs}: it {choice}, as a call is worth {calling:+.2f}")
