"""An agent's evaluation as data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from smackdown_agents.files import Agent
from smackdown_agents.language_model import ModelReport
from smackdown_agents.styles import POPULATIONS_VERSION
from smackdown_env.game.lists import Games
from smackdown_env.solver import Bounds, Mistake
from smackdown_training.evaluation.as_data import as_plain, to_json
from smackdown_training.evaluation.audit import Audit
from smackdown_training.evaluation.exploiter import LowerBound
from smackdown_training.evaluation.regret import Regret
from smackdown_training.matches import Match

if TYPE_CHECKING:  # a list is graded by a `Grader`, which fills in a `Result`
    from smackdown_training.evaluation.lists import ListGrade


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
        exploitability: the solver's; of a list, their mean; or an audit's 95% interval.
        exploiter: a lower bound, where the solver has no figure or where it was asked for.
        games, held_out: of a list, its figures game by game; and of a run, those on `test`.
        audit, regrets, language_model: the reports of those kinds.
        entrant: the agent as it was graded. It is no part of the JSON.
    """

    agent: str
    rules: Games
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
    games: "ListGrade | None" = None
    held_out: "ListGrade | None" = None
    audit: Audit | None = None
    language_model: ModelReport | None = None
    entrant: Agent = field(default=Agent(None), repr=False, compare=False)

    def to_json(self) -> str:
        parts = {
            name: part for name, part in vars(self).items() if name not in ("entrant", "audit")
        }
        about = {"populations_version": POPULATIONS_VERSION} if self.regrets else {}
        return to_json(as_plain(parts) | about | (as_plain(self.audit) or {}))
