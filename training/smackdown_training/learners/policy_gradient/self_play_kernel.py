"""The loop of one thread of `ThreadedSelfPlay`.

An update takes about a millisecond, which on some machines is less than it takes to wake a thread.
So the threads stay inside this kernel, and take numbered shards of the deals until none is left.
Whichever finishes an update's last shard makes the step. The shards' gradients are added in order,
so the result is the same with any number of threads.
"""

import sys
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from smackdown_agents.one_hot_features import VALUE, ForwardCache, Weights
from smackdown_agents.one_hot_kernel import forward
from smackdown_env.compiled.jit import Array, compiled, i64, inlined, shared
from smackdown_env.compiled.vectors import REALS
from smackdown_training.learners.models.adam import adam
from smackdown_training.learners.models.perceptron_kernel import backward
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients, loss_backward
from smackdown_training.learners.rollouts.collector_kernel import (
    EngineArrays,
    RolloutBuffer,
    lambda_returns,
    pay,
    reseed,
    rollout_step,
)

_reseed, _rollout_step, _pay = shared(reseed), shared(rollout_step), shared(pay)
_forward, _backward = shared(forward), shared(backward)
_lambda_returns, _loss_backward, _adam = shared(lambda_returns), shared(loss_backward), shared(adam)

COUNTERS = 80
_TAKEN, _FINISHED, _STEPPED, _CHOICES, ALL_CHOICES = range(0, COUNTERS, 16)  # a cache line apart


class Schedule(NamedTuple):
    learning_rate: float
    steps: int
    """Of the optimiser, before this call."""
    magnet_every: int
    magnet_step: float


class Workspace(NamedTuple):
    """One thread's memory. From `payoffs` to `cache`, there is a row for each choice."""

    engine: EngineArrays
    buffer: RolloutBuffer
    by_deal: Array
    payoffs: Array
    returns: Array
    magnet_outputs: Array
    grad_outputs: Array
    cache: ForwardCache
    tile: ForwardCache
    transposed: Array


@compiled
def work(
    network: Weights,
    magnet: Weights,
    arrays: Array,
    seeds: Array,
    coefs: Coefficients,
    schedule: Schedule,
    gradients: Array,
    counters: Array,
    own: Workspace,
) -> None:
    updates, shards = seeds.shape
    while True:
        update, shard = divmod(_fetch_add(counters, _TAKEN, 1), shards)
        if update >= updates:
            return
        while _fetch_add(counters, _STEPPED, 0) < update:
            _yield_thread()
        count = _rollout(network, seeds[update, shard], own)
        _policy_gradient(network, magnet, coefs, count, own, gradients[shard])
        _fetch_add(counters, _CHOICES, count)
        if _fetch_add(counters, _FINISHED, 1) % shards == shards - 1:
            step = schedule.steps + update + 1
            _add_to_first(gradients)
            _adam(arrays, gradients[0], counters[_CHOICES], schedule.learning_rate, step)
            counters[ALL_CHOICES] += counters[_CHOICES]
            counters[_CHOICES] = 0
            if step % schedule.magnet_every == 0:
                _polyak(magnet.flat, network.flat, schedule.magnet_step)
            _fetch_add(counters, _STEPPED, 1)


@inlined
def _polyak(weights: Array, source: Array, tau: float) -> None:
    for i in range(len(weights)):
        weights[i] = (1 - tau) * weights[i] + tau * source[i]


@inlined
def _add_to_first(gradients: Array) -> None:
    total = gradients[0]
    for shard in range(1, len(gradients)):
        part = gradients[shard]
        for i in range(len(total)):
            total[i] += part[i]


@shared
def _rollout(network: Weights, seed: int, own: Workspace) -> Any:
    """`Collector.play`, with the network in every seat. It caches every forward pass."""
    buffer, (rows, activations) = own.buffer, own.cache
    _reseed(own.engine, seed)
    start = stop = i64(0)
    while True:
        start, stop = stop, _rollout_step(own.engine, buffer, start, stop)
        if start == stop:
            return stop
        seen, chances = buffer.observations[start:stop], buffer.chances[start:stop]
        _forward(network, seen, rows[start:], activations[start:], own.magnet_outputs[:0], chances)


@shared
def _policy_gradient(
    network: Weights, magnet: Weights, coefs: Coefficients, count: int, own: Workspace, grad: Array
) -> None:
    """`policy_gradient`, from the forward passes that the rollout cached."""
    buffer, (rows, activations), tile = own.buffer, own.cache, own.tile
    payoffs, returns = own.payoffs[:count], own.returns[:count]
    magnet_outputs, grad_outputs = own.magnet_outputs[:count], own.grad_outputs[:count]
    outputs = activations[:count, activations.shape[1] - REALS :]
    values = outputs[:, VALUE]
    _pay(own.engine, buffer, own.by_deal, payoffs)
    _lambda_returns(buffer.following, payoffs, values, coefs.gae_lambda, returns)
    if coefs.magnet:
        seen = buffer.observations[:count]
        _forward(magnet, seen, tile.rows, tile.activations, magnet_outputs, returns[:0])
    _loss_backward(outputs, magnet_outputs, buffer.declared, returns, values, coefs, grad_outputs)
    _backward(network, rows, activations, grad_outputs, tile.activations, own.transposed, grad)


def _atomic_add(_: Any, counters: Any, at: Any, amount: Any) -> Any:
    """Add to a counter that other threads use too, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counters)(context, builder, args[0]).data
        return builder.atomic_rmw("add", builder.gep(data, [args[1]]), args[2], "acq_rel")

    return types.int64(counters, types.intp, types.int64), generate


def _yield(_: Any) -> Any:
    """Let another thread have this core, if one is waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

    return types.void(), generate


_fetch_add: Any = intrinsic(_atomic_add)
_yield_thread: Any = intrinsic(_yield)
