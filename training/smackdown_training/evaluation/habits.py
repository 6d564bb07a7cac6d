"""A policy in brief: its chance of declaring by place, combination and round."""

import numpy as np
from numpy.typing import NDArray

from smackdown_env.combinations import DECLARABLE, STRENGTHS
from smackdown_env.policy import Policy
from smackdown_env.rules import Rules
from smackdown_env.sampling import follow_hands

HANDS = 60_000
_LEAST_WEIGHT = 6  # one hand in 10,000


def place_name(place: int) -> str:
    return "first mover" if place == 0 else f"place {place}"


def declaring_chances(rules: Rules, policy: Policy) -> NDArray[np.float64]:
    """`[place, combination from the weakest, round]`, for the places that get a turn.

    Hands count by how often the policy's own passes bring it to them. NaN where that is too rare.
    """
    places = min(rules.num_players, rules.turns)
    chances = np.full((places, len(DECLARABLE), rules.rounds), np.nan)
    for place in range(places):
        for at, (strength, arrives, declares) in enumerate(
            follow_hands(rules, policy, place, HANDS)
        ):
            held, declared = (
                np.bincount(strength, weights, STRENGTHS)[1:]
                for weights in (arrives, arrives * declares)
            )
            np.divide(declared, held, out=chances[place, :, at], where=held >= _LEAST_WEIGHT)
    return chances


def rounds_reached(*tables: NDArray[np.float64]) -> int:
    """How many rounds have an entry in any of the tables."""
    return int(np.nonzero(~np.isnan(tables))[-1].max()) + 1
