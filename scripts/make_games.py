"""Write the lists of games:  python scripts/make_games.py smackdown_env/game/games.txt

Published figures depend on the shipped file, so it is never written again.
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import smackdown_env as sd
from smackdown_env.solver import generate

SIZES = {"test": 100, "train": 1000, "validation": 200}
FIRST_SEED = 2**64  # far from any that a user is likely to give `generate`


def shape_of(deck: sd.Deck) -> object:
    """What stays the same when its ranks are renamed."""
    needs = [deck.needs[:, rank].tolist() for rank, count in enumerate(deck.counts) if count]
    return deck.suits, deck.hand_size, str(sorted(needs))


def distinct_games() -> Iterator[sd.Rules]:
    seen = set()
    for seed in itertools.count(FIRST_SEED):
        rules = generate(seed)
        if shape_of(rules.deck) not in seen:
            seen.add(shape_of(rules.deck))
            yield rules


if __name__ == "__main__":
    names = [f"{name}-{number}" for name, size in SIZES.items() for number in range(size)]
    lines = ["smackdown games 1: name wager penalty max_rounds deck"]
    for name, it in zip(names, distinct_games(), strict=False):
        lines.append(f"{name} {it.wager:g} {it.penalty:g} {it.max_rounds} {it.deck}")
    with Path(sys.argv[1]).open("x") as file:
        file.write("\n".join(lines) + "\n")
