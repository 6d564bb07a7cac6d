"""Between policies and tables: ask a policy about every hand, and play from a table."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smackdown_env.cards import format_cards, list_cards
from smackdown_env.combinations import INTERCHANGEABLE
from smackdown_env.errors import SmackdownError
from smackdown_env.observation import Observations, observe_hands, public_facts, read_part
from smackdown_env.policy import OwnPolicy, Policy, ask, is_symmetric
from smackdown_env.rules import HAND_SIZE
from smackdown_env.solver.lattice import Floats, lattice_of
from smackdown_env.solver.sweep import Duel, Plan

_BATCH = 8192
_SPOT_CHECKS = 256  # in every batch
_SPOT_TOLERANCE = 1e-4  # float32 networks differ a little from one batch size to another


class Strategy(OwnPolicy):
    """A policy read from a plan for each place. Past the end of its plans it declares at once."""

    def __init__(self, plans: Sequence[Plan], symmetric: bool) -> None:
        self.plans = tuple(plans)
        self.symmetric = symmetric

    def declaring(self, observations: Observations) -> Floats:
        lattice, counts = lattice_of(self.symmetric), read_part(observations, "ranks")
        sizes, later = counts.sum(axis=1), read_part(observations, "place")[:, 0] > 0
        numbers, chance = lattice.number(counts), np.ones(len(counts))
        for place, plan in enumerate(self.plans):
            for size, declares in plan.items():
                rows = np.flatnonzero((sizes == size) & (later == place))
                chance[rows] = declares[numbers[rows]]
        return chance


def tabulate(duel: Duel, policy: Policy, place: int) -> Plan:
    """The policy's chance of declaring with every hand that it can hold in `place`."""
    plan, rng = {}, np.random.default_rng(0)
    for size in duel.sizes:
        facts = public_facts(duel.rules)[2 * (size - HAND_SIZE - 1) + place, 1, place]
        strength = duel.lattice.strengths(size)
        plan[size], choosing = np.zeros(len(strength)), np.flatnonzero(strength)
        for start in range(0, len(choosing), _BATCH):
            numbers = choosing[start : start + _BATCH]
            hands = duel.lattice.counts(size, numbers), strength[numbers]
            answers = plan[size][numbers] = ask(policy, *observe_hands(facts, *hands))
            if is_symmetric(policy):
                _spot_check(policy, facts, *hands, answers, rng)
    return plan


def _spot_check(
    policy: Policy,
    facts: Observations,
    counts: NDArray[np.int8],
    strength: NDArray[np.int8],
    answers: Floats,
    rng: np.random.Generator,
) -> None:
    rows = rng.integers(len(counts), size=_SPOT_CHECKS)
    twins = counts[rows]
    for group in map(list, INTERCHANGEABLE):
        twins[:, group] = rng.permuted(twins[:, group], axis=1)
    theirs = ask(policy, *observe_hands(facts, twins, strength[rows]))
    worst = np.abs(theirs - answers[rows]).argmax()
    if abs(theirs[worst] - answers[rows[worst]]) > _SPOT_TOLERANCE:
        hand, twin = (format_cards(list_cards(c)) for c in (counts[rows[worst]], twins[worst]))
        raise SmackdownError(
            f"the policy says that it is symmetric, but declares {answers[rows[worst]]:.2%} of "
            f"the time with {hand} and {theirs[worst]:.2%} with {twin}: set symmetric = False"
        )
