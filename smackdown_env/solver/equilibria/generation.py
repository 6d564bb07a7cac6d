"""Random games that are worth playing, and small enough to solve in a moment."""

import itertools
import random
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from smackdown_env.errors import SmackdownError, whole_number
from smackdown_env.game.cards import RANK_NAMES
from smackdown_env.game.deck import Deck
from smackdown_env.game.rules import Rules
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tree import PublicTree, whole_game
from smackdown_env.solver.equilibria.solving import certify
from smackdown_env.solver.limits import solves_in_seconds

_SHARES = 0.02, 0.6  # of the hands, that each strength must have
_LEAST_EXPLOITABILITY = 0.1  # of the best threshold rule


def generate(seed: int) -> Rules:
    """A two-player game with a wager, in which every strength occurs and no threshold rule is near
    perfect play. All such games have observations of 28 numbers."""
    rng = random.Random(whole_number("seed", seed, 0))
    while True:
        try:
            rules = _drawn(rng)
        except SmackdownError:  # such as a combination that a higher one hides
            continue
        if _every_strength_occurs(rules) and all(
            it >= _LEAST_EXPLOITABILITY for it in threshold_exploitabilities(rules)
        ):
            return rules


def _drawn(rng: random.Random) -> Rules:
    ranks, suits = rng.sample(RANK_NAMES, rng.randint(5, 7)), rng.randint(2, 4)
    ladder = [rng.sample(ranks * suits, rng.randint(1, 3)) for _ in range(rng.randint(3, 6))]
    return Rules(
        wager=rng.choice([1, 2, 3, 4, 6]),
        penalty=rng.randint(0, 1),
        max_rounds=rng.randint(2, 3),
        deck=Deck(ranks, suits, rng.randint(1, 3), ladder),
    )


def _every_strength_occurs(rules: Rules) -> bool:
    """Nothing is a strength too. The shares are means over the rounds."""
    lattice, count = lattice_of(rules.deck, True), len(rules.deck.ladder)
    sizes = range(rules.deck.hand_size + 1, whole_game(rules) + 1)
    shares = np.mean(
        [np.bincount(lattice.strengths(n), lattice.chances(n), count) for n in sizes], 0
    )
    return bool(_SHARES[0] <= shares.min() and shares.max() <= _SHARES[1])


@lru_cache(maxsize=2048)
def best_threshold(rules: Rules) -> float | None:
    """The least of `threshold_exploitabilities`, if they take only seconds to find."""
    return min(threshold_exploitabilities(rules)) if solves_in_seconds(rules) else None


def threshold_exploitabilities(rules: Rules) -> Iterator[float]:
    """Of each rule that declares from one strength up, and calls from another."""
    tree = PublicTree(rules, symmetric=True)
    strengths = range(rules.weakest_to_declare, len(rules.deck.ladder) + 1)
    for lowest in itertools.product(strengths, strengths if rules.wager else [0]):
        strategies = [
            {
                it: tree.lattice.strengths(it.size) >= lowest[it.answering > 0]
                for it in tree.states(at)
            }
            for at in tree.places
        ]
        yield certify(tree, strategies).exploitability.lower
