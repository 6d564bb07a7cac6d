"""The figures of one policy at one game: by simulated matches, and by the solver where it can."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from smackdown_env import solver
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import Bounds, mean_of
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.progress import Progress, part_of
from smackdown_env.solver.core.tree import whole_game
from smackdown_env.solver.grading.review import review
from smackdown_env.solver.limits import TOLERANCE, Limits, is_quick, quick_horizon, why_not_exact
from smackdown_training.console import progress_bar
from smackdown_training.evaluation.exploiter import LowerBound, exploit
from smackdown_training.evaluation.results import Result
from smackdown_training.matches import play_match

_MISTAKES = 5


@dataclass(frozen=True)
class Grader:
    """A *table* has the opponents' policies: one for all the other seats, or one for each.

    With no `tolerance`, the solver gives the best bounds that it can reach in seconds.
    """

    rules: Rules
    policy: PlainPolicy
    deals: int = 0
    seed: int = 0
    tolerance: float | None = None
    quiet: bool = True

    def simulate(self, names: list[str], table: Sequence[PlainPolicy]) -> Result:
        match = play_match(self.rules, self.policy, table, deals=self.deals, seed=self.seed)
        return Result(names, match)

    def why_not_exact(self, table: Sequence[PlainPolicy] = ()) -> str | None:
        if any(map(is_actor, policies := [self.policy, *table])):
            return "an actor plays, and the solver needs policies"
        return why_not_exact(self.rules, all(it.symmetric for it in policies))

    def solve(self, result: Result, table: Sequence[PlainPolicy], mistakes: bool = True) -> None:
        """Add the policy's values by place; and against one opponent, its `mistakes`."""
        alike, players = all(it is table[0] for it in table), self.rules.num_players
        with self._bar(f"Working out the result against {', '.join(result.against)}") as progress:
            if alike and (mistakes or players > 2):
                self.add_mistakes(result, table[0], progress)
            if not result.exact_by_place:
                result.exact_by_place = [
                    self._value_in(at, table, progress) for at in range(players)
                ]
        result.exact = mean_of(*result.exact_by_place)

    def add_mistakes(self, result: Result, opponent: PlainPolicy, progress: Progress) -> None:
        """With the best response to the opponent. At a larger table, one pass gives values too."""
        rules, mine = self.rules, self.policy
        if rules.num_players > 2:
            found = review(rules, mine, opponent, Limits(**self._limits(), progress=progress))
            result.exact_by_place, result.best_response = found.wins, found.best
            result.mistakes = found.mistakes[:_MISTAKES]
        else:
            result.best_response = solver.exploitability(rules, opponent, **self._limits(opponent))
            limits = self._limits(mine, opponent)
            result.mistakes = solver.mistakes(rules, mine, opponent, **limits)[:_MISTAKES]

    def _value_in(self, place: int, table: Sequence[PlainPolicy], progress: Progress) -> Bounds:
        clockwise = [self.policy, *table]
        by_place = [clockwise[at - place] for at in range(len(clockwise))]
        share = part_of(progress, place, len(by_place))
        return solver.values(self.rules, by_place, progress=share, **self._limits(*by_place))[place]

    def exploitability(self) -> Bounds | None:
        if self.why_not_exact():
            return None
        with self._bar("Working out its exploitability") as progress:
            limits = self._limits(self.policy)
            return solver.exploitability(self.rules, self.policy, progress=progress, **limits)

    def lower_bound(self, steps: int) -> LowerBound:
        with progress_bar("Training an exploiter", self.quiet) as progress:
            size = {"steps": steps, "deals": self.deals or 1_000_000, "seed": self.seed}
            return exploit(self.rules, self.policy, progress=progress, **size)

    def _limits(self, *policies: PlainPolicy) -> dict[str, Any]:
        if self.tolerance is not None:
            return {"tolerance": self.tolerance}
        if self.rules.num_players > 2:
            return {}
        return {"tolerance": TOLERANCE / 2, "horizon": quick_horizon(self.rules, policies)}

    def _bar(self, title: str) -> AbstractContextManager[Progress]:
        """At two players only a long game takes time, and nothing measures the share done."""
        is_long = quick_horizon(self.rules, [self.policy]) < whole_game(self.rules)
        quiet = self.quiet or (is_quick(self.rules) and not is_long)
        return progress_bar(title, quiet, measured=self.rules.num_players > 2)
