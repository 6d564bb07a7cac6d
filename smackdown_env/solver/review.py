"""Where a policy loses stakes that the best response to the same opponent would keep."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from smackdown_env.cards import format_cards, list_cards
from smackdown_env.combinations import DECLARABLE, Combination
from smackdown_env.policy import Policy
from smackdown_env.rules import HAND_SIZE, Rules
from smackdown_env.solver.bounds import Bounds, mean_of
from smackdown_env.solver.horizons import MEMORY_GB, TOLERANCE, deepen
from smackdown_env.solver.lattice import Floats, Lattice
from smackdown_env.solver.strategy import tabulate
from smackdown_env.solver.sweep import Duel, Reach

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Mistake:
    """The hands of one place, round and combination with which the policy should do otherwise.

    Attributes:
        round: counted from 1.
        example: the costliest such hand.
        declares: how often the policy declares with these hands.
        should_declare: what the best response does with them.
        loss: in stakes per deal, over both places.
        exact: false if large hands were left out, so that the true loss may be greater.
    """

    place: int
    round: int
    combination: Combination
    example: str
    declares: float
    should_declare: bool
    loss: float
    exact: bool


def mistakes(
    rules: Rules | str,
    policy: Policy,
    opponent: Policy,
    *,
    tolerance: float = TOLERANCE,
    horizon: int | None = None,
    memory_gb: float = MEMORY_GB,
) -> list[Mistake]:
    """The mistakes of `policy` against `opponent`, costliest first.

    In a whole game, the losses add up to what the best response wins beyond `policy`.
    """

    def job(duel: Duel) -> tuple[Bounds, list[Mistake]]:
        (first, early), (second, late) = (_review(duel, policy, opponent, at) for at in (0, 1))
        return mean_of(first, second), early + late

    _, found = deepen(job, rules, [policy, opponent], tolerance, horizon, memory_gb)
    return sorted(found, key=lambda mistake: -mistake.loss)


def _review(
    duel: Duel, policy: Policy, opponent: Policy, place: int
) -> tuple[Bounds, list[Mistake]]:
    mine, theirs = (
        duel.reach(tabulate(duel, *it)) for it in [(policy, place), (opponent, 1 - place)]
    )
    found: list[Mistake] = []

    def watch(size: int, gain: Floats) -> None:
        found.extend(_faults(duel.lattice, place, size, mine, gain, duel.whole))

    return duel.best_reply(place, theirs, watch)[0], found


def _faults(
    lattice: Lattice, place: int, size: int, mine: Reach, gain: Floats, exact: bool
) -> Iterator[Mistake]:
    dealt = lattice.chances(size) / 2  # half of all deals are played in this place
    declared, passed = dealt * mine.declared[size], dealt * mine.passed[size]
    losses = np.where(gain > 0, passed * gain, declared * -gain)
    for combination in DECLARABLE:
        holding = lattice.strengths(size) == combination
        for should_declare in (True, False):
            hands = np.flatnonzero(holding & (gain > 0 if should_declare else gain < 0))
            loss = float(losses[hands].sum())
            if loss > _NEGLIGIBLE:
                worst = lattice.counts(size, hands[[losses[hands].argmax()]])[0]
                example = format_cards(list_cards(worst))
                declares = float(declared[hands].sum() / (declared[hands] + passed[hands]).sum())
                situation = place, size - HAND_SIZE, combination, example
                yield Mistake(*situation, declares, should_declare, loss, exact)
