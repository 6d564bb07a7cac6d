"""Intervals for an agent that is known only by its choices against a prober, at two players.

The agent has place `deal % 2`. Its score against any opponent is a *doubly robust* estimate: a
model, corrected by importance sampling. The model is a baseline `b`, a guess at its policy:

    score of a deal = V(b) + sum over its choices of (a - b(s)) * gain(s) / P(s)

`V(b)` is the baseline's exact value. At the information state `s`, `a` is 1 if the agent declared
and else 0; `gain(s)` is the counterfactual value of declaring, less that of passing; and `P(s)` is
the prober's reach probability. The mean is right for any `b`, and spreads less the nearer `b` is to
the agent. The baseline for each half of the deals is fitted on the other half, so that it cannot
depend on the choices that correct it, which is known as *cross-fitting*.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from smackdown_env.game.rules import Rules, payoff_range
from smackdown_env.intervals import NORMAL_95, Estimate
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats, symmetric_numbers
from smackdown_env.solver.core.tabular import by_public_state, strategy_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach, Strategy, whole_game
from smackdown_env.solver.core.two_players import TwoPlayerValues, values_against
from smackdown_env.solver.from_choices.baseline import cross_fitted, half_of
from smackdown_env.solver.grading.action_values import Beyond, CounterfactualValues, Samples
from smackdown_env.solver.grading.review import Mistake, mistakes_among
from smackdown_env.solver.limits import MEMORY_GB, gigabytes, tree_within

_MOST_GB = 0.6  # for the pass that tells every rank apart
_LEAST_LOSS = 1e-4
# The prober bets in this share of the deals. In the rest it never does, so that the agent's last
# turn is seen too. Its bet falls in round r, from 0, with a weight of 1 / (r + _EARLY): real
# opponents bet early more often, and a larger number would spread the bets more evenly. Any values
# leave the estimate unbiased, but stored logs were played against these.
_BETTING, _EARLY = 0.72, 2.5


class Prober:
    """An opponent that ignores its cards. With a wager it bets in a round that it draws in advance.

    Attributes:
        tree: the symmetric one, as far as probing goes.
        bets: the chance of a bet in each round. What is left is that of none.
    """

    def __init__(self, rules: Rules) -> None:
        dealt, whole = rules.deck.hand_size, whole_game(rules)
        sizes = range(dealt + 1, whole + 1)
        fitting = [it for it in sizes if gigabytes(rules, False, it) <= _MOST_GB]
        horizon = max(fitting, default=dealt + 1)
        tree_within(MEMORY_GB, rules, False, horizon)  # which refuses hands that are too many
        self.tree = PublicTree(rules, True, horizon)
        earlier_more_often = 1 / (np.arange(horizon - dealt) + _EARLY)
        self.bets = _BETTING * bool(rules.wager) * earlier_more_often / earlier_more_often.sum()

    @property
    def most_choices(self) -> int:
        """That the agent can have in one deal: each of its turns, and an answer."""
        return len(self.bets) + bool(self.bets.any())

    def reach_of(self, place: int, state: PublicState) -> float:
        """The probability that it lets an agent in `place` get to this state."""
        turns_had = state.size - self.tree.hand_size - 1 + place  # before the agent's draw
        return float(self.bets[turns_had] if state.answering else 1 - self.bets[:turns_had].sum())


class Estimator:
    """What can be told from an agent's `samples`, made in so many `deals` against `prober`."""

    def __init__(
        self, prober: Prober, samples: Samples, deals: int, nash: PlainPolicy | None
    ) -> None:
        self._prober, self._tree, self._samples = prober, prober.tree, samples
        self._deals = np.arange(deals)
        tree = self._tree
        self._nash = [strategy_of(tree, nash, place) for place in tree.places] if nash else None
        self._baselines = cross_fitted(tree, samples, self._nash)
        self._weights = np.zeros(len(samples.deals))  # importance weights
        for place, state, rows, _ in by_public_state(tree.lattice, samples.observations):
            self._weights[rows] = 1 / prober.reach_of(place, state)

    def exploitability(self) -> tuple[float, float]:
        """The ends of a 95% interval."""
        tree = self._tree

        def responder(baseline: Strategy, place: int) -> Strategy:
            return tree.best_response(1 - place, values_against(tree, 1 - place, baseline))[1]

        score, margin = self._score(responder, "best")
        most = payoff_range(tree.rules)[1]
        lower = min(most, max(0.0, -score - margin))
        return lower, min(most, max(lower, self._biased_high() + margin))

    def against_nash(self) -> Estimate | None:
        if not (nash := self._nash):
            return None
        ends: list[Beyond] = ["best"] if self._tree.whole else ["worst", "best"]
        scores = [self._score(lambda _, place: nash[1 - place], beyond) for beyond in ends]
        lower, upper = scores[0][0] - scores[0][1], scores[-1][0] + scores[-1][1]
        return Estimate((lower + upper) / 2, (upper - lower) / 2)

    def _score(
        self, opponent: Callable[[Strategy, int], Strategy], beyond: Beyond
    ) -> tuple[float, float]:
        """Against `opponent(baseline, the agent's place)`: a mean over places, and its margin."""
        samples, deals = self._samples, self._deals
        scores, largest = np.zeros(len(deals)), 0.0
        for half, place in itertools.product((0, 1), self._tree.places):
            baseline = self._baselines[half][place]
            terminals = values_against(self._tree, place, opponent(baseline, place))
            values = CounterfactualValues(self._tree, place, terminals, baseline, beyond)
            own = self._weights * (half_of(samples.deals) == half)
            scores += values.value.lower * ((half_of(deals) == half) & (deals % 2 == place))
            advantages = own * values.advantages(samples, in_play=False)
            scores += np.bincount(samples.deals, advantages, len(deals))
            for state in values.declaring:
                reach = self._prober.reach_of(place, state)
                largest = max(largest, values.largest_advantage(state) / reach)
        by_place = scores[0::2], scores[1::2]
        variance = sum(it.var(ddof=1) / len(it) for it in by_place) / 4
        # A choice that was never seen adds no spread, so one deal is imagined with the largest.
        variance += (largest / len(deals)) ** 2
        return float(np.mean([it.mean() for it in by_place])), NORMAL_95 * math.sqrt(variance)

    def _biased_high(self) -> float:
        """What a best response wins from unbiased estimates of the agent's reach. Being a maximum,
        it errs upwards. It tells every rank apart, since the agent may."""
        tree, wins = PublicTree(self._tree.rules, False, self._tree.horizon), []
        for place in tree.places:
            reaches = [self._estimated_reach(tree, half, place) for half in (0, 1)]
            summed = (
                {size: first[size] + second[size] for size in first}
                for first, second in zip(*reaches, strict=True)
            )
            terminals = TwoPlayerValues(tree, 1 - place, Reach(*summed))
            del reaches
            wins.append(tree.best_response(1 - place, terminals)[0].upper)
        return sum(wins) / 2

    def _estimated_reach(self, tree: PublicTree, half: int, place: int) -> Reach:
        """One half's share: its baseline's reach, corrected at each hand that was seen."""
        lattice, in_place = tree.lattice, self._deals[self._deals % 2 == place]
        share = np.mean(half_of(in_place) == half)
        own = half_of(self._samples.deals) == half
        samples, weights = self._samples.at(own), self._weights[own] / (share * len(in_place))
        baseline = self._baselines[half][place]
        strategy = {
            it: chances[symmetric_numbers(lattice.deck, it.size)]
            for it, chances in baseline.items()
        }
        extra = {it: np.zeros(len(chances)) for it, chances in strategy.items()}
        for where, state, rows, hands in by_public_state(lattice, samples.observations):
            if where == place:
                residual: Floats = samples.declared[rows] - strategy[state][hands]
                dealt = lattice.chances(state.size, hands)
                np.add.at(extra[state], hands, residual * weights[rows] / dealt)
        reach = tree.reach(strategy, extra)
        for chances in itertools.chain(*(part.values() for part in reach)):
            chances *= share
        return reach

    def mistakes(self, most: int) -> list[Mistake]:
        """Against `nash`, with the best response playing on: those surest to cost the most."""
        if not self._nash:
            return []
        tree, samples, found = self._tree, self._samples, list[Mistake]()
        terminals = [values_against(tree, at, self._nash[1 - at]) for at in tree.places]
        values = [CounterfactualValues(tree, at, terminals[at], beyond="worst") for at in (0, 1)]
        for place, state, rows, hands in by_public_state(tree.lattice, samples.observations):
            gain, shares = values[place].gain(state, hands), self._weights[rows] / len(self._deals)
            declared = shares * samples.declared[rows]
            found += mistakes_among(tree, place, state, gain, declared, shares - declared, hands)
        clear = (it for it in found if it.loss - it.margin > _LEAST_LOSS)
        return sorted(clear, key=lambda it: it.margin - it.loss)[:most]
