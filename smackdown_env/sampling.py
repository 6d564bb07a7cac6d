"""Follow random hands through a deal, to see how a policy plays them if nobody else declares."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.cards import DECK, RANKS
from smackdown_env.combinations import strengths
from smackdown_env.observation import observe_hands, public_facts
from smackdown_env.policy import Policy, ask
from smackdown_env.rules import HAND_SIZE, Rules


class SampledRound(NamedTuple):
    strength: NDArray[np.int8]
    arrives: NDArray[np.float64]
    """The chance that the policy has passed with this hand until now."""
    declares: NDArray[np.float64]


def follow_hands(rules: Rules, policy: Policy, place: int, hands: int) -> Iterator[SampledRound]:
    """One entry for each turn of the player in `place`. The hands are the same on every call."""
    decks = np.tile(np.array(DECK, dtype=np.int8), (hands, 1))
    cards = iter(np.random.default_rng(0).permuted(decks, axis=1).T)
    counts, rows = np.zeros((hands, RANKS), dtype=np.int8), np.arange(hands)
    for _ in range(HAND_SIZE):
        counts[rows, next(cards)] += 1
    arrives = np.ones(hands)
    for facts in public_facts(rules)[place :: rules.num_players, 1, place]:
        counts[rows, next(cards)] += 1
        strength, declares = strengths(counts), np.zeros(hands)
        choosing = np.flatnonzero((strength > 0) & (arrives > 0))
        if choosing.size:
            seen = observe_hands(facts, counts[choosing], strength[choosing])
            declares[choosing] = ask(policy, *seen)
        yield SampledRound(strength, arrives, declares)
        arrives = arrives * (1 - declares)
