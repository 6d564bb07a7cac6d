"""Write the lists of games:  python scripts/make_games.py smackdown_env/game/games.npz

Published figures depend on the shipped file, so it is never written again. It takes half an hour.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import smackdown_env as sd
from smackdown_env.game.shipped import GAME, SIZES
from smackdown_env.solver import generate

FIRST_SEED = 2**64  # far from any that a user is likely to give `generate`


def without_names(deck: sd.Deck) -> object:
    """What stays the same when its ranks are renamed."""
    needs = [deck.needs[:, rank].tolist() for rank, count in enumerate(deck.counts) if count]
    return deck.suits, deck.hand_size, str(sorted(needs))


def distinct_games() -> Iterator[sd.Rules]:
    seen = set()
    for seed in itertools.count(FIRST_SEED):
        rules = generate(seed)
        if without_names(rules.deck) not in seen:
            seen.add(without_names(rules.deck))
            yield rules


def take(games: Iterator[sd.Rules], count: int) -> Any:
    taken = np.zeros(count, GAME)
    for row, rules in zip(taken, games, strict=False):
        for name in ("wager", "penalty", "max_rounds"):
            row[name] = getattr(rules, name)
        row["hand_size"] = rules.deck.hand_size
        row["cards"][: len(rules.deck.as_counts)] = rules.deck.as_counts
    return taken


def write_lists(games: Iterator[sd.Rules], path: Path) -> None:
    with path.open("xb") as file:
        lists = {name: take(games, SIZES[name]) for name in ("test", "train", "validation")}
        more = take(games, SIZES["large"] - SIZES["train"])
        np.savez_compressed(file, **lists, large=np.concatenate([lists["train"], more]))


if __name__ == "__main__":
    write_lists(distinct_games(), Path(sys.argv[1]))
