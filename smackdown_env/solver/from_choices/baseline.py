"""A guess at an agent's policy from some of its choices, at two players.

Figures from choices hold with any baseline, but the nearer it is to the agent, the less they
spread.
"""

import math
from collections.abc import Sequence

import numpy as np

from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats, Indices
from smackdown_env.solver.core.tabular import by_public_state, strategy_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Strategy
from smackdown_env.solver.core.two_players import values_against
from smackdown_env.solver.grading.action_values import CounterfactualValues, Samples, quick_tree

# What a choice is known by: (answering, place, hand size, strength, what `nash` does there).
# The guess is refined step by step. Each step tells these of them apart, and moves a group of n
# choices n / (n + prior count) of the way to their mean.
_STEPS = (
    ((0,), 1),
    ((0, 3), 1),
    ((0, 4), 10),
    ((0, 3, 4), 4),
    ((0, 2, 3), 8),
    ((0, 1, 2, 3, 4), 8),
)
_FEW_HANDS = 30


def fitted_baseline(
    tree: PublicTree, samples: Samples, nash: Sequence[Strategy] | None = None
) -> list[Strategy]:
    """A strategy for each place. Given `nash`'s, it can also learn that the agent plays so."""
    shape = 2, 2, tree.horizon + 1, len(tree.rules.deck.ladder), 3

    def cells_of(place: int, state: PublicState) -> Indices:
        habit = np.digitize(nash[place][state], (0.1, 0.9)) if nash else 0
        facts = (int(state.answering), place, state.size, tree.lattice.strengths(state.size), habit)
        return np.asarray(np.ravel_multi_index(facts, shape))

    cells = [{it: cells_of(place, it) for it in tree.states(place)} for place in tree.places]
    seen, declared = np.zeros((2, math.prod(shape)))
    for place, state, rows, hands in by_public_state(tree.lattice, samples.observations):
        if state in cells[place]:
            np.add.at(seen, cells[place][state][hands], 1)
            np.add.at(declared, cells[place][state][hands], samples.declared[rows])
    chances = _refined(seen.reshape(shape), declared.reshape(shape)).ravel()
    strategies: list[Strategy] = [
        {state: chances[its] * tree.allowed(state.size) for state, its in own.items()}
        for own in cells
    ]
    for place, state, rows, hands in by_public_state(tree.lattice, samples.observations):
        strategy = strategies[place].get(state)
        if strategy is not None and len(strategy) <= _FEW_HANDS:  # each recurs, and is told apart
            surplus = np.bincount(hands, samples.declared[rows] - strategy[hands], len(strategy))
            strategy += surplus / (np.bincount(hands, minlength=len(strategy)) + 3)
    return strategies


def _refined(seen: Floats, declared: Floats) -> Floats:
    chances = np.full(seen.shape, 0.5)
    for kept, prior_count in _STEPS:
        pooled = tuple(axis for axis in range(seen.ndim) if axis not in kept)
        surplus = (declared - seen * chances).sum(axis=pooled, keepdims=True)
        count = seen.sum(axis=pooled, keepdims=True) + prior_count
        chances = np.clip(chances + surplus / count, 0, 1)
    return chances


def cross_fitted(
    tree: PublicTree, samples: Samples, nash: Sequence[Strategy] | None = None
) -> list[list[Strategy]]:
    """For each half of the deals, the baseline that was fitted on the other half."""
    return [
        fitted_baseline(tree, samples.at(half_of(samples.deals) != half), nash) for half in (0, 1)
    ]


def half_of(deals: Indices) -> Indices:
    """The agent has place `deal % 2`, so the halves take pairs of deals in turn."""
    return deals // 2 % 2


def scores_without_luck(
    rules: Rules, opponent: PlainPolicy, samples: Samples, payoffs: Floats, turns: Indices
) -> Floats:
    """For each deal of a match, an unbiased score that spreads far less than its payoff: the
    baseline's value, plus the advantages of the agent's actions.

    `payoffs`, the result and `turns`, in which each deal ended, are `[pair of deals, place]`. A
    deal that outlasted the tree keeps its payoff.
    """
    tree, deals = quick_tree(rules, opponent), np.arange(payoffs.size)
    terminals = [values_against(tree, at, strategy_of(tree, opponent, 1 - at)) for at in (0, 1)]
    scores = (payoffs * (turns >= tree.turns)).ravel()
    for half, baseline in enumerate(cross_fitted(tree, samples)):
        own = samples.at(half_of(samples.deals) == half)
        for place in tree.places:
            values = CounterfactualValues(tree, place, terminals[place], baseline[place], "nothing")
            scores += values.value.lower * ((half_of(deals) == half) & (deals % 2 == place))
            scores += np.bincount(own.deals, values.advantages(own), len(deals))
    return scores.reshape(payoffs.shape)
