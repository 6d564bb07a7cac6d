"""The game over a lattice: one pass forward for a player's reach, and one back for its values.

Values are counterfactual: they carry the chance that no other player has declared yet.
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


class Choice(NamedTuple):
    """When a player chooses.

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


Plan = Mapping[Choice, NDArray[Any]]
"""For one place: at each choice, the chance of declaring or calling with each hand."""

Decide = Callable[[Choice, Floats, Floats], Floats]
"""(choice, value of declaring or calling, value of passing or folding) -> value of the hand.

The last two have a row for each bound, the lower first, or a single row if they are exact.
"""


Progress = Callable[[float], None]
"""It is told, now and then, the share of the work that is done."""

Watch = Callable[[Choice, Floats, Floats], None]
"""It is shown what a `Decide` is given."""


class Reach(NamedTuple):
    """By hand size or choice, the chance that a player gets to do this with each hand."""

    declared: dict[int, Floats]
    passed: dict[int, Floats]
    called: dict[Choice, Floats]


class Prospects(Protocol):
    """What each way of ending a deal is worth to each hand of one place, given the others' play."""

    def declaring(self, size: int) -> Floats: ...

    def showing(self, size: int) -> Floats:
        """With no wager: another player declares while I hold `size` cards."""

    def answering(self, choice: Choice) -> tuple[Floats, Floats]:
        """Another player makes a wager, and I call, or fold."""

    def at_horizon(self) -> Floats:
        """Nobody declares. One row if that is the end of the deal, else a row for each bound."""


class FullProspects(Prospects, Protocol):
    """Prospects that can also say what lies behind one choice, so that a hand can be explained."""

    def arriving(self, choice: Choice) -> Floats:
        """For each hand of mine, the chance that the others let play come to this choice."""

    def opposing(self, choice: Choice) -> dict[int, Floats]:
        """For each other place, `arriving` with a column for each strength that it may hold."""


def whole_game(rules: Rules) -> int:
    """The horizon that leaves nothing out."""
    return rules.deck.hand_size + rules.rounds


class Scope:
    """The game as far as hands of `horizon` cards. Beyond that, only bounds are known."""

    def __init__(self, rules: Rules, symmetric: bool, horizon: int | None = None) -> None:
        self.rules, self.lattice = rules, lattice_of(rules.deck, symmetric)
        self.hand_size = rules.deck.hand_size
        self.horizon = horizon = horizon or whole_game(rules)
        self.places = range(rules.num_players)
        self.turns = min(rules.turns, (horizon - self.hand_size) * rules.num_players)
        self.whole = self.turns == rules.turns

    def largest(self, place: int) -> int:
        return self.rules.hand_sizes(self.turns)[place]

    def choices(self, place: int) -> list[Choice]:
        """In the order of play."""
        choices = []
        for size in range(self.hand_size, self.largest(place) + 1):
            if size > self.hand_size:
                choices.append(Choice(size))
            choices += self._answers(place, size)
        return choices

    def _answers(self, place: int, size: int) -> list[Choice]:
        """The wagers that `place` may face while it holds `size` cards."""
        every = (Choice(size, after) for after in self.places[1:] if self.rules.wager)
        return [choice for choice in every if 0 <= choice.turn(self.rules, place) < self.turns]

    def allowed(self, size: int) -> NDArray[np.bool_]:
        """The hands that may declare."""
        return self.lattice.strengths(size) >= self.rules.weakest_to_declare

    def reach(self, plan: Plan, extra: Plan | None = None) -> Reach:
        """`extra` is added to the chance of getting to each choice and saying yes."""
        reach = Reach({}, {self.hand_size: np.ones(self.lattice.count(self.hand_size))}, {})
        for choice in sorted(plan):
            size, chance, more = choice.size, plan[choice], extra[choice] if extra else 0
            if choice.answering:
                reach.called[choice] = reach.passed[size] * chance + more
            else:
                arrives = self.lattice.mean_of_subsets(size, reach.passed[size - 1])
                reach.declared[size] = arrives * chance + more
                reach.passed[size] = arrives - reach.declared[size]
        return reach

    def work_back(
        self, place: int, prospects: Prospects, decide: Decide, ending: Floats | None = None
    ) -> Floats:
        """What each dealt hand is worth. An `ending` stands in for the prospects at the horizon."""
        passing = prospects.at_horizon() if ending is None else ending.copy()
        for size in reversed(range(self.hand_size, self.largest(place) + 1)):
            # Until my next turn, another player may declare.
            for choice in self._answers(place, size):
                calling, folding = prospects.answering(choice)
                passing += decide(choice, calling, np.array([folding]))
            if not self.rules.wager:
                passing += prospects.showing(size)
            if size > self.hand_size:
                values = decide(Choice(size), prospects.declaring(size), passing)
                passing = np.array([self.lattice.mean_of_supersets(size - 1, it) for it in values])
        return passing

    def play(
        self,
        place: int,
        prospects: Prospects,
        plan: Plan | None = None,
        watch: Watch | None = None,
        ending: Floats | None = None,
    ) -> tuple[Bounds, Plan]:
        """What `place` wins by `plan`, and that plan. With none, it plays the best response, whose
        plan wins at least the lower bound.

        Every figure for what a choice is worth comes from what `watch` is shown here.
        """
        best = {}

        def decide(choice: Choice, declaring: Floats, passing: Floats) -> Floats:
            if watch:
                watch(choice, declaring, passing)
            if plan is not None:
                return passing + plan[choice] * (declaring - passing)
            allowed = self.allowed(choice.size)
            best[choice] = allowed & (declaring >= passing[0])
            return np.where(allowed, np.maximum(passing, declaring), passing)

        dealt = self.work_back(place, prospects, decide, ending)
        totals = (dealt * self.lattice.chances(self.hand_size)).sum(axis=1).tolist()
        rounding = ROUNDING if len(totals) > 1 else 0
        return Bounds(totals[0] - rounding, totals[-1] + rounding), best if plan is None else plan


def exploitability_from(wins: Sequence[Bounds]) -> Bounds:
    """The mean over places. Copying a policy wins 0 from it, so a best response wins no less.

    An upper bound below 0 by more than rounding would be our mistake, and is left for all to see.
    """
    lower, upper = mean_of(*wins)
    return Bounds(lower, upper) if upper < -ROUNDING else Bounds(max(0.0, lower), max(0.0, upper))
