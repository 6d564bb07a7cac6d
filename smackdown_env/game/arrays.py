"""The rules as padded arrays, with a row for each game.

This is all that the compiled engine, the JAX env and the observation for any game know of them.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.cards import SUITS
from smackdown_env.game.lists import GameList
from smackdown_env.game.observation import Observations, public_facts, start_of
from smackdown_env.game.rules import Rules, payoffs

PUBLIC_FACTS = 7  # the entries of an observation from `place` to `answering`
IMPOSSIBLE = SUITS + 1  # cards of one rank


class RuleArrays(NamedTuple):
    """The first axis of each is the game. A shorter ladder is padded to the longest.

    Attributes:
        counts: `[rank]`, the deck.
        needs: `[strength, rank]`, the cards that each combination takes. Nothing takes none, and a
            strength that the game lacks takes more than any hand has.
        combinations: how many the game has.
        weakest: the least strength that may declare.
        wager, penalty: in stakes.
        shape: its row in `facts_by_shape` and `payoffs_by_shape`.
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
    shape: Any


@lru_cache(maxsize=8)
def arrays_of(games: GameList) -> RuleArrays:
    cards = games.packed.cards
    has = cards.max(axis=2) > 0
    needs = np.where(has[..., None], cards, np.int8(IMPOSSIBLE))
    needs[:, 0] = 0
    return RuleArrays(
        counts=cards[:, 0].astype(np.int32),
        hand_size=column(games, lambda it: it.deck.hand_size),
        needs=needs,
        combinations=has.sum(axis=1, dtype=np.int32) - 1,
        weakest=column(games, lambda it: it.weakest_to_declare),
        turns=column(games, lambda it: it.turns),
        wager=column(games, lambda it: it.wager, np.float64),
        penalty=column(games, lambda it: it.penalty, np.float64),
        stake=column(games, lambda it: it.stake, np.float64),
        redeal=column(games, lambda it: it.on_tie == "redeal", np.bool_),
        shape=games.packed.shape,
    )


def column(games: GameList, of: Callable[[Rules], Any], kind: Any = np.int32) -> Any:
    """For each game, something that depends only on its shape."""
    return np.array([of(it) for it in games.shapes], kind)[games.packed.shape]


def facts_by_shape(games: GameList) -> Observations:
    """`[shape, turn, stage, observer's place, entry]`, the public part of an observation."""
    turns = max(it.turns for it in games.shapes)
    facts = np.zeros((len(games.shapes), turns, 3, games.num_players, PUBLIC_FACTS), np.float32)
    for row, rules in zip(facts, games.shapes, strict=True):
        own = public_facts(rules)[..., start_of(rules.deck, "place") :]
        row[: rules.turns, ..., : own.shape[-1]] = own
    return facts


def payoffs_by_shape(games: GameList) -> NDArray[np.float64]:
    """`[shape, winner, declarer, player]`, if nobody folds. `NOBODY`, as an index, is the last."""
    seats = [*range(games.num_players), None]
    return np.array(
        [
            [[payoffs(it, won, declarer) for declarer in seats] for won in seats]
            for it in games.shapes
        ]
    )
