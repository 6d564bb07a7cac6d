"""A policy in brief: its chance of declaring, or of calling, by place, combination and round."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.observation import is_answering, read_part
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import share_interval
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.sampling import SampledRound, follow_hands
from smackdown_env.solver.core.lattice import Floats
from smackdown_env.solver.grading.action_values import Samples

HANDS = 60_000
THIN = 0.2  # a cell whose 95% interval is wider than this is marked
_LEAST_WEIGHT = 6  # one hand in 10,000


@dataclass(frozen=True)
class Chart:
    """Each array is `[place, combination, round]`, for the combinations that are `charted`.

    `counts` are the samples that each chance rests on. With too few, the chance is NaN.
    """

    chances: Floats
    counts: Floats

    @cached_property
    def interval(self) -> Floats:
        return share_interval(self.chances, self.counts)

    @cached_property
    def thin(self) -> Floats:
        return np.asarray(np.ptp(self.interval, axis=0) > THIN)


Charts = dict[str, Chart]
"""Of "declaring", and with a wager of "calling" too."""


def charted(rules: Rules) -> tuple[AnyCombination, ...]:
    """The combinations that may declare, from the weakest."""
    return rules.deck.ladder[rules.weakest_to_declare :]


def short_name(combination: AnyCombination) -> str:
    return combination.cards or "nothing"


def strategy_charts(rules: Rules, policy: PlainPolicy) -> Charts:
    """For the places that get a turn. Hands count by how often its own passes lead to them."""
    return {kind: _chart_of(rules, policy, kind == "calling") for kind in _kinds(rules)}


def _chart_of(rules: Rules, policy: PlainPolicy, answering: bool) -> Chart:
    shape = min(rules.num_players, rules.turns), len(charted(rules)), rules.rounds
    chances, counts = np.full(shape, np.nan), np.zeros(shape)
    for place in range(shape[0]):
        # An answer is to the nearest player on the right who has a turn.
        declarer = min((place - 1) % rules.num_players, rules.turns - 1) if answering else None
        for at, sampled in enumerate(follow_hands(rules, policy, place, HANDS, declarer)):
            column = by_combination(rules, sampled)
            chances[place, :, at], counts[place, :, at] = column.chances, column.counts
    return Chart(chances, counts)


def by_combination(rules: Rules, sampled: SampledRound) -> Chart:
    """One round of one place. Hands of unequal weight count as the fewer that they are worth."""
    held, declared, squares = (
        np.bincount(sampled.strength, weights, len(rules.deck.ladder))[-len(charted(rules)) :]
        for weights in (sampled.arrives, sampled.arrives * sampled.declares, sampled.arrives**2)
    )
    chances = np.where(held >= _LEAST_WEIGHT, declared / np.maximum(held, 1), np.nan)
    return Chart(chances, (held**2 / np.maximum(squares, 1e-300)).round())


def rounds_reached(*charts: Chart) -> int:
    """How many rounds have an entry in any of the charts."""
    return max(int(np.nonzero(~np.isnan(it.chances))[-1].max(initial=0)) for it in charts) + 1


def charts_of_choices(rules: Rules, chosen: Samples, rounds: int) -> Charts:
    """As `strategy_charts`, from the choices that were seen."""
    seen, declared = np.zeros((2, 2, rules.num_players, len(rules.deck.ladder), rounds))
    places, combinations, in_round = (
        read_part(rules.deck, chosen.observations, name)
        for name in ("place", "combination", "round")
    )
    answering = is_answering(rules.deck, chosen.observations).astype(int)
    cells = answering, places[:, 0], combinations.argmax(1), in_round[:, 0]
    np.add.at(seen, cells, 1)
    np.add.at(declared, cells, chosen.declared)
    shares = np.where(seen > 0, declared / np.maximum(seen, 1), np.nan)
    rows = slice(-len(charted(rules)), None)
    return {
        kind: Chart(shares[at, :, rows], seen[at, :, rows]) for at, kind in enumerate(_kinds(rules))
    }


def _kinds(rules: Rules) -> list[str]:
    return ["declaring", "calling"] if rules.wager else ["declaring"]
