"""Follow random hands through a deal, to see how a policy plays them if nobody else declares."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import RANKS
from smackdown_env.game.choices import turn_of
from smackdown_env.game.observation import ANSWERING, DRAWN, observe_hands, public_facts
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy


class SampledRound(NamedTuple):
    strength: NDArray[np.int8]
    arrives: NDArray[np.float64]
    """The chance that the policy has passed with this hand until now."""
    declares: NDArray[np.float64]
    counts: NDArray[np.int8]


def follow_hands(
    rules: Rules, policy: PlainPolicy, place: int, hands: int, declarer: int | None = None
) -> Iterator[SampledRound]:
    """One entry for each turn of the player in `place`, or for each in which it answers `declarer`.

    The decks are the same on every call, and no two places get the same card of a deck.
    """
    decks = np.tile(np.array(rules.deck.cards, dtype=np.int8), (hands, 1))
    counts, arrives = np.zeros((hands, RANKS), dtype=np.int8), np.ones(hands)

    def asked(turn: int, stage: int) -> SampledRound:
        strength, declares = rules.deck.strengths(counts), np.zeros(hands)
        choosing = np.flatnonzero((strength >= rules.weakest_to_declare) & (arrives > 0))
        if choosing.size:
            facts = public_facts(rules)[turn, stage, place]
            seen = observe_hands(facts, counts[choosing], strength[choosing])
            declares[choosing] = policy.ask(seen)
        return SampledRound(strength, arrives, declares, counts.copy())

    dealt = np.random.default_rng(0).permuted(decks, axis=1)[:, place :: rules.num_players]
    for size, cards in enumerate(dealt.T, start=1):
        counts[np.arange(hands), cards] += 1
        if size > rules.deck.hand_size:
            if (turn := turn_of(rules, size, place)) >= rules.turns:
                return
            own_turn = asked(turn, DRAWN)
            if declarer is None:
                yield own_turn
            arrives = arrives * (1 - own_turn.declares)
        if (
            declarer is not None
            and 0 <= (turn := turn_of(rules, size, place, declarer)) < rules.turns
        ):
            yield asked(turn, ANSWERING)
