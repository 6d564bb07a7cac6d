"""An engine's games in the game's own terms, so that a stored one outlives the kernel's layout."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.batch.engine import Engine
from smackdown_env.batch.layout import (
    DECLARED,
    PLAYING,
    RAN_OUT,
    pack_hands,
    pack_piles,
    unpack_hands,
)
from smackdown_env.errors import whole_number
from smackdown_env.game.actions import DECLARE, PASS
from smackdown_env.game.arrays import arrays_of
from smackdown_env.game.cards import SUITS, format_cards, list_cards
from smackdown_env.game.rules import NOBODY
from smackdown_env.game.state import State

Snapshot = Mapping[str, NDArray[Any]]


def take_snapshot(engine: Engine) -> Snapshot:
    """Each array has a row for each table. The rest of a chosen deal is not kept."""
    read, places = engine.read, np.arange(engine.players)
    status, place = read("status"), read("place").astype(np.int8)
    return {
        "hands": unpack_hands(read("hands")),  # [table, place, rank]
        "first_mover": read("first"),  # a player
        "place": place,  # who is to act, or ended the deal
        "drawn": read("clock") % 2 == 1,
        "over": status != PLAYING,
        "declarer": np.where(status == DECLARED, place, read("wagered").astype(np.int8) - 1),
        "folded": read("folded")[:, None] >> places & 1 == 1,
        "table_stream": read("random"),
        "deal_stream": read("shuffle"),
        "game": read("game"),  # in the list
    }


def restore_snapshot(engine: Engine, snapshot: Snapshot) -> None:
    """The kernel trusts its state, so one that could take it out of bounds is a ValueError."""
    players = engine.players
    snapshot = {"game": np.zeros(engine.count, np.uint32), **snapshot}  # a stored one may lack it
    for name, own in take_snapshot(engine).items():
        if snapshot[name].shape != own.shape:
            raise ValueError(f"{name} has shape {snapshot[name].shape}, not {own.shape}")
    hands, place, declarer = (snapshot[it].astype(int) for it in ("hands", "place", "declarer"))
    drawn, over, first = snapshot["drawn"] > 0, snapshot["over"] > 0, snapshot["first_mover"]
    if (games := snapshot["game"].astype(np.uint32)).max() >= len(engine.books):
        raise ValueError("its games are not in the list")
    rules = arrays_of(engine.task.games)
    undealt = rules.counts[games] - hands.sum(axis=1)
    turn = hands.sum(axis=(1, 2)) - players * rules.hand_size[games] - drawn
    ranges = [
        (hands, SUITS + 1),
        (undealt, SUITS + 1),
        (turn, rules.turns[games]),
        (place, players),
    ]
    for values, limit in (*ranges, (first, players), (declarer + 1, players + 1)):
        if ((values < 0) | (values >= limit)).any():
            raise ValueError("its games are impossible")
    strengths = np.zeros(hands.shape[:2], np.int64)
    for strength, needs in enumerate(rules.needs.swapaxes(0, 1)):
        strengths[(hands >= needs[games, None]).all(axis=2)] = strength
    fields = {
        "game": games,
        "hands": pack_hands(hands, strengths),
        "pile": pack_piles(undealt),
        "clock": 2 * turn + drawn,
        "place": place,
        "may_declare": drawn & ~over & (strengths[engine.all_rows, place] >= rules.weakest[games]),
        "first": first,
        "stacked": np.zeros_like(first),
        "status": np.where(over, np.where(declarer == NOBODY, RAN_OUT, DECLARED), PLAYING),
        "wagered": (declarer + 1) * (rules.wager[games] > 0),
        "folded": ((snapshot["folded"] > 0) << np.arange(players)).sum(axis=1),
        "random": snapshot["table_stream"],
        "shuffle": snapshot["deal_stream"],
    }
    for name, values in fields.items():
        engine.write(name, values)


def state_at(engine: Engine, table: int) -> State:
    """The deal at one table. The engine keeps no order of cards, so each hand's is by rank."""
    rows = np.array([whole_number("table", table, 0, engine.count - 1)])
    clock, place, status, wagered, folded = (
        int(engine.read(field, rows)[0])
        for field in ("clock", "place", "status", "wagered", "folded")
    )
    held = unpack_hands(engine.read("hands", rows)[0])
    hands = [format_cards(list_cards(counts)) for counts in held]
    state = State.from_hands(engine.rules_at(table), hands)
    if status == RAN_OUT or (clock and clock % 2 == 0):
        return state.apply(PASS)
    if wagered or status == DECLARED:
        state = state.apply(DECLARE)
    while (answerer := state.current_player) is not None and wagered and answerer != place:
        state = state.apply(PASS if folded >> answerer & 1 else DECLARE)
    return state
