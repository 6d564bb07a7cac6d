"""Between policies and tables: ask a policy about every hand, and play from a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import whole_number
from smackdown_env.game.observation import (
    ANSWERING,
    DRAWN,
    Observations,
    is_answering,
    observation_size,
    observe_hands,
    public_facts,
    read_part,
    turn_of,
)
from smackdown_env.game.rules import MAX_PLAYERS, Rules
from smackdown_env.policies.policy import BuiltInPolicy, Policy, ask, is_pure
from smackdown_env.solver.core.examination import cross_examine
from smackdown_env.solver.core.lattice import LARGEST_HAND, Floats, Indices, Lattice, lattice_of
from smackdown_env.solver.core.scope import Choice, Plan, Scope

_VERBS = ("declare", "call")
_BATCH = 8192


class Strategy(BuiltInPolicy):
    """A policy read from a plan for each place. Later places use the last plan, and at a choice
    that its plan lacks, it declares or calls."""

    def __init__(self, rules: Rules, plans: Sequence[Plan], symmetric: bool) -> None:
        self.made_for, self.size = rules, observation_size(rules)
        self.plans = tuple(plans)
        self.symmetric = symmetric

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{_VERBS[answering]}.{place}.{size}": chances
            for place, plan in enumerate(self.plans)
            for (size, answering), chances in plan.items()
        }

    @staticmethod
    def from_arrays(
        rules: Rules, arrays: Mapping[str, NDArray[Any]], symmetric: bool, places: int = 2
    ) -> "Strategy":
        """Arrays that `to_arrays` could not have given are a ValueError."""
        plans: list[dict[Choice, Any]] = [
            {} for _ in range(whole_number("places", places, 2, MAX_PLAYERS))
        ]
        for name, chances in arrays.items():
            verb, place, size = name.split(".")
            if not 0 <= int(place) < len(plans) or not 0 <= int(size) <= LARGEST_HAND:
                raise ValueError(f"{name} is of no place and size")
            if chances.shape != (lattice_of(symmetric).count(int(size)),):
                raise ValueError(f"{name} has the wrong length")
            if not (chances.min() >= 0 and chances.max() <= 1):
                raise ValueError(f"{name} does not hold probabilities")
            plans[int(place)][Choice(int(size), bool(_VERBS.index(verb)))] = chances
        return Strategy(rules, plans, symmetric)

    def declaring(self, observations: Observations) -> Floats:
        chance = np.ones(len(observations))
        for place, choice, rows, hands in by_choice(lattice_of(self.symmetric), observations):
            table = self.plans[min(place, len(self.plans) - 1)].get(choice)
            if table is not None:
                chance[rows] = table[hands]
        return chance


def by_choice(
    lattice: Lattice, observations: Observations
) -> Iterator[tuple[int, Choice, Indices, Indices]]:
    """Each place and choice among the observations, with its rows and their hands' numbers."""
    counts, places = read_part(observations, "ranks"), read_part(observations, "place")[:, 0]
    hands, shape = lattice.number(counts), (MAX_PLAYERS, LARGEST_HAND + 1, 2)
    keys = np.ravel_multi_index((places, counts.sum(axis=1), is_answering(observations)), shape)
    for key in np.flatnonzero(np.bincount(keys)):
        place, size, answering = map(int, np.unravel_index(key, shape))
        rows = np.flatnonzero(keys == key)
        yield place, Choice(size, bool(answering)), rows, hands[rows]


def plan_of(scope: Scope, policy: Policy, place: int, smallest: int = 0) -> Plan:
    """The policy's play with every hand that it can hold in `place`, from `smallest` cards up."""
    choices = (choice for choice in scope.choices(place) if choice.size >= smallest)
    return {choice: chances_at(scope, policy, place, choice) for choice in choices}


def chances_at(scope: Scope, policy: Policy, place: int, choice: Choice) -> Floats:
    rules, lattice, (size, answering) = scope.rules, scope.lattice, choice
    allowed = scope.allowed(size)
    form = lattice.symmetric, observation_size(rules)
    if isinstance(policy, Strategy) and (policy.symmetric, policy.size) == form:
        table = policy.plans[min(place, len(policy.plans) - 1)].get(choice, 1.0)
        return np.multiply(allowed, table, dtype=np.float64)
    turn = turn_of(rules, size, place, 1 - place if answering else None)
    facts = public_facts(rules)[turn, ANSWERING if answering else DRAWN, place]
    chances, choosing = np.zeros(len(allowed)), np.flatnonzero(allowed)
    for start in range(0, len(choosing), _BATCH):
        numbers = choosing[start : start + _BATCH]
        hands = lattice.counts(size, numbers), lattice.strengths(size)[numbers]
        observations, _ = observe_hands(facts, *hands)
        chances[numbers] = ask(policy, observations)
        if not is_pure(policy):
            cross_examine(rules, policy, observations, chances[numbers], thoroughly=start == 0)
    return chances
