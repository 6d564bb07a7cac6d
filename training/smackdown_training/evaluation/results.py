"""An agent's evaluation as data."""

import dataclasses
import warnings
from dataclasses import dataclass, field

from smackdown_agents.files import Agent
from smackdown_agents.language_model import ModelReport
from smackdown_agents.styles import POPULATIONS_VERSION
from smackdown_env.game.lists import GameList
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import for_single_deals
from smackdown_env.solver import Bounds, Mistake, symmetrised
from smackdown_training.evaluation.as_data import as_plain, to_json
from smackdown_training.evaluation.audit import Audit
from smackdown_training.evaluation.exploiter import LowerBound
from smackdown_training.evaluation.regret import Regret
from smackdown_training.matches import Match


@dataclass(frozen=True)
class GameGrade:
    """The exploitability, at one game, of the agent, of `random`, and of the best threshold rule.

    The last is None where it would take long to find.
    """

    name: str
    rules: Rules
    exploitability: Bounds
    random: Bounds | None
    threshold: float | None


@dataclass(frozen=True)
class ListGrade:
    """Over a list. The baselines' figures are None unless every game has them.

    Attributes:
        median: of the agent's figures, or where those are bounds, of their upper ends.
        share_of_random: the mean over games of the agent's figure divided by that of `random`.
        notes: what the agent says of itself at each game, and why any figure is missing.
        name: the list's, if it has one.
        sampled_from: the list's length, if the `games` and all the figures are only a sample of it.
    """

    games: list[GameGrade] = field(repr=False)
    mean: Bounds
    median: float
    random: Bounds | None
    threshold: float | None
    share_of_random: float | None
    notes: list[str] = field(repr=False)
    name: str | None = None
    sampled_from: int | None = None


@dataclass
class Result:
    """One table of opponents. The solver's parts are None where they were not computed."""

    against: list[str]
    simulated: Match | None = None
    exact: Bounds | None = None
    exact_by_place: list[Bounds] | None = None
    best_response: Bounds | None = None
    mistakes: list[Mistake] | None = None


@dataclass
class Evaluation:
    """All that `smackdown evaluate` reports. A part that was not measured is None, or empty.

    Attributes:
        results: of its matches, one for each table of opponents.
        exploitability: the solver's; of a list, their mean; or a 95% interval, from an audit or
            from a sample of a list.
        exploiter: a lower bound, where the solver has no figure or where it was asked for.
        games, held_out: of a list, its figures game by game; and of a run, its held-out list's.
        audit, regrets, language_model: the reports of those kinds.
        entrant: the agent as it was graded. It is no part of the JSON.
    """

    agent: str
    task: Task
    results: list[Result] = field(default_factory=list)
    exploitability: Bounds | None = None
    exploiter: LowerBound | None = None
    notes: list[str] = field(default_factory=list)
    symmetrised: bool = False
    """Whether every figure is of the agent's symmetrised form."""
    caveat: str | None = None
    """How the agent plays these rules, if it was made for others."""
    regrets: dict[str, Regret] = field(default_factory=dict)
    """By opponent. The other figures of a run on series are of a series' first deal."""
    series: int | None = None
    games: ListGrade | None = None
    held_out: ListGrade | None = None
    audit: Audit | None = None
    language_model: ModelReport | None = None
    entrant: Agent = field(default=Agent(None), repr=False, compare=False)

    @property
    def rules(self) -> Rules | GameList:
        return self.task.rules

    def note(self, text: str) -> None:
        """Say it now, and keep it."""
        if text not in self.notes:
            self.notes.append(text)
            warnings.warn(text, stacklevel=1)

    def symmetrise(self) -> None:
        """From here on the agent is its symmetrised form, unless it is symmetric already."""
        if not (policy := self.entrant.policy).symmetric:
            policy = symmetrised(for_single_deals(policy), self.task.games[0])
            self.agent, self.symmetrised = f"symmetrised({self.agent})", True
            self.entrant = dataclasses.replace(self.entrant, policy=policy, name=self.agent)

    def to_json(self) -> str:
        left_out = "task", "entrant", "audit"
        parts = {name: part for name, part in vars(self).items() if name not in left_out}
        parts = {"agent": self.agent, "rules": self.rules} | parts
        about = {"populations_version": POPULATIONS_VERSION} if self.regrets else {}
        return to_json(as_plain(parts) | about | (as_plain(self.audit) or {}))
