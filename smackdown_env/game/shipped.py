"""The generated games that we ship. A list is read from `games.npz` when it is first needed."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.game.cards import RANKS
from smackdown_env.game.deck import Deck, cards_key

SIZES = {"train": 1000, "validation": 200, "test": 100, "large": 50_000}
GAME = np.dtype(
    [
        ("wager", np.int8),
        ("penalty", np.int8),
        ("max_rounds", np.int8),
        ("hand_size", np.int8),
        ("cards", np.int8, (7, RANKS)),  # `Deck.as_counts`. Zeros pad a short ladder
    ]
)
_GAME_NAME = re.compile(r"([a-z]+)-(0|[1-9][0-9]{0,8})")


def read_list(name: str) -> NDArray[Any]:
    """A `GAME` for each game of a list such as `train` or `train:200`."""
    key, colon, count = (it.strip() for it in str(name).lower().partition(":"))
    if key not in SIZES:
        raise SmackdownError(f"the lists of games are {', '.join(SIZES)}, not {shown(name)}")
    if not colon:
        return _read(key)
    number = int(count) if count.isdecimal() and len(count) < 10 else count
    return _read(key)[: whole_number(f"the N of {key}:N", number, 1, SIZES[key])]


def read_game(name: str) -> Any:
    """The `GAME` with a name such as `test-17`, or None."""
    found = _GAME_NAME.fullmatch(name)
    if not found or int(found[2]) >= SIZES.get(found[1], 0):
        return None
    return _read(found[1])[int(found[2])]


def name_with(deck: Deck) -> str | None:
    """Of the game that has this deck. A game of both `train` and `large` is named for `train`."""
    wanted = deck.hand_size, cards_key(deck.as_counts)
    found = (f"{name}-{_decks(name)[wanted]}" for name in SIZES if wanted in _decks(name))
    return next(found, None)


@cache
def _decks(name: str) -> dict[tuple[int, bytes], int]:
    games = _read(name)
    decks = zip(games["hand_size"].tolist(), map(cards_key, games["cards"]), strict=True)
    return {deck: number for number, deck in enumerate(decks)}


@cache
def _read(name: str) -> NDArray[Any]:
    with np.load(Path(__file__).with_name("games.npz")) as lists:
        games: NDArray[Any] = lists[name]
    games.flags.writeable = False
    return games
