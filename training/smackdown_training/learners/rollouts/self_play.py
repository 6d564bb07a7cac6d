"""`mmd`'s self-play on the compiled perceptron: many updates in one call, on every core.

An update takes about a millisecond, which on some machines is less than it takes to wake a thread.
So the threads stay inside one kernel, and take numbered shares of the deals until none is left.
Whichever finishes an update's last share makes the step. The shares' gradients are added in order,
so the result is the same with any number of threads.
"""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from smackdown_agents.one_hot import OUTPUTS, VALUE
from smackdown_agents.one_hot_kernel import TILE, forward
from smackdown_env.compiled import REALS, Array, aligned_zeros, compiled, in_threads, shared
from smackdown_env.game import Rules
from smackdown_training.learners.models.gradient import fill_slopes
from smackdown_training.learners.models.perceptron import Perceptron, adam, backward
from smackdown_training.learners.rollouts import collector_kernel
from smackdown_training.learners.rollouts.collector import Collector

_SHARE = 512  # deals, whose activations stay in the processor's cache
_MOST_SHARES = 64
_TAKEN, _FINISHED, _STEPPED, _CHOICES, _ALL_CHOICES = range(0, 80, 16)  # a cache line apart


class Crew:
    def __init__(
        self, rules: Rules, model: Perceptron, magnet: Perceptron, deals: int, threads: int
    ) -> None:
        self._model, self._magnet = model, magnet
        self.shares = min(max(1, deals // _SHARE), _MOST_SHARES)
        self._gradients = aligned_zeros((self.shares, len(model.network.weights)), np.float32)
        self._rooms = [
            self._room(Collector(rules, -(-deals // self.shares)))
            for _ in range(min(threads, self.shares))
        ]
        self.run(np.zeros((0, 1), np.int64), (0.0,) * 4, 0.0, 1)  # so that it is compiled by now

    def _room(self, collector: Collector) -> tuple[Any, ...]:
        log, network = collector.new_log(), self._model.network
        most, by_deal = len(log[0]), np.empty(collector.engine[2].shape, np.float32)
        numbers = np.empty((2, most), np.float32), np.empty((2, most, OUTPUTS), np.float32)
        rooms = network.room(most + 2 * TILE), network.room(TILE), self._model.room_to_turn()
        return collector.engine, log, by_deal, *numbers, *rooms

    def run(
        self, seeds: Array, terms: tuple[float, ...], learning_rate: float, magnet_every: int
    ) -> int:
        """One update for each row of `seeds`, which has a column for each share."""
        model, counters = self._model, np.zeros(80, dtype=np.int64)
        networks = model.network.compiled, self._magnet.network.compiled
        job = seeds, terms, (learning_rate, model.steps, magnet_every), self._gradients, counters
        in_threads(
            lambda at: _work(*networks, model.arrays, *job, self._rooms[at]), len(self._rooms)
        )
        model.steps += len(seeds)
        return int(counters[_ALL_CHOICES])


@compiled
def _work(
    network: Any,
    magnet: Any,
    arrays: Array,
    seeds: Array,
    terms: Any,
    schedule: Any,
    gradients: Array,
    counters: Array,
    room: Any,
) -> None:
    (updates, shares), (learning_rate, steps, magnet_every) = seeds.shape, schedule
    while True:
        update, share = divmod(_add(counters, _TAKEN, 1), shares)
        if update >= updates:
            return
        while _add(counters, _STEPPED, 0) < update:
            _give_way()
        count = _learn(network, magnet, seeds[update, share], terms, gradients[share], room)
        _add(counters, _CHOICES, count)
        if _add(counters, _FINISHED, 1) % shares == shares - 1:
            total = gradients[0]
            for other in range(1, shares):
                part = gradients[other]
                for i in range(len(total)):
                    total[i] += part[i]
            adam(arrays, total, counters[_CHOICES], learning_rate, steps + update + 1)
            counters[_ALL_CHOICES] += counters[_CHOICES]
            counters[_CHOICES] = 0
            for i in range(len(total) if (steps + update + 1) % magnet_every == 0 else 0):
                magnet[0][i] = network[0][i]
            _add(counters, _STEPPED, 1)


@shared
def _learn(network: Any, magnet: Any, seed: int, terms: Any, gradient: Array, room: Any) -> int:
    """`Collector.play` and then `policy_gradient`, on the activations kept from play."""
    engine, log, by_deal, columns, triples, (rows, activations), tile, turned = room
    count = collector_kernel.self_play(engine, log, seed, network, rows, activations)
    payoffs, returns = columns[0][:count], columns[1][:count]
    magnets, slopes = triples[0][:count], triples[1][:count]
    outputs = activations[:count, activations.shape[1] - REALS :]
    collector_kernel.pay(engine, log, by_deal, payoffs)
    collector_kernel.lambda_returns(log[5], payoffs, outputs[:, VALUE], terms[3], returns)
    if terms[1]:
        forward(magnet, log[0][:count], tile[0], tile[1], magnets)
    fill_slopes(outputs, magnets, log[2], returns, terms, slopes)
    backward(network, rows, activations, slopes, tile[1], turned, gradient)
    return count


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
