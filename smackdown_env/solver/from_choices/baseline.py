"""A guess at an agent's policy from some of its choices, at two players.

Figures from choices hold with any baseline, but the nearer it is to the agent, the less they
spread.
"""

import math
from collections.abc import Sequence

import numpy as np

from smackdown_env.batch.engine import Indices
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.core.scope import Choice, Plan, Scope
from smackdown_env.solver.core.strategy import by_choice, plan_of
from smackdown_env.solver.grading.worths import Chosen, Worths, quick_scope

# What a choice is known by: (answering, place, hand size, strength, what `nash` does there).
# The guess is refined step by step. Each step tells these of them apart, and moves a group of n
# choices n / (n + doubt) of the way to their mean.
_STEPS = (
    ((0,), 1),
    ((0, 3), 1),
    ((0, 4), 10),
    ((0, 3, 4), 4),
    ((0, 2, 3), 8),
    ((0, 1, 2, 3, 4), 8),
)
_FEW_HANDS = 30


def fitted_baseline(scope: Scope, chosen: Chosen, nash: Sequence[Plan] | None = None) -> list[Plan]:
    """A plan for each place. Given `nash`'s plans, it can also learn that the agent plays so."""
    shape = 2, 2, scope.horizon + 1, len(scope.rules.deck.ladder), 3

    def cells_of(place: int, choice: Choice) -> Indices:
        habit = np.digitize(nash[place][choice], (0.1, 0.9)) if nash else 0
        facts = (
            int(choice.answering),
            place,
            choice.size,
            scope.lattice.strengths(choice.size),
            habit,
        )
        return np.asarray(np.ravel_multi_index(facts, shape))

    cells = [{it: cells_of(place, it) for it in scope.choices(place)} for place in scope.places]
    seen, said_yes = np.zeros((2, math.prod(shape)))
    for place, choice, rows, hands in by_choice(scope.lattice, chosen.observations):
        if choice in cells[place]:
            np.add.at(seen, cells[place][choice][hands], 1)
            np.add.at(said_yes, cells[place][choice][hands], chosen.declared[rows])
    chances = _refined(seen.reshape(shape), said_yes.reshape(shape)).ravel()
    plans: list[Plan] = [
        {choice: chances[its] * scope.allowed(choice.size) for choice, its in own.items()}
        for own in cells
    ]
    for place, choice, rows, hands in by_choice(scope.lattice, chosen.observations):
        plan = plans[place].get(choice)
        if plan is not None and len(plan) <= _FEW_HANDS:  # each recurs, and is told apart
            surplus = np.bincount(hands, chosen.declared[rows] - plan[hands], len(plan))
            plan += surplus / (np.bincount(hands, minlength=len(plan)) + 3)
    return plans


def _refined(seen: Floats, said_yes: Floats) -> Floats:
    chances = np.full(seen.shape, 0.5)
    for kept, doubt in _STEPS:
        pooled = tuple(axis for axis in range(seen.ndim) if axis not in kept)
        surplus = (said_yes - seen * chances).sum(axis=pooled, keepdims=True)
        chances = np.clip(chances + surplus / (seen.sum(axis=pooled, keepdims=True) + doubt), 0, 1)
    return chances


def halves(scope: Scope, chosen: Chosen, nash: Sequence[Plan] | None = None) -> list[list[Plan]]:
    """For each half of the deals, the baseline that was fitted on the other half."""
    return [
        fitted_baseline(scope, chosen.at(half_of(chosen.deals) != half), nash) for half in (0, 1)
    ]


def half_of(deals: Indices) -> Indices:
    """The agent has place `deal % 2`, so the halves take pairs of deals in turn."""
    return deals // 2 % 2


def scores_without_luck(
    rules: Rules, opponent: PlainPolicy, chosen: Chosen, payoffs: Floats, turns: Indices
) -> Floats:
    """For each deal of a match, an unbiased score that spreads far less than its payoff.

    `payoffs`, the result and `turns`, in which each deal ended, are `[pair of deals, place]`. A
    deal that outlasted the scope keeps its payoff.
    """
    scope, deals = quick_scope(rules, opponent), np.arange(payoffs.size)
    theirs = [plan_of(scope, opponent, place) for place in scope.places]
    scores = (payoffs * (turns >= scope.turns)).ravel()
    for half, baseline in enumerate(halves(scope, chosen)):
        own = chosen.at(half_of(chosen.deals) == half)
        for place in scope.places:
            worths = Worths(scope, place, theirs[1 - place], baseline[place], "nothing")
            scores += worths.value.lower * ((half_of(deals) == half) & (deals % 2 == place))
            scores += np.bincount(own.deals, worths.advantages(own), len(deals))
    return scores.reshape(payoffs.shape)
