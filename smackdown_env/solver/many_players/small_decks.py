"""One place's terminal values at a table of any size, for a small deck and any policies.

A showdown is a mean over the others' hands, which may share no card with each other or with mine.
Write each player's weights as a polynomial, with a variable for each rank and a hand's counts for
the powers. Hands that share no card are then just the terms of the product in which no rank is used
more often than the deck has it. The Fourier transform turns that product into one of plain arrays.

Say that the deck has `n` ranks in `s` suits, and `N` cards in all.

1. Weights as polynomials. Give each rank a variable. A hand `h` is its `n` counts, `x^h` is the
   monomial with those powers, and `h!` is the product of the counts' factorials. A weight `w` over
   hands of `b` cards becomes the sum of `w(h) * b!/h! * x^h / n^b`. The `R` cards in no hand
   become `(mean of x)^R`.
2. A mean is a coefficient. Multiply the others' polynomials and that last one. If I hold `h`, of
   `a` cards, the other cards have the counts `s - h`. My mean is the coefficient at `s - h`, times
   `(s - h)! * n^(N - a) / (N - a)!`.
3. Multiply point by point. Every term has the same total degree, so the last rank's variable can
   be fixed at 1. A fast Fourier transform evaluates the others at the `(s + 1)`th roots of unity,
   where a product of polynomials is a product of numbers. A power above `s` wraps round, but lands
   on a coefficient that would need more of the last rank than the deck has, and is never read.
4. Who wins. Split each weight by the hand's strength, and count a player who folded as below every
   strength. For each strength, keep three running products over the opponents: that all are below
   it; that exactly one is at it, and the rest below; and that all are below it, times the number
   who folded. I win by the first at my own strength, less a wager for each folder by the third. I
   lose by the second at any higher strength.

The transform has `(s + 1)^(n - 1)` points, and time and memory grow with that. Seven ranks in four
suits have 15,625, so every generated game is within reach. A deck that would need more than
`memory_gb` is refused at once.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.special import factorial

from smackdown_env.game.cards import parse_cards
from smackdown_env.game.deck import Deck
from smackdown_env.game.rules import Rules, payoff_range, payoffs, per_deal
from smackdown_env.progress import Progress, no_progress
from smackdown_env.solver.core.lattice import Floats, Indices, Lattice, lattice_of
from smackdown_env.solver.core.tree import PublicState, PublicTree, Reach, whole_game

Spectra = NDArray[np.complex128]
"""Polynomials, a row each, as their values at the roots of unity."""

FOLDED = 0  # a hand comes to a showdown at this level, or else at 1 more than its strength


def points_of(deck: Deck) -> int:
    """Every term has the same total degree, so the last rank needs no variable of its own."""
    return int((deck.suits + 1) ** (len(deck.ranks) - 1))


def gigabytes(rules: Rules) -> float:
    """An upper estimate: a dozen arrays with a row for each level, the strategies and reaches."""
    deck, players = rules.deck, rules.num_players
    hands = lattice_of(deck, False).count_up_to(whole_game(rules))
    return 8 * (12 * (len(deck.ladder) + 2) * points_of(deck) + (30 + 3 * players**2) * hands) / 1e9


def effort(rules: Rules) -> int:
    """Of one pass over every place, in points transformed. A second does 20 million or more."""
    transforms = (rules.turns + 1) * rules.num_players**2 * (len(rules.deck.ladder) + 1)
    return transforms * (points_of(rules.deck) + 300)  # with the overhead of a call


class Polynomials:
    """To and from the polynomials of one deck, for hands that are numbered as in `lattice`."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice, self._deck = lattice, lattice.deck
        self._ranks = parse_cards(self._deck.ranks)
        # A deck of one rank has no variable, and so a single point.
        self._shape = (self._deck.suits + 1,) * (len(self._ranks) - 1) or (1,)
        self._axes = range(1, 1 + len(self._shape))
        self._terms = lru_cache(maxsize=None)(self._terms_of)
        self._readings = lru_cache(maxsize=None)(self._readings_of)
        one_card = self._cells(np.eye(len(self._ranks), dtype=np.int64))
        any_card = np.bincount(one_card, minlength=math.prod(self._shape)) / len(self._ranks)
        self.any_card = self._transformed(any_card[None])
        """The mean of the variables. Its nth power stands for n cards that are in no hand."""

    def _cells(self, counts: NDArray[Any]) -> Indices:
        """Where the coefficient of each of these hands lies."""
        return np.asarray(
            counts[:, :-1] @ (self._deck.suits + 1) ** np.arange(len(self._ranks) - 1)
        )

    def _terms_of(self, size: int) -> tuple[Indices, Indices, Floats]:
        """For every hand, twins too: its number in the lattice, its cell, and size! / hand!, over
        the number of ranks to that power. That divisor only keeps the numbers near 1."""
        every = lattice_of(self._deck, False)
        counts = every.counts(size, np.arange(every.count(size)))
        own = counts[:, self._ranks]
        scale = math.factorial(size) / len(self._ranks) ** size / factorial(own).prod(axis=1)
        return self._lattice.number(counts), self._cells(own), scale

    def _readings_of(self, size: int) -> tuple[Indices, Floats]:
        """For each hand of mine: the cell of all the other cards, and what makes its coefficient a
        mean over the ways to deal them."""
        counts = self._lattice.counts(size, np.arange(self._lattice.count(size)))
        rest, others = self._deck.suits - counts[:, self._ranks], self._deck.size - size
        scale = len(self._ranks) ** others / math.factorial(others)
        return self._cells(rest), scale * factorial(rest).prod(axis=1)

    def _transformed(self, coefficients: Floats) -> Spectra:
        return np.asarray(fft.rfftn(coefficients.reshape(-1, *self._shape), axes=self._axes))

    def of(self, size: int, staying: Floats, folding: Floats | None = None) -> Spectra:
        """A player's weights for its hands of one size, with a row for each level."""
        numbers, cells, scale = self._terms(size)
        coefficients = np.zeros((1 + len(self._deck.ladder), math.prod(self._shape)))
        coefficients[1 + self._lattice.strengths(size)[numbers], cells] = staying[numbers] * scale
        if folding is not None:
            coefficients[FOLDED, cells] = folding[numbers] * scale
        return self._transformed(coefficients)

    def means(self, size: int, spectra: Spectra) -> Floats:
        """`[row, hand]`: each product of the others' polynomials, as a mean for each hand of mine.

        A power above the number of suits wraps round. It lands on a coefficient that would need
        more of the last rank than the deck has, and so is never read.
        """
        cells, scale = self._readings(size)
        coefficients = fft.irfftn(spectra, self._shape, axes=self._axes).reshape(len(spectra), -1)
        return np.asarray(coefficients[:, cells] * scale)


