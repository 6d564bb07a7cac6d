"""`mmd`'s self-play on the compiled perceptron: many updates in one call, on every core."""

import numpy as np

from smackdown_agents.one_hot_features import OUTPUTS
from smackdown_agents.one_hot_kernel import TILE
from smackdown_env.compiled.jit import Array, in_threads
from smackdown_env.compiled.vectors import aligned_zeros
from smackdown_env.game.rules import Rules
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.learners.policy_gradient import self_play_kernel as kernel
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients
from smackdown_training.learners.rollouts.collector import Collector

_SHARD = 512  # deals, whose activations stay in the processor's cache
_MAX_SHARDS = 64


class ThreadedSelfPlay:
    """An update's deals are split into `shards`, which the threads take one by one."""

    def __init__(
        self, rules: Rules, model: Perceptron, magnet: Perceptron, deals: int, threads: int
    ) -> None:
        self._model, self._magnet = model, magnet
        self.shards = min(max(1, deals // _SHARD), _MAX_SHARDS)
        self._gradients = aligned_zeros((self.shards, len(model.network.weights)), np.float32)
        self._workspaces = [
            self._new_workspace(Collector(rules, -(-deals // self.shards)))
            for _ in range(min(threads, self.shards))
        ]
        self.run(np.zeros((0, 1), np.int64), Coefficients(), 0.0, 1, 1.0)  # to compile it now

    def _new_workspace(self, collector: Collector) -> kernel.Workspace:
        buffer, network = collector.new_buffer(), self._model.network
        capacity = len(buffer.chances)
        return kernel.Workspace(
            engine=collector.arrays,
            buffer=buffer,
            by_deal=np.empty(collector.arrays.latest.shape, np.float32),
            payoffs=np.empty(capacity, np.float32),
            returns=np.empty(capacity, np.float32),
            magnet_outputs=np.empty((capacity, OUTPUTS), np.float32),
            grad_outputs=np.empty((capacity, OUTPUTS), np.float32),
            cache=network.new_cache(capacity + 2 * TILE),
            tile=network.new_cache(TILE),
            transposed=self._model.new_transposed(),
        )

    def run(
        self,
        seeds: Array,
        coefs: Coefficients,
        learning_rate: float,
        magnet_every: int,
        magnet_step: float,
    ) -> int:
        """One update for each row of `seeds`, which has a column for each shard."""
        model, counters = self._model, np.zeros(kernel.COUNTERS, dtype=np.int64)
        networks = model.network.compiled, self._magnet.network.compiled
        schedule = kernel.Schedule(learning_rate, model.steps, magnet_every, magnet_step)
        job = *networks, model.arrays, seeds, coefs, schedule, self._gradients, counters
        in_threads(lambda at: kernel.work(*job, self._workspaces[at]), len(self._workspaces))
        model.steps += len(seeds)
        return int(counters[kernel.ALL_CHOICES])
