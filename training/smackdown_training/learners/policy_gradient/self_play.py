"""`mmd`'s self-play on the compiled perceptron: many updates in one call, on every core."""

import numpy as np

from smackdown_agents.one_hot_features import OUTPUTS
from smackdown_agents.one_hot_kernel import TILE
from smackdown_env.compiled.jit import Array, in_threads
from smackdown_env.compiled.vectors import aligned_zeros
from smackdown_env.game.rules import Rules
from smackdown_training.learners.models.perceptron import Perceptron
from smackdown_training.learners.policy_gradient import self_play_kernel as kernel
from smackdown_training.learners.policy_gradient.loss_kernel import NO_TERMS, Terms
from smackdown_training.learners.rollouts.collector import Collector

_SHARE = 512  # deals, whose activations stay in the processor's cache
_MOST_SHARES = 64


class ThreadedSelfPlay:
    """An update's deals are split into `shares`, which the threads take one by one."""

    def __init__(
        self, rules: Rules, model: Perceptron, magnet: Perceptron, deals: int, threads: int
    ) -> None:
        self._model, self._magnet = model, magnet
        self.shares = min(max(1, deals // _SHARE), _MOST_SHARES)
        self._gradients = aligned_zeros((self.shares, len(model.network.weights)), np.float32)
        self._workspaces = [
            self._new_workspace(Collector(rules, -(-deals // self.shares)))
            for _ in range(min(threads, self.shares))
        ]
        self.run(np.zeros((0, 1), np.int64), NO_TERMS, 0.0, 1, 1.0)  # so that it is compiled by now

    def _new_workspace(self, collector: Collector) -> kernel.Workspace:
        log, network = collector.new_log(), self._model.network
        most = len(log.chances)
        return kernel.Workspace(
            engine=collector.arrays,
            log=log,
            by_deal=np.empty(collector.arrays.latest.shape, np.float32),
            payoffs=np.empty(most, np.float32),
            returns=np.empty(most, np.float32),
            magnets=np.empty((most, OUTPUTS), np.float32),
            slopes=np.empty((most, OUTPUTS), np.float32),
            trace=network.new_trace(most + 2 * TILE),
            tile=network.new_trace(TILE),
            transposed=self._model.new_transposed(),
        )

    def run(
        self,
        seeds: Array,
        terms: Terms,
        learning_rate: float,
        magnet_every: int,
        magnet_step: float,
    ) -> int:
        """One update for each row of `seeds`, which has a column for each share."""
        model, counters = self._model, np.zeros(kernel.COUNTERS, dtype=np.int64)
        networks = model.network.compiled, self._magnet.network.compiled
        schedule = kernel.Schedule(learning_rate, model.steps, magnet_every, magnet_step)
        job = *networks, model.arrays, seeds, terms, schedule, self._gradients, counters
        in_threads(lambda at: kernel.work(*job, self._workspaces[at]), len(self._workspaces))
        model.steps += len(seeds)
        return int(counters[kernel.ALL_CHOICES])
