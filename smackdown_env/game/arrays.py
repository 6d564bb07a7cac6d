"""The rules as padded arrays, with a row for each game.

This is all that the compiled engine, the JAX env and the observation for any game know of them.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.observation import public_facts, start_of
from smackdown_env.game.rules import Rules, payoffs

PUBLIC_FACTS = 7  # the entries of an observation from `place` to `answering`
IMPOSSIBLE = SUITS + 1  # cards of one rank


class RuleArrays(NamedTuple):
    """The first axis of each is the game. A shorter ladder or deal is padded to the longest.

    Attributes:
        counts: `[rank]`, the deck.
        needs: `[strength, rank]`, the cards that each combination takes. Nothing takes none, and a
            strength that the game lacks takes more than any hand has.
        combinations: how many the game has.
        weakest: the least strength that may declare.
        wager, penalty: in stakes.
        facts: `[turn, stage, observer's place, entry]`, the public part of an observation.
        payoffs: `[winner, declarer, player]`, if nobody folds. `NOBODY`, as an index, is the last.
    """

    counts: Any
    hand_size: Any
    needs: Any
    combinations: Any
    weakest: Any
    turns: Any
    wager: Any
    penalty: Any
    stake: Any
    redeal: Any
    facts: Any
    payoffs: Any


@lru_cache(maxsize=32)
def arrays_of(every: Sequence[Rules]) -> RuleArrays:
    players = every[0].num_players
    strengths, turns = max(len(it.deck.needs) for it in every), max(it.turns for it in every)
    needs = np.full((len(every), strengths, RANKS), IMPOSSIBLE, np.int32)
    facts = np.zeros((len(every), turns, 3, players, PUBLIC_FACTS), np.float32)
    for game, rules in enumerate(every):
        needs[game, : len(rules.deck.needs)] = rules.deck.needs
        own = public_facts(rules)[..., start_of(rules.deck, "place") :]
        facts[game, : rules.turns, ..., : own.shape[-1]] = own

    def column(of: Callable[[Rules], Any], kind: Any = np.int32) -> Any:
        return np.array([of(rules) for rules in every], kind)

    return RuleArrays(
        counts=column(lambda it: it.deck.counts),
        hand_size=column(lambda it: it.deck.hand_size),
        needs=needs,
        combinations=column(lambda it: len(it.deck.combinations)),
        weakest=column(lambda it: it.weakest_to_declare),
        turns=column(lambda it: it.turns),
        wager=column(lambda it: it.wager, np.float64),
        penalty=column(lambda it: it.penalty, np.float64),
        stake=column(lambda it: it.stake, np.float64),
        redeal=column(lambda it: it.on_tie == "redeal", np.bool_),
        facts=facts,
        payoffs=column(_payoffs_of, np.float64),
    )


def _payoffs_of(rules: Rules) -> list[list[list[float]]]:
    seats = [*range(rules.num_players), None]
    return [[payoffs(rules, winner, declarer) for declarer in seats] for winner in seats]
