"""The observation for any game: one game's 28 numbers, then its rules, and how the hand stands.

All that is added is worked out from those 28 numbers and the rules, so it can show no hidden card.
The ladder's combinations, its *rungs*, are listed from the strongest, and zeros pad a short one.

The chances are quick estimates. If `p` is the chance that `m` unseen cards are just the `m` that a
rung lacks, then `k` cards have `C(k, m)` such sets, and we multiply the odds `p / (1 - p)` by that.
This is exact for `k = m`. They take no account of what the others' passes suggest.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from smackdown_env.game.arrays import arrays_of, column
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.deck import STANDARD_DECK
from smackdown_env.game.lists import GameList
from smackdown_env.game.observation import Observations, layout_of, parts_of
from smackdown_env.game.rules import MAX_PLAYERS, Rules

LADDER = 7  # the most combinations that there is room for
PLAIN_SIZE = 28  # the entries of one game's observation, as they start that of a list
TURNS_APART = 8

# name: (entries, meaning). They follow the others.
RULE_PARTS = {
    "wager": (1, "w / (w + 4), for a wager of w stakes"),
    "penalty": (1, "p / (p + 4), for a penalty of p stakes"),
    "hand_size": (1, "the cards dealt to each player, over 26"),
    "length": (1, "the most turns that a deal can last, over 52"),
    "deck": (RANKS, "its count of each rank, over 4"),
    "ladder": (LADDER * RANKS, "each combination's count of each rank, over 4"),
    "turn": (TURNS_APART, "one-hot; the last entry stands for that turn or any later"),
    "turns_left": (TURNS_APART, "after this one, likewise"),
    "rung_size": (LADDER, "each combination's cards, n / (n + 2)"),
    "rung_missing": (LADDER, "those of them that my hand lacks, likewise"),
    "rung_mine": (LADDER, "about the chance that I will hold it, if all pass to the end"),
    "rung_theirs": (LADDER, "about the chance that another player's hand holds it now"),
    "rung_theirs_later": (LADDER, "the same, at the end"),
    "rung_mine_blind": (LADDER, "the same for my hand now, to one who sees no cards"),
    "stronger": (4, "by each of those four, about the chance of any rung above my best"),
    "as_strong": (4, "the same, counting my best too"),
}
ANY_GAME_LAYOUT = layout_of(STANDARD_DECK, PLAIN_SIZE, RULE_PARTS)
ANY_GAME_SIZE = PLAIN_SIZE + sum(entries for entries, _ in RULE_PARTS.values())

CHOOSE = np.array([[math.comb(n, k) for k in range(27)] for n in range(53)], np.float32)
STATIC = slice(ANY_GAME_LAYOUT["wager"].start, ANY_GAME_LAYOUT["ladder"].stop)
"""The entries that are the same throughout a game, and tell it from any other."""


class Ladders(NamedTuple):
    """What `with_rules` needs of some games, with a row for each.

    Attributes:
        stakes: the `STATIC` entries that come before the cards.
        counts: the rest of them, in cards.
        ranks, needs: `[rung, slot]`, the ranks of a combination and its count of each. A slot that
            is not used needs 0, and so does every slot of a rung that the game lacks.
        per_card: the divisor of the entry `stock`.
    """

    stakes: Any
    counts: Any
    ranks: Any
    needs: Any
    suits: Any
    cards: Any
    hand_size: Any
    turns: Any
    combinations: Any
    per_card: Any
    players: Any

    def static(self, xp: Any = np) -> Any:
        return xp.concatenate([self.stakes, self.counts.astype(xp.float32) / SUITS], axis=1)


@lru_cache(maxsize=8)
def ladders_of(games: GameList) -> Ladders:
    rules = arrays_of(games)
    strengths = np.maximum(rules.combinations[:, None] - np.arange(LADDER), 0)
    rungs = np.take_along_axis(rules.needs, strengths[..., None], axis=1)
    slots = np.count_nonzero(rungs, axis=2).max()
    ranks = np.argsort(rungs == 0, axis=2, kind="stable")[..., :slots].astype(np.int8)
    stakes = rules.wager / (rules.wager + 4), rules.penalty / (rules.penalty + 4)
    lengths = rules.hand_size / 26, rules.turns / 52
    return Ladders(
        stakes=np.column_stack([*stakes, *lengths]).astype(np.float32),
        counts=np.hstack([rules.counts, rungs.reshape(len(rungs), -1)], dtype=np.int8),
        ranks=ranks,
        needs=np.take_along_axis(rungs, ranks, axis=2),
        suits=rules.counts.max(axis=1),
        cards=rules.counts.sum(axis=1, dtype=np.int32),
        hand_size=rules.hand_size,
        turns=rules.turns,
        combinations=rules.combinations,
        per_card=column(games, lambda it: parts_of(it.deck)["stock"].divisor),
        players=np.full(len(rungs), games.num_players, np.int32),
    )


@lru_cache(maxsize=2048)
def _ladder_of(rules: Rules) -> Ladders:
    return ladders_of.__wrapped__(GameList([rules]))


def with_rules(it: Ladders, plain: Any, xp: Any = np) -> Any:
    """From `(B, 28)` observations to those for any game. `it` has a row for each, or one for all.

    `xp` is NumPy, or `jax.numpy`. `batch/any_game.py` is this function, compiled.
    """

    choose, rungs = xp.asarray(CHOOSE), xp.arange(LADDER)

    def whole(name: str, divisor: Any) -> Any:
        return xp.rint(plain[:, ANY_GAME_LAYOUT[name].start] * divisor).astype(xp.int32)

    def chance(unseen: Any, lacking: Any, pool: Any, cards: Any) -> Any:
        """That so many `cards` of a `pool`, with `unseen` of each rank, have those `lacking`."""
        count = lacking.sum(axis=2)
        ways, every = choose[unseen, lacking].prod(axis=2), choose[pool[:, None], count]
        hits = ways * choose[cards[:, None], count]
        return xp.where(sizes > 0, hits / xp.maximum(hits + (every - ways), 1), 0)

    # The cards that each player has drawn, and will have drawn if all pass.
    hand, others = xp.rint(plain[:, :RANKS] * SUITS).astype(xp.int32), it.players - 1
    size = hand.sum(axis=1)
    draws = it.cards - it.hand_size * it.players - whole("stock", it.per_card)
    my_draws = size - it.hand_size
    my_last = (it.turns - whole("place", MAX_PLAYERS - 1) + others) // it.players
    their_size = it.hand_size + (draws - my_draws + others - 1) // others
    their_last_size = it.hand_size + (it.turns - my_last + others - 1) // others
    turn = xp.minimum(draws - whole("drawn", 1) - whole("answering", 1), it.turns - 1)

    held = xp.take_along_axis(hand[:, None], it.ranks, axis=2)  # [row, rung, slot]
    missing, sizes = xp.maximum(it.needs - held, 0), it.needs.sum(axis=2)
    unseen, pool = it.suits[:, None, None] - held, it.cards - size
    chances = [
        chance(unseen, missing, pool, my_last - my_draws),
        chance(unseen, it.needs, pool, their_size),
        chance(unseen, it.needs, pool, their_last_size),
        chance(unseen + held, it.needs, it.cards, size),
    ]
    my_rung = (it.combinations - plain[:, ANY_GAME_LAYOUT["combination"]].argmax(axis=1))[:, None]
    has_nothing = my_rung == it.combinations[:, None]

    def any_of(where: Any) -> Any:
        return xp.stack([1 - xp.where(where, 1 - each, 1).prod(axis=1) for each in chances], axis=1)

    def one_hot(number: Any) -> Any:
        return xp.minimum(number, TURNS_APART - 1)[:, None] == xp.arange(TURNS_APART)

    def few(count: Any) -> Any:
        return count.astype(xp.float32) / (count + 2).astype(xp.float32)

    parts = [
        *(plain, it.static(xp), one_hot(turn), one_hot(it.turns - 1 - turn)),
        *(few(sizes), few(missing.sum(axis=2)), *chances),
        *(any_of(rungs < my_rung), xp.where(has_nothing, 1, any_of(rungs <= my_rung))),
    ]
    rows = (xp.broadcast_to(part, (len(plain), part.shape[1])) for part in parts)
    return xp.concatenate([part.astype(xp.float32) for part in rows], axis=1)


def for_any_game(rules: Rules, observations: Observations) -> Observations:
    """From one game's own observations. With no wager they lack the last entry, `answering`."""
    plain = np.zeros((len(observations), PLAIN_SIZE), np.float32)
    plain[:, : observations.shape[1]] = observations
    return np.asarray(with_rules(_ladder_of(rules), plain))
