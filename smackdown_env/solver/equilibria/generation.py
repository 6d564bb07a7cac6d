"""Random games that are worth playing, and small enough to solve in a moment."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from smackdown_env.errors import SmackdownError, shown, whole_number
from smackdown_env.game.cards import RANK_NAMES, RANKS, SUITS
from smackdown_env.game.deck import MAX_COMBINATIONS, Deck
from smackdown_env.game.observation import is_answering, read_part
from smackdown_env.game.rules import Rules
from smackdown_env.solver.core.lattice import lattice_of
from smackdown_env.solver.core.tree import PublicTree, whole_game
from smackdown_env.solver.equilibria.solving import certify
from smackdown_env.solver.limits import solves_in_seconds
from smackdown_env.solver.tabular_game import TabularGame, why_not_tabular

_SHARES = 0.02, 0.6  # of the hands, that each strength must have
_LEAST_EXPLOITABILITY = 0.1  # of the best threshold rule
_WAGERS = 1, 2, 3, 4, 6
_MOST_DRAWS = 2000  # the default ranges keep about one in five
_MOST_CARDS = RANKS * SUITS // 2  # in a hand

Range = int | tuple[int, int]
"""The least and the most, or one number."""


def generate(
    seed: int,
    *,
    ranks: Range = (5, 7),
    suits: Range = (2, 4),
    hand_size: Range = (1, 3),
    combinations: Range = (3, 6),
    combination_size: Range = (1, 3),
    max_rounds: Range = (2, 3),
    wager: Range | None = None,
    penalty: Range = (0, 1),
) -> Rules:
    """A two-player game with a wager, in which every strength occurs and no threshold rule is near
    perfect play. It is small enough to solve in seconds.

    Each keyword is a whole number, or a range such as `ranks=(8, 9)`, which includes both ends.
    The defaults are those of our lists, whose wager is 1, 2, 3, 4 or 6.
    """
    rng = random.Random(whole_number("seed", seed, 0))
    ranges = {
        "ranks": _range("ranks", ranks, 1, RANKS),
        "suits": _range("suits", suits, 1, SUITS),
        "hand_size": _range("hand_size", hand_size, 1, _MOST_CARDS),
        "combinations": _range("combinations", combinations, 1, MAX_COMBINATIONS),
        "combination_size": _range("combination_size", combination_size, 1, _MOST_CARDS),
        "max_rounds": _range("max_rounds", max_rounds, 1, _MOST_CARDS),
        "wager": _WAGERS if wager is None else _range("wager", wager, 1, 10**6),
        "penalty": _range("penalty", penalty, 0, 10**6),
    }
    faults: Counter[str] = Counter()
    for _ in range(_MOST_DRAWS):
        try:
            rules = _drawn(lambda name: rng.choice(ranges[name]), rng)
        except SmackdownError:  # such as a combination that a higher one hides
            faults["cannot be played"] += 1
            continue
        if not (fault := _fault_of(rules)):
            return rules
        faults[fault] += 1
    found = ", ".join(f"{count:,} {fault}" for fault, count in faults.most_common())
    raise SmackdownError(f"of {_MOST_DRAWS:,} games from these ranges, {found}: try other ranges")


def _range(name: str, given: Range, least: int, most: int) -> Sequence[int]:
    ends = given if isinstance(given, tuple | list) else (given, given)
    numbers = [whole_number(name, it, least, most) for it in ends]
    if len(numbers) != 2 or numbers[0] > numbers[1]:
        raise SmackdownError(f"{name} must be one number, or (least, most), not {shown(given)}")
    return range(numbers[0], numbers[1] + 1)


def _drawn(draw: Callable[[str], int], rng: random.Random) -> Rules:
    """A seed's game depends on the order of these draws."""
    ranks, suits = rng.sample(RANK_NAMES, draw("ranks")), draw("suits")
    ladder = []
    for _ in range(draw("combinations")):
        if (size := draw("combination_size")) > len(ranks) * suits:
            raise SmackdownError("a combination has more cards than the deck")
        ladder.append(rng.sample(ranks * suits, size))
    return Rules(
        wager=draw("wager"),
        penalty=draw("penalty"),
        max_rounds=draw("max_rounds"),
        deck=Deck(ranks, suits, draw("hand_size"), ladder),
    )


def _fault_of(rules: Rules) -> str | None:
    """Why it is not kept, as it would be said of several games."""
    if not solves_in_seconds(rules):
        return "are too large to solve in seconds"
    if not _every_strength_occurs(rules):
        return "have a strength that is too rare or too common"
    if any(it < _LEAST_EXPLOITABILITY for it in threshold_exploitabilities(rules)):
        return "are played too well by a threshold rule"
    return None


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
    if not solves_in_seconds(rules):
        return None
    if why_not_tabular(rules):
        return min(threshold_exploitabilities(rules))
    game = TabularGame(rules)  # which grades all the rules at once
    strengths = read_part(rules.deck, game.observations, "combination").argmax(axis=1)
    answering = is_answering(rules.deck, game.observations)
    every = [strengths >= np.where(answering, calls, bets) for bets, calls in _thresholds(rules)]
    return max(0.0, float(game.exploitability(np.array(every, np.float64)).min()))


def _thresholds(rules: Rules) -> Iterator[tuple[int, int]]:
    """The least strength that declares, and the least that calls."""
    strengths = range(rules.weakest_to_declare, len(rules.deck.ladder) + 1)
    return itertools.product(strengths, strengths if rules.wager else [0])


def threshold_exploitabilities(rules: Rules) -> Iterator[float]:
    """Of each rule that declares from one strength up, and calls from another."""
    tree = PublicTree(rules, symmetric=True)
    for lowest in _thresholds(rules):
        strategies = [
            {
                it: tree.lattice.strengths(it.size) >= lowest[it.answering > 0]
                for it in tree.states(at)
            }
            for at in tree.places
        ]
        yield certify(tree, strategies).exploitability.lower
