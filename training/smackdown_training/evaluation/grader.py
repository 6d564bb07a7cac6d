"""Grading an agent: by simulated matches, and by the solver wherever it can."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from smackdown_env import solver
from smackdown_env.game.rules import Rules
from smackdown_env.intervals import mean_of
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.progress import no_progress, part_of
from smackdown_env.solver import Bounds
from smackdown_env.solver.grading.review import review
from smackdown_env.solver.limits import TOLERANCE, Limits, is_quick, quick_horizon, why_not_exact
from smackdown_training.evaluation.exploiter import LowerBound, exploit
from smackdown_training.evaluation.results import Result
from smackdown_training.matches import Match, play_match

_MISTAKES = 5

Opposition = Sequence[tuple[str, PlainPolicy]]
"""Named opponents: one for all the other seats, or one for each."""

Watch = Callable[[str], AbstractContextManager[Any]]
"""Given the title of slow work, it yields a function to tell of the share that is done."""


def unwatched(title: str) -> AbstractContextManager[Any]:
    return nullcontext()


@dataclass(frozen=True)
class Grader:
    """With no `tolerance`, the solver gives the best bounds that it can reach in seconds."""

    rules: Rules
    policy: PlainPolicy
    deals: int = 0
    seed: int = 0
    tolerance: float | None = None
    watch: Watch = unwatched

    def _limits(self, *policies: PlainPolicy) -> dict[str, Any]:
        if self.tolerance is not None:
            return {"tolerance": self.tolerance}
        if self.rules.num_players > 2:
            return {}
        return {"tolerance": TOLERANCE / 2, "horizon": quick_horizon(self.rules, policies)}

    def _watching(self, title: str) -> AbstractContextManager[Any]:
        return nullcontext() if is_quick(self.rules) else self.watch(title)

    def why_not_exact(self, table: Opposition = ()) -> str | None:
        policies = [self.policy, *(policy for _, policy in table)]
        if any(map(is_actor, policies)):
            return "an actor plays, and the solver needs policies"
        return why_not_exact(self.rules, all(it.symmetric for it in policies))

    def simulate(self, table: Opposition) -> Match:
        policies = [policy for _, policy in table]
        return play_match(self.rules, self.policy, policies, deals=self.deals, seed=self.seed)

    def solve(self, table: Opposition, result: Result, values: bool, mistakes: bool) -> None:
        """Add the agent's `values` by place; and against one opponent, its `mistakes`."""
        rules, mine, theirs = self.rules, self.policy, table[0][1]
        alike = all(policy is theirs for _, policy in table)
        with self._watching(f"Solving against {', '.join(result.against)}") as progress:
            if alike and rules.num_players > 2:  # one pass gives everything
                found = review(rules, mine, theirs, Limits(**self._limits(), progress=progress))
                result.exact_by_place, result.best_response = found.wins, found.best
                result.mistakes = found.mistakes[:_MISTAKES]
            elif values:
                places = range(rules.num_players)
                result.exact_by_place = [self._value_in(at, table, progress) for at in places]
            if progress:
                progress(1)
        if result.exact_by_place:
            result.exact = mean_of(*result.exact_by_place)
        if mistakes and rules.num_players == 2:
            limits = self._limits(mine, theirs)
            result.best_response = solver.exploitability(rules, theirs, **self._limits(theirs))
            result.mistakes = solver.mistakes(rules, mine, theirs, **limits)[:_MISTAKES]

    def _value_in(self, place: int, table: Opposition, progress: Any) -> Bounds:
        clockwise = [self.policy, *(policy for _, policy in table)]
        by_place = [clockwise[at - place] for at in range(len(clockwise))]
        share = part_of(progress or no_progress, place, len(by_place))
        return solver.values(self.rules, by_place, progress=share, **self._limits(*by_place))[place]

    def exploitability(self) -> Bounds:
        with self._watching("Finding the best response") as progress:
            limits = self._limits(self.policy)
            found = solver.exploitability(self.rules, self.policy, progress=progress, **limits)
            if progress:
                progress(1)
        return found

    def lower_bound(self, steps: int) -> LowerBound:
        with self.watch("Training an exploiter") as progress:
            size = {"steps": steps, "deals": self.deals or 1_000_000, "seed": self.seed}
            return exploit(self.rules, self.policy, progress=progress, **size)
