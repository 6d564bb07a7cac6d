"""Policy-space response oracles (Lanctot and others, 2017), for two players.

It grows a population of policies, starting from `random`. In each epoch an oracle learns a response
to a mixture of the population, and joins it. Matches fill in the meta-game, what each member wins
from each other. Its solution, the meta-strategy, is the next mixture, and is graded and saved.

The dealer's lot makes the game symmetric, so one population serves both players. The oracle is
policy gradient, and the meta-solver finds a Nash equilibrium, as in the double oracle method.
"""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from smackdown_agents.packing import pack, unpack
from smackdown_agents.storable import storable
from smackdown_env.policies.seating import Pool
from smackdown_training.learners.interface import Learner, LearnerState
from smackdown_training.learners.models.choice import new_model
from smackdown_training.learners.policy_gradient.loss import policy_gradient, warm_up
from smackdown_training.learners.policy_gradient.loss_kernel import Coefficients
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.matches import play_match
from smackdown_training.settings.base import ModelSettings
from smackdown_training.settings.fields import Batch, Count, Rate, Share, Steps, Weight, Word


class PSROSettings(ModelSettings):
    two_players_only = True
    why_no_lists = "its mixture of policies can be graded and stored only game by game"

    steps: Steps = 16_000_000
    tables: Batch = 4096
    oracle_steps: Count = 600_000
    warm_start: bool = True
    learning_rate: Rate = 0.02
    entropy: Weight = 0.06
    gae_lambda: Share = 0.5
    match_deals: Batch = 60_000
    meta_solver: Annotated[Literal["nash", "uniform"], Word] = "nash"
    exploration: Share = 0.2

    wager_defaults = {"psro": {"tables": 2048, "oracle_steps": 300_000}}

    def unused(self) -> set[str]:
        return super().unused() | {"opponents", "pool_size", "pool_every"}


class PSRO(Learner):
    Settings = PSROSettings

    def __init__(self, settings: PSROSettings) -> None:
        super().__init__(settings)
        self.oracle, self.oracle_steps = new_model(settings, self.rng), 0
        uniform = storable(self.oracle.policy(), self._task)
        self.population = [uniform]
        self.meta_game = np.zeros((1, 1))
        self.meta_strategy = np.ones(1)
        self._collector = Collector(self.rules, settings.tables)
        warm_up(self.oracle, self._collector)

    def update(self, progress: float) -> int:
        settings, policy = self.settings, self.oracle.player()
        # The oracle meets every member now and then, as the paper's exploration has it.
        mix = self.meta_strategy
        weights = (1 - settings.exploration) * mix + settings.exploration / len(mix)
        opponents = Pool(self.population, weights.tolist())
        choices = self._collector.play(policy, self.rng, opponents).made_by(policy)
        remaining = 1 - self.oracle_steps / settings.oracle_steps
        entropy = settings.entropy * (1 + self.rules.wager) * remaining
        coefs = Coefficients(entropy, value=0.5, gae_lambda=settings.gae_lambda)
        gradient = policy_gradient(self.oracle, choices, coefs)
        self.oracle.step(gradient, len(choices), settings.learning_rate * remaining)
        self.oracle_steps += len(choices)
        if self.oracle_steps >= settings.oracle_steps:
            self._end_epoch()
        return len(choices)

    def _end_epoch(self) -> None:
        newcomer, deals = storable(self.oracle.policy(), self._task), self.settings.match_deals
        self.meta_game = np.pad(self.meta_game, (0, 1))
        for at, member in enumerate(self.population):
            match = play_match(
                self.rules, newcomer, member, deals=deals, seed=int(self.rng.integers(1 << 62))
            )
            self.meta_game[-1, at], self.meta_game[at, -1] = match.overall.mean, -match.overall.mean
        self.population.append(newcomer)
        if self.settings.meta_solver == "nash":
            self.meta_strategy = equilibrium_of(self.meta_game)
        else:
            self.meta_strategy = np.full(len(self.meta_game), 1 / len(self.meta_game))
        self.oracle_steps = 0
        if not self.settings.warm_start:
            self.oracle = new_model(self.settings, self.rng)

    def policy(self) -> Pool:
        return Pool(self.population, self.meta_strategy.tolist())

    def metrics(self) -> dict[str, float]:
        support = int(np.count_nonzero(self.meta_strategy))
        return {"population": len(self.population), "support": support}

    def state(self) -> LearnerState:
        return {
            "oracle": self.oracle.state(),
            "oracle_steps": self.oracle_steps,
            "population": [list(pack(member)) for member in self.population],
            "wins": self.meta_game,
            "mix": self.meta_strategy,
        }

    def restore(self, state: LearnerState) -> None:
        self.oracle.restore(state["oracle"])
        like = self.oracle.policy()
        self.population = [
            unpack(its, about, self._task, like) for its, about in state["population"]
        ]
        self.oracle_steps = state["oracle_steps"]
        self.meta_game, self.meta_strategy = state["wins"], state["mix"]


def equilibrium_of(payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mixture of rows whose least winnings, over the columns, are greatest."""
    count = len(payoffs)
    found = linprog(
        c=[0] * count + [-1],
        A_ub=np.column_stack([-payoffs.T, np.ones(count)]),
        b_ub=np.zeros(count),
        A_eq=[[1] * count + [0]],
        b_eq=[1],
        bounds=[(0, None)] * count + [(None, None)],
    )
    mix: NDArray[np.float64] = np.maximum(found.x[:-1], 0)
    return mix / float(mix.sum())
