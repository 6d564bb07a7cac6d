"""`game.any_game.with_rules`, compiled, which is some ten times as fast. Read that first."""

from typing import Any

import numpy as np

from smackdown_env.batch.intrinsics import copy, prefetch
from smackdown_env.batch.layout import AHEAD
from smackdown_env.compiled.jit import Array, compiled, inlined, u64
from smackdown_env.game.any_game import ANY_GAME_LAYOUT, LADDER, STATIC, TURNS_APART
from smackdown_env.game.cards import RANKS, SUITS
from smackdown_env.game.observation import COMBINATION_AT
from smackdown_env.game.rules import MAX_PLAYERS

_AT = {name: where.start for name, where in ANY_GAME_LAYOUT.items()}
_PLACE, _STOCK, _DRAWN, _ANSWERING = _AT["place"], _AT["stock"], _AT["drawn"], _AT["answering"]
_TURN, _TURNS_LEFT, _SIZE, _MISSING = (
    _AT["turn"],
    _AT["turns_left"],
    _AT["rung_size"],
    _AT["rung_missing"],
)
_CHANCES, _STRONGER, _AS_STRONG = _AT["rung_mine"], _AT["stronger"], _AT["as_strong"]
_STAKES, _COUNTS = STATIC.start, _AT["deck"]
_ONE = np.float32(1)


@inlined
def _whole(entry: float, divisor: Any) -> Any:
    return np.int32(entry * np.float32(divisor) + np.float32(0.5))


@inlined
def _chance(choose: Array, ways: Any, count: int, pool: int, cards: int) -> Any:
    hits = ways * choose[u64(cards), u64(count)]
    return hits / max(hits + (choose[u64(pool), u64(count)] - ways), _ONE)


@inlined
def _over(number: Any, divisor: Any) -> Any:
    """Of small whole numbers, for which 32 bits divide much faster than 64."""
    return np.int32(np.uint32(number) // np.uint32(divisor))


@compiled
def add_rules(records: Array, choose: Array, games: Array, observations: Array) -> None:
    """Fill in each row from its first 28 entries. `games` has each row's, among RUNGS records."""
    for row in range(len(games)):
        prefetch(records, games[min(row + AHEAD, len(games) - 1)])
        it, seen = records[u64(games[row])], observations[row]
        copy(seen, _STAKES, it.stakes, _COUNTS - _STAKES)
        for at in range(_TURN - _COUNTS):
            seen[_COUNTS + at] = np.float32(it.counts[at]) * np.float32(1 / SUITS)
        for at in range(_TURN, _STRONGER):
            seen[at] = 0
        players, turns, hand_size = it.players, it.turns, it.hand_size
        suits, cards, rungs, others = it.suits, it.cards, it.combinations, players - 1
        size = strength = 0
        for rank in range(RANKS):
            size += _whole(seen[rank], SUITS)
        for each in range(LADDER + 1):
            strength += each * (seen[COMBINATION_AT + each] > 0)
        draws = cards - hand_size * players - _whole(seen[_STOCK], it.per_card)
        my_draws = size - hand_size
        my_last = _over(turns - _whole(seen[_PLACE], MAX_PLAYERS - 1) + others, players)
        their_size = hand_size + _over(draws - my_draws + others - 1, others)
        their_last_size = hand_size + _over(turns - my_last + others - 1, others)
        turn = min(draws - _whole(seen[_DRAWN] + seen[_ANSWERING], 1), turns - 1)
        seen[u64(_TURN + min(turn, TURNS_APART - 1))] = 1
        seen[u64(_TURNS_LEFT + min(turns - 1 - turn, TURNS_APART - 1))] = 1

        for rung in range(rungs):
            mine = theirs = blind = _ONE  # the ways to find the cards that each needs
            needs = missing = 0
            for slot in range(it.slots):
                rank, need = it.wants[slot, rung, 0], it.wants[slot, rung, 1]
                held = _whole(seen[u64(rank)], SUITS)
                lacks, unseen = max(need - held, 0), u64(suits - held)
                mine, theirs = mine * choose[unseen, u64(lacks)], theirs * choose[unseen, u64(need)]
                blind *= choose[u64(suits), u64(need)]
                needs, missing = needs + need, missing + lacks
            seen[_SIZE + rung] = np.float32(needs) / np.float32(needs + 2)
            seen[_MISSING + rung] = np.float32(missing) / np.float32(missing + 2)
            at, pool = _CHANCES + rung, cards - size
            seen[at] = _chance(choose, mine, missing, pool, my_last - my_draws)
            seen[at + LADDER] = _chance(choose, theirs, needs, pool, their_size)
            seen[at + 2 * LADDER] = _chance(choose, theirs, needs, pool, their_last_size)
            seen[at + 3 * LADDER] = _chance(choose, blind, needs, cards, size)

        my_rung = rungs - strength
        for kind in range(4):
            none, first = _ONE, _CHANCES + LADDER * kind
            for rung in range(LADDER):
                none *= _ONE - seen[first + rung] * np.float32(rung < my_rung)
            seen[_STRONGER + kind] = _ONE - none
            not_mine = _ONE - seen[u64(first + my_rung)] if strength else np.float32(0)
            seen[_AS_STRONG + kind] = _ONE - none * not_mine
