"""An agent's evaluation: simulated matches, and at two players the solver's figures too."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from smackdown_agents.storage import FORMAT_VERSION
from smackdown_env import solver
from smackdown_env.combinations import Combination
from smackdown_env.policy import Policy, is_symmetric
from smackdown_env.rules import Rules
from smackdown_env.solver import Bounds, Mistake
from smackdown_env.solver.bounds import mean_of, negated
from smackdown_env.solver.horizons import quick_horizon
from smackdown_training.matches import Match, Score, play_match

_TOLERANCE = 5e-4
_MISTAKES = 5


@dataclass
class Result:
    """One table of opponents. The solver's parts are None where they were not computed."""

    against: list[str]
    simulated: Match
    exact: Bounds | None = None
    exact_by_place: list[Bounds] | None = None
    best_response: Bounds | None = None
    mistakes: list[Mistake] | None = None


@dataclass
class Exploiter:
    steps: int
    score: Score
    lower_bound: float
    """On what a best response wins: the low end of the score's 95% interval."""


@dataclass
class Evaluation:
    agent: str
    rules: Rules
    results: list[Result]
    exploitability: Bounds | None
    exploiter: Exploiter | None = None
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        return versioned_json(self)


def versioned_json(record: object) -> str:
    data = {"format_version": FORMAT_VERSION, **_plain(record)}
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, Bounds):
        return {**value._asdict(), "exact": value.exact}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.name if isinstance(value, Combination) else value


def exploitability_in_passing(rules: Rules, policy: Policy, horizon: int | None = None) -> Bounds:
    """Exact for a game as short as `trap`, and bounds for a longer one, in about a second."""
    horizon = horizon or (12 if is_symmetric(policy) else 10)
    return solver.exploitability(rules, policy, tolerance=0, horizon=horizon)


@dataclass(frozen=True)
class Grader:
    """With no `tolerance`, the solver gives the best bounds that it can reach in seconds."""

    rules: Rules
    policy: Policy
    deals: int
    seed: int
    exact: bool = True
    tolerance: float | None = None

    @property
    def _solvable(self) -> bool:
        return self.exact and self.rules.num_players == 2

    def _limits(self, *policies: Policy) -> dict[str, Any]:
        if self.tolerance is not None:
            return {"tolerance": self.tolerance}
        return {"tolerance": _TOLERANCE, "horizon": quick_horizon(self.rules, policies)}

    def against(self, table: Sequence[tuple[str, Policy]], review: bool = True) -> Result:
        """`table` names one policy for all other seats, or one for each."""
        rules, mine, (names, policies) = self.rules, self.policy, zip(*table, strict=True)
        seats = policies[0] if len(policies) == 1 else policies
        result = Result(
            list(names), play_match(rules, mine, seats, deals=self.deals, seed=self.seed)
        )
        if self._solvable:
            theirs = policies[0]
            limits = self._limits(mine, theirs)
            first = solver.value(rules, mine, theirs, **limits)
            second = negated(solver.value(rules, theirs, mine, **limits))
            result.exact, result.exact_by_place = mean_of(first, second), [first, second]
            if review:
                result.best_response = solver.exploitability(rules, theirs, **self._limits(theirs))
                result.mistakes = solver.mistakes(rules, mine, theirs, **limits)[:_MISTAKES]
        return result

    def evaluation(self, name: str, results: list[Result], notes: Sequence[str] = ()) -> Evaluation:
        bounds = None
        if self._solvable:
            bounds = solver.exploitability(self.rules, self.policy, **self._limits(self.policy))
        return Evaluation(name, self.rules, results, bounds, notes=list(notes))

    def exploited(self, steps: int) -> Exploiter:
        from smackdown_training.learning.exploiter import train_exploiter  # loads torch

        rival = train_exploiter(self.rules, self.policy, steps, self.seed)
        # Other decks than it was trained on, so that the score is a fair one.
        match = play_match(self.rules, rival, self.policy, deals=self.deals, seed=self.seed + 1)
        return Exploiter(steps, match.overall, match.overall.mean - match.overall.margin)
