"""The game's public tree, with an array over one player's hands at each node.

A public state and a hand make an information state. A pass forward gives a player's own reach
probabilities. A pass back gives its counterfactual values: each is an expected payoff, times the
probability that the others let play get there.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from smackdown_env.game.choices import turn_of
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.solver.core.lattice import Floats, lattice_of

ROUNDING = 1e-10  # added to each side of bounds, so that they hold in floating point too


class PublicState(NamedTuple):
    """All that is public when the player in a given place is to act.

    Attributes:
        size: how many cards it holds.
        answering: 0 on its own turn. When it faces a wager, how many places after it the declarer
            sits, which at two players is always 1.
    """

    size: int
    answering: int = 0

    def declarer(self, rules: Rules, place: int) -> int | None:
        return (place + self.answering) % rules.num_players if self.answering else None

    def turn(self, rules: Rules, place: int) -> int:
        return int(turn_of(rules, self.size, place, self.declarer(rules, place)))


Strategy = Mapping[PublicState, NDArray[Any]]
"""One place's policy: by public state, the probability of declaring or calling with each hand."""

Backup = Callable[[PublicState, Floats, Floats], Floats]
"""(state, value of declaring or calling, value of passing or folding) -> value of the hand.

All are counterfactual. The last two have a row for each bound, the lower first, or a single
row if they are exact.
"""

Visit = Callable[[PublicState, Floats, Floats], None]
"""It is shown what a `Backup` is given. Every action value that we report comes from here."""


class Reach(NamedTuple):
    """By hand size or state, a player's own reach probability of each hand after each action."""

    declared: dict[int, Floats]
    passed: dict[int, Floats]
    called: dict[PublicState, Floats]


class TerminalValues(Protocol):
    """For each hand of one place, the counterfactual value of each way that a deal can end."""

    def declaring(self, size: int) -> Floats: ...

    def showing(self, size: int) -> Floats:
        """With no wager: another player declares while I hold `size` cards."""

    def answering(self, state: PublicState) -> tuple[Floats, Floats]:
        """Another player makes a wager, and I call, or fold."""

    def at_horizon(self) -> Floats:
        """Nobody declares. One row if that is the end of the deal, else a row for each bound."""


class ValuesAndBeliefs(TerminalValues, Protocol):
    """Terminal values, and how play comes to a public state, so that a hand can be explained."""

    def counterfactual_reach(self, state: PublicState) -> Floats:
        """For each hand of mine, the probability that the others let play come to this state."""

    def beliefs(self, state: PublicState) -> dict[int, Floats]:
        """For each other place, `counterfactual_reach` with a column for each strength that it may
        hold. A row, once normalised, is my belief with that hand."""


def whole_game(rules: Rules) -> int:
    """The horizon that leaves nothing out."""
    return rules.deck.hand_size + rules.rounds


class PublicTree:
    """It is depth-limited, to hands of `horizon` cards. Beyond that, only bounds are known."""

    def __init__(self, rules: Rules, symmetric: bool, horizon: int | None = None) -> None:
        self.rules, self.lattice = rules, lattice_of(rules.deck, symmetric)
        self.hand_size = rules.deck.hand_size
        self.horizon = horizon = horizon or whole_game(rules)
        self.places = range(rules.num_players)
        self.turns = min(rules.turns, (horizon - self.hand_size) * rules.num_players)
        self.whole = self.turns == rules.turns

    def largest(self, place: int) -> int:
        return self.rules.hand_sizes(self.turns)[place]

    def states(self, place: int) -> list[PublicState]:
        """Those at which `place` acts, in the order of play."""
        states = []
        for size in range(self.hand_size, self.largest(place) + 1):
            if size > self.hand_size:
                states.append(PublicState(size))
            if self.rules.wager:
                states += self.facing(place, size)
        return states

    def facing(self, place: int, size: int) -> list[PublicState]:
        """Where another player may declare while `place` holds `size` cards."""
        every = (PublicState(size, after) for after in self.places[1:])
        return [state for state in every if 0 <= state.turn(self.rules, place) < self.turns]

    def allowed(self, size: int) -> NDArray[np.bool_]:
        """The hands that may declare."""
        return self.lattice.strengths(size) >= self.rules.weakest_to_declare

    def reach(self, strategy: Strategy, extra: Strategy | None = None) -> Reach:
        """`extra` is added to the probability of reaching each state, and declaring or calling."""
        reach = Reach({}, {self.hand_size: np.ones(self.lattice.count(self.hand_size))}, {})
        for state in sorted(strategy):
            size, chance, more = state.size, strategy[state], extra[state] if extra else 0
            if state.answering:
                reach.called[state] = reach.passed[size] * chance + more
            else:
                arrives = self.lattice.mean_of_subsets(size, reach.passed[size - 1])
                reach.declared[size] = arrives * chance + more
                reach.passed[size] = arrives - reach.declared[size]
        return reach

    def backward_pass(
        self, place: int, terminals: TerminalValues, backup: Backup, ending: Floats | None = None
    ) -> Bounds:
        """The value of the deal to `place`. An `ending` stands in for the values at the horizon."""
        passing = terminals.at_horizon() if ending is None else ending.copy()
        for size in reversed(range(self.hand_size, self.largest(place) + 1)):
            # Until my next turn, another player may declare.
            if self.rules.wager:
                for state in self.facing(place, size):
                    calling, folding = terminals.answering(state)
                    passing += backup(state, calling, np.array([folding]))
            else:
                passing += terminals.showing(size)
            if size > self.hand_size:
                values = backup(PublicState(size), terminals.declaring(size), passing)
                passing = np.array([self.lattice.mean_of_supersets(size - 1, it) for it in values])
        totals = (passing * self.lattice.chances(self.hand_size)).sum(axis=1).tolist()
        rounding = ROUNDING if len(totals) > 1 else 0
        return Bounds(totals[0] - rounding, totals[-1] + rounding)

    def value(
        self,
        place: int,
        terminals: TerminalValues,
        strategy: Strategy,
        visit: Visit = lambda *_: None,
        ending: Floats | None = None,
    ) -> Bounds:
        """What `place` wins by `strategy`."""

        def backup(state: PublicState, declaring: Floats, passing: Floats) -> Floats:
            visit(state, declaring, passing)
            return passing + strategy[state] * (declaring - passing)

        return self.backward_pass(place, terminals, backup, ending)

    def best_response(
        self,
        place: int,
        terminals: TerminalValues,
        visit: Visit = lambda *_: None,
        ending: Floats | None = None,
    ) -> tuple[Bounds, Strategy]:
        """The most that `place` can win, and a strategy that wins at least the lower bound."""
        best = {}

        def backup(state: PublicState, declaring: Floats, passing: Floats) -> Floats:
            visit(state, declaring, passing)
            allowed = self.allowed(state.size)
            best[state] = allowed & (declaring >= passing[0])
            return np.where(allowed, np.maximum(passing, declaring), passing)

        return self.backward_pass(place, terminals, backup, ending), best


def exploitability_from(wins: Sequence[Bounds]) -> Bounds:
    """The mean over places. Copying a policy wins 0 from it, so a best response wins no less.

    An upper bound below 0 by more than rounding would be our mistake, and is left for all to see.
    """
    lower, upper = mean_of(*wins)
    return Bounds(lower, upper) if upper < -ROUNDING else Bounds(max(0.0, lower), max(0.0, upper))
