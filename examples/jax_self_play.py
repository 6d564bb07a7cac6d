"""A whole run of self-play as one jitted function, vmapped over seeds. It needs JAX and optax.

python examples/jax_self_play.py                 # then: smackdown evaluate jax-agent.safetensors
python examples/jax_self_play.py train --seeds 1 --out any-game.safetensors

The loss is that of `mmd.py`, with each choice credited with its own player's payoff. At a
small two-player game, the loop also logs its exact exploitability.
"""

import argparse
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

import smackdown_env as sd
from smackdown_agents import network_policy, save
from smackdown_env.jax import State, make
from smackdown_env.solver import TabularGame, exploitability

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="tiny")
parser.add_argument("--seeds", type=int, default=2)
parser.add_argument("--updates", type=int, default=3000)
parser.add_argument("--out", type=Path, default=Path("jax-agent.safetensors"))
args = parser.parse_args()
if args.out.exists():
    parser.error(f"{args.out} exists: choose another --out")

env = make(args.game)
DEALS, LEARNING_RATE, ENTROPY, FINAL_ENTROPY, MAGNET, MAGNET_STEP = 512, 0.005, 0.3, 0.02, 3, 0.05
GAIN = 4  # it makes one card count for 1
Layers = list[tuple[Array, Array]]
adam = optax.adam(optax.linear_schedule(LEARNING_RATE, 0.3 * LEARNING_RATE, args.updates), b2=0.99)
tabular = None
with suppress(sd.SmackdownError):  # it is refused for a large game, and for a mixed list
    tabular = TabularGame(args.game)


def new_layers(key: Array) -> Layers:
    shapes = list(pairwise([*env.observation_shape, 64, env.num_actions]))
    keys = jax.random.split(key, len(shapes))
    return [
        (jax.random.normal(it, shape) / shape[0] ** 0.5, jnp.zeros(shape[1]))
        for it, shape in zip(keys, shapes, strict=True)
    ]


def forward(layers: Layers, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The log of each action's chance, and the value. Nobody ever chooses to draw, so the value
    takes that action's output."""
    (first, first_bias), (last, last_bias) = layers
    outputs = jax.nn.relu(GAIN * observations @ first + first_bias) @ last + last_bias
    return jax.nn.log_softmax(jnp.where(masks, outputs, -1e9)), outputs[..., sd.Action.DRAW]


def play_deal(layers: Layers, key: Array) -> tuple[Array, ...]:
    def step(state: State, key: Array) -> tuple[State, Any]:
        acting, drawing = jax.random.split(key)
        seen = state.observation, state.legal_action_mask
        action = jax.random.categorical(acting, forward(layers, *seen)[0])
        is_choice = state.legal_action_mask[sd.Action.DECLARE] & ~state.terminated
        after = env.step(state, action, drawing)
        return after, (*seen, action, is_choice, state.current_player, after.rewards)

    keys = jax.random.split(key, 1 + env.max_steps)
    *moves, players, rewards = jax.lax.scan(step, env.init(keys[0]), keys[1:])[1]
    return *moves, rewards.sum(axis=0)[players]


def loss(layers: Layers, magnet: Layers, deals: tuple[Array, ...], entropy_weight: Array) -> Array:
    observations, masks, actions, is_choice, payoffs = deals
    logs, values = forward(layers, observations, masks)
    chances, advantages = jnp.exp(logs), payoffs - values
    losses = (
        -jax.lax.stop_gradient(advantages) * (logs * jax.nn.one_hot(actions, 3)).sum(axis=-1)
        + entropy_weight * (chances * logs).sum(axis=-1)
        + MAGNET * (chances * (logs - forward(magnet, observations, masks)[0])).sum(axis=-1)
        + 0.25 * advantages**2
    )
    return losses.mean(where=is_choice)


def exact_exploitability(layers: Layers) -> Array:
    if tabular is None:
        return jnp.array(jnp.nan)
    logs = forward(layers, jnp.array(tabular.observations), jnp.array(tabular.masks))[0]
    return jnp.mean(tabular.exploitability(jnp.exp(logs[..., sd.Action.DECLARE])))


def update(carried: Any, given: tuple[Array, Array]) -> tuple[Any, Array]:
    (layers, magnet, average, moments), (key, left) = carried, given
    deals = jax.vmap(play_deal, (None, 0))(layers, jax.random.split(key, DEALS))
    entropy_weight = FINAL_ENTROPY + (ENTROPY - FINAL_ENTROPY) * left**3
    steps, moments = adam.update(jax.grad(loss)(layers, magnet, deals, entropy_weight), moments)
    layers = optax.apply_updates(layers, steps)
    magnet = optax.incremental_update(layers, magnet, MAGNET_STEP)
    average = optax.incremental_update(layers, average, min(1, 10 / args.updates))
    return (layers, magnet, average, moments), exact_exploitability(average)


def train(key: Array) -> tuple[Layers, Array]:
    """The average of the weights, and its exploitability after each update."""
    keys = jax.random.split(key, 1 + args.updates)
    layers = new_layers(keys[0])
    schedule = keys[1:], jnp.linspace(1, 0, args.updates)
    carried, curve = jax.lax.scan(update, (layers, layers, layers, adam.init(layers)), schedule)
    return carried[2], curve


trained, curves = jax.jit(jax.vmap(train))(jax.random.split(jax.random.key(0), args.seeds))
graded_at = "test" if args.game.startswith("train:") or args.game == "train" else args.game
for seed in range(args.seeds):
    (first, first_bias), last = [(weights[seed], bias[seed]) for weights, bias in trained]
    policy = network_policy(args.game, [(GAIN * first, first_bias), last], masked=True)
    if tabular:
        quarters = jnp.linspace(0, args.updates - 1, 5).astype(int)
        print(f"seed {seed}, in the loop:", *(f"{it:.6f}" for it in curves[seed, quarters]))
    print(f"seed {seed}, exploitability at {graded_at}:", exploitability(graded_at, policy).upper)
    if seed == 0:
        save(policy, args.out, args.game)
