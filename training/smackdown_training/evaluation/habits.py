"""A policy in brief: its chance of declaring, or of calling, by place, combination and round."""

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.observation import is_answering, read_part
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.sampling import SampledRound, follow_hands
from smackdown_env.solver.grading.worths import Chosen

HANDS = 60_000
_LEAST_WEIGHT = 6  # one hand in 10,000


def place_name(place: int) -> str:
    return "first mover" if place == 0 else f"place {place}"


def charted(rules: Rules) -> tuple[AnyCombination, ...]:
    """The combinations that may declare, from the weakest."""
    return rules.deck.ladder[0 if rules.wager else 1 :]


def short_name(combination: AnyCombination) -> str:
    return combination.cards or "nothing"


def declaring_chances(
    rules: Rules, policy: PlainPolicy, answering: bool = False
) -> NDArray[np.float64]:
    """`[place, combination of those `charted`, round]`, for the places that get a turn.

    Hands count by how often the policy's own passes bring it to them. NaN where that is too rare.
    """
    places, rows = min(rules.num_players, rules.turns), len(charted(rules))
    chances = np.full((places, rows, rules.rounds), np.nan)
    for place in range(places):
        # An answer is to the nearest player on the right who has a turn.
        declarer = min((place - 1) % rules.num_players, rules.turns - 1) if answering else None
        for at, sampled in enumerate(follow_hands(rules, policy, place, HANDS, declarer)):
            chances[place, :, at] = mean_chances(rules, sampled)
    return chances


def mean_chances(rules: Rules, sampled: SampledRound) -> NDArray[np.float64]:
    held, declared = (
        np.bincount(sampled.strength, weights, len(rules.deck.ladder))[-len(charted(rules)) :]
        for weights in (sampled.arrives, sampled.arrives * sampled.declares)
    )
    return np.where(held >= _LEAST_WEIGHT, declared / np.maximum(held, 1), np.nan)


def strategy_charts(rules: Rules, policy: PlainPolicy) -> dict[str, NDArray[np.float64]]:
    """The chances of "declaring", and with a wager of "calling" too."""
    return {kind: declaring_chances(rules, policy, kind == "calling") for kind in _kinds(rules)}


def rounds_reached(*tables: NDArray[np.float64]) -> int:
    """How many rounds have an entry in any of the tables."""
    return max(int(np.nonzero(~np.isnan(it))[-1].max(initial=0)) for it in tables) + 1


def charts_of_choices(rules: Rules, chosen: Chosen, rounds: int) -> dict[str, NDArray[np.float64]]:
    """As `strategy_charts`, from the choices that were seen."""
    seen, declared = np.zeros((2, 2, rules.num_players, len(rules.deck.ladder), rounds))
    facts = (
        read_part(rules.deck, chosen.observations, name)
        for name in ("place", "combination", "round")
    )
    places, combinations, in_round = facts
    cells = (
        is_answering(rules.deck, chosen.observations) * 1,
        places[:, 0],
        combinations.argmax(1),
        in_round[:, 0],
    )
    np.add.at(seen, cells, 1)
    np.add.at(declared, cells, chosen.declared)
    shares = np.where(seen > 0, declared / np.maximum(seen, 1), np.nan)
    return dict(zip(_kinds(rules), shares[:, :, -len(charted(rules)) :], strict=False))


def _kinds(rules: Rules) -> list[str]:
    return ["declaring", "calling"] if rules.wager else ["declaring"]
