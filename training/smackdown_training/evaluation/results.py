"""An agent's evaluation as data, and any report as JSON."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.rules import Rules
from smackdown_env.solver import Bounds, Mistake, Worth
from smackdown_env.storage import VERSIONS
from smackdown_training.evaluation.exploiter import LowerBound
from smackdown_training.evaluation.regret import Regret
from smackdown_training.matches import Match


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
class Evaluation:
    agent: str
    rules: Rules
    results: list[Result]
    exploitability: Bounds | None = None
    exploiter: LowerBound | None = None
    notes: list[str] = field(default_factory=list)
    symmetrised: bool = False
    """Whether every figure is of the agent's symmetrised form."""
    caveat: str | None = None
    """How the agent plays these rules, if it was made for others."""
    regrets: dict[str, Regret] = field(default_factory=dict)
    """Of a run on series, by opponent. Its other figures are of a series' first deal."""


def to_json(report: object) -> str:
    data = {"format_version": VERSIONS["report"], **as_plain(report)}
    return json.dumps(data, indent=2, allow_nan=False) + "\n"


def as_plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_data()
    if dataclasses.is_dataclass(value):
        return {it.name: as_plain(getattr(value, it.name)) for it in dataclasses.fields(value)}
    if isinstance(value, Bounds):
        return {**value._asdict(), "exact": value.exact}
    if isinstance(value, Worth):
        return {"value": float(value), **vars(value), "exact": value.exact}
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), np.array(None), value).tolist()
    if isinstance(value, Mapping):
        return {as_plain(key): as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    return value.name if isinstance(value, AnyCombination) else value