polynomials_of = lru_cache(maxsize=8)(Polynomials)


class SmallDeckValues:
    """The `ValuesAndBeliefs` of `place`, given the reach of every other."""

    def __init__(
        self,
        tree: PublicTree,
        place: int,
        reaches: Sequence[Reach] | Mapping[int, Reach],
        progress: Progress = no_progress,
    ) -> None:
        self._tree, self._place, self._reaches = tree, place, reaches
        self._rules, self._polynomials = per_deal(tree.rules), polynomials_of(tree.lattice)
        self._others = [other for other in tree.places if other != place]
        self._progress = progress

    def declaring(self, size: int) -> Floats:
        return self._showdown(PublicState(size).turn(self._rules, self._place), self._place)[0]

    def answering(self, state: PublicState) -> tuple[Floats, Floats]:
        return self._showdown(*self._when(state))

    def showing(self, size: int) -> Floats:
        total = np.zeros(self._tree.lattice.count(size))
        for state in self._tree.facing(self._place, size):
            total += self.answering(state)[0]  # as if all had to call
        return total

    def at_horizon(self) -> Floats:
        last = self._tree.turns - 1
        if self._tree.whole:
            return self._showdown(last, None)[0][None]
        return np.outer(payoff_range(self._rules), self._their_reach(last, None)[0])

    def counterfactual_reach(self, state: PublicState) -> Floats:
        return np.asarray(self._their_reach(*self._when(state))[0])

    def beliefs(self, state: PublicState) -> dict[int, Floats]:
        return {it: self._their_reach(*self._when(state), by_strength=it).T for it in self._others}

    def _when(self, state: PublicState) -> tuple[int, int | None]:
        return state.turn(self._rules, self._place), state.declarer(self._rules, self._place)

    def _held(self, other: int, turn: int, declarer: int | None, answered: bool) -> Spectra:
        """Another player's reach probability of each hand, by its level."""
        reach, size = self._reaches[other], self._rules.hand_sizes(turn + 1)[other]
        if other == declarer:
            return self._polynomials.of(size, reach.declared[size])
        if declarer is None or not answered:
            return self._polynomials.of(size, reach.passed[size])
        calls = reach.called[PublicState(size, (declarer - other) % self._rules.num_players)]
        return self._polynomials.of(size, calls, folding=reach.passed[size] - calls)

    def _stock(self, turn: int) -> Spectra:
        return self._polynomials.any_card ** (self._rules.deck.size - self._rules.dealt - turn - 1)

    def _their_reach(
        self, turn: int, declarer: int | None, by_strength: int | None = None
    ) -> Floats:
        """That they bring play here: one row, or one for each strength of one of them."""
        product = self._stock(turn)
        for other in self._others:
            held = self._held(other, turn, declarer, answered=False)
            product = product * (held[1:] if other == by_strength else held.sum(axis=0))
        return self._polynomials.means(self._rules.hand_sizes(turn + 1)[self._place], product)

    def _showdown(self, turn: int, declarer: int | None) -> tuple[Floats, Floats]:
        """What each hand of mine gets by showing, and by folding, if the deal ends in this turn.

        For each level there are three running products over the opponents: that all are below it;
        that just one is at it, and the rest below; and that all are below it, times the number of
        them who have folded.
        """
        rules, place, wager = self._rules, self._place, self._rules.wager
        self._progress(1 - turn / self._tree.turns)  # the solver works back from the end
        all_below: Any = self._stock(turn)
        just_one: Any = 0
        folders: Any = 0
        for other in self._others:
            held = self._held(other, turn, declarer, answered=bool(wager))
            at, below = held[1:], held[:-1].cumsum(axis=0)
            just_one = just_one * below + all_below * at
            folders = folders * below + all_below * held[FOLDED]
            all_below = all_below * below

        # I am beaten if one alone is at any level above mine. If two share it, the deal is void.
        from_here_up = just_one[::-1].cumsum(axis=0)[::-1]
        win = payoffs(rules, place, declarer)[place]  # if all call; each folder pays a wager less
        loss = -payoffs(rules, self._others[0], declarer)[place]
        showing = win * all_below - wager * folders - loss * (from_here_up - just_one)
        size = rules.hand_sizes(turn + 1)[place]
        means = self._polynomials.means(size, np.concatenate([showing, -from_here_up[:1]]))
        strengths = self._tree.lattice.strengths(size)
        return means[strengths, np.arange(len(strengths))], means[-1]
