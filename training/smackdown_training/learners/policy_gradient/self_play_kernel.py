"""The loop of one thread of `ThreadedSelfPlay`.

An update takes about a millisecond, which on some machines is less than it takes to wake a thread.
So the threads stay inside this kernel, and take numbered shares of the deals until none is left.
Whichever finishes an update's last share makes the step. The shares' gradients are added in order,
so the result is the same with any number of threads.
"""

import sys
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from smackdown_agents.one_hot_features import VALUE, Trace, Weights
from smackdown_agents.one_hot_kernel import forward
from smackdown_env.compiled.jit import Array, compiled, i64, inlined, shared
from smackdown_env.compiled.vectors import REALS
from smackdown_training.learners.models.adam import adam
from smackdown_training.learners.models.perceptron_kernel import backward
from smackdown_training.learners.policy_gradient.loss_kernel import Terms, fill_slopes
from smackdown_training.learners.rollouts.collector_kernel import (
    EngineArrays,
    Log,
    lambda_returns,
    next_wave,
    pay,
    reseed,
)

_reseed, _next_wave, _pay = shared(reseed), shared(next_wave), shared(pay)
_forward, _backward = shared(forward), shared(backward)
_lambda_returns, _fill_slopes, _adam = shared(lambda_returns), shared(fill_slopes), shared(adam)

COUNTERS = 80
_TAKEN, _FINISHED, _STEPPED, _CHOICES, ALL_CHOICES = range(0, COUNTERS, 16)  # a cache line apart


class Schedule(NamedTuple):
    learning_rate: float
    steps: int
    """Of the optimiser, before this call."""
    magnet_every: int
    magnet_step: float


class Workspace(NamedTuple):
    """One thread's memory. From `payoffs` to `trace`, there is a row for each choice."""

    engine: EngineArrays
    log: Log
    by_deal: Array
    payoffs: Array
    returns: Array
    magnets: Array
    slopes: Array
    trace: Trace
    tile: Trace
    transposed: Array


@compiled
def work(
    network: Weights,
    magnet: Weights,
    arrays: Array,
    seeds: Array,
    terms: Terms,
    schedule: Schedule,
    gradients: Array,
    counters: Array,
    own: Workspace,
) -> None:
    updates, shares = seeds.shape
    while True:
        update, share = divmod(_add(counters, _TAKEN, 1), shares)
        if update >= updates:
            return
        while _add(counters, _STEPPED, 0) < update:
            _give_way()
        count = _play(network, seeds[update, share], own)
        _find_gradient(network, magnet, terms, count, own, gradients[share])
        _add(counters, _CHOICES, count)
        if _add(counters, _FINISHED, 1) % shares == shares - 1:
            step = schedule.steps + update + 1
            _add_to_first(gradients)
            _adam(arrays, gradients[0], counters[_CHOICES], schedule.learning_rate, step)
            counters[ALL_CHOICES] += counters[_CHOICES]
            counters[_CHOICES] = 0
            if step % schedule.magnet_every == 0:
                _move(magnet.flat, network.flat, schedule.magnet_step)
            _add(counters, _STEPPED, 1)


@inlined
def _move(weights: Array, target: Array, share: float) -> None:
    for i in range(len(weights)):
        weights[i] = (1 - share) * weights[i] + share * target[i]


@inlined
def _add_to_first(gradients: Array) -> None:
    total = gradients[0]
    for share in range(1, len(gradients)):
        part = gradients[share]
        for i in range(len(total)):
            total[i] += part[i]


@shared
def _play(network: Weights, seed: int, own: Workspace) -> Any:
    """`Collector.play`, with the network in every seat. It keeps the trace of every choice."""
    log, (rows, activations) = own.log, own.trace
    _reseed(own.engine, seed)
    start = stop = i64(0)
    while True:
        start, stop = stop, _next_wave(own.engine, log, start, stop)
        if start == stop:
            return stop
        seen, chances = log.observations[start:stop], log.chances[start:stop]
        _forward(network, seen, rows[start:], activations[start:], own.magnets[:0], chances)


@shared
def _find_gradient(
    network: Weights, magnet: Weights, terms: Terms, count: int, own: Workspace, gradient: Array
) -> None:
    """`policy_gradient`, from the trace that play left."""
    log, (rows, activations), tile = own.log, own.trace, own.tile
    payoffs, returns = own.payoffs[:count], own.returns[:count]
    magnets, slopes = own.magnets[:count], own.slopes[:count]
    outputs = activations[:count, activations.shape[1] - REALS :]
    _pay(own.engine, log, own.by_deal, payoffs)
    _lambda_returns(log.following, payoffs, outputs[:, VALUE], terms.gae_lambda, returns)
    if terms.magnet:
        _forward(
            magnet, log.observations[:count], tile.rows, tile.activations, magnets, returns[:0]
        )
    _fill_slopes(outputs, magnets, log.declared, returns, terms, slopes)
    _backward(network, rows, activations, slopes, tile.activations, own.transposed, gradient)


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


_add: Any = intrinsic(_atomic_add)
_give_way: Any = intrinsic(_yield)
