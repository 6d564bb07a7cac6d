"""Measuring a policy as it trains, and logging that for spreadsheets and TensorBoard."""

import time
import warnings
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from smackdown_agents.files import Curve
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import EAGER, in_a_first_deal
from smackdown_env.solver import Bounds
from smackdown_env.solver.limits import is_quick
from smackdown_training.console import Advance, unwatched
from smackdown_training.evaluation.curve import (
    DEALS,
    HORIZON,
    bounds_in,
    grade,
    held_out_in,
    horizon_of,
    naming,
)
from smackdown_training.evaluation.held_out import held_out_from
from smackdown_training.evaluation.regret import regret
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.evaluation.sample import SAMPLED, sample_of, sample_size
from smackdown_training.matches import play_match
from smackdown_training.reports.spreadsheets import write_csv
from smackdown_training.runs.folder import METRICS, TENSORBOARD
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.base import Settings


def measure(trainee: Trainee, curve: Curve) -> dict[str, float]:
    """The simulated part of the row after `curve`. It uses none of the learner's randomness."""
    settings, policy = trainee.settings, trainee.policy()
    task = sample_of(settings.task, size := sample_size(settings, curve))
    in_one_deal = in_a_first_deal(policy)
    score = play_match(task, in_one_deal, EAGER, deals=DEALS, seed=settings.seed).overall
    row = {"vs_eager": score.mean, "vs_eager_margin": score.margin}
    row |= {SAMPLED: size} if size else {}
    if series := settings.series:
        found = regret(
            task.games[0],
            policy,
            trainee.opponents.fixed_pool(),
            exposure=False,
            series=series,
            seed=settings.seed,
            episodes=max(24, DEALS // series),
        )
        row |= {"regret": found.mean, "regret_margin": found.margin}
    return row


def solve(trainee: Trainee, curve: Curve, advance: Advance = unwatched) -> dict[str, float]:
    """The solver's part of a row, if the run's rows have one, by the method of those in `curve`."""
    settings, policy = trainee.settings, trainee.policy()
    task = sample_of(settings.task, sample_size(settings, curve))
    if settings.series or not (is_quick(*task.games) or settings.exact_curve):
        return {}

    def graded(games: Task, horizon: int | None, what: str) -> Bounds:
        return grade(games, policy, horizon, lambda it: advance(status=f"grading{what}: {it:.0%}"))

    horizon = horizon_of(curve, task, policy)
    row = as_metrics(graded(task, horizon, "")) | ({HORIZON: horizon} if horizon else {})
    if unseen := held_out_from(settings.task, settings.held_out):
        mean = graded(unseen, horizon_of([], unseen, policy), f" on {settings.held_out}")
        row |= as_metrics(mean, "held_out") | naming("held_out", unseen.games)
    return row


def metrics_in(report: Evaluation, settings: Settings) -> dict[str, float]:
    """The solver's part of a row, from a final report that has it."""
    row = as_metrics(report.games.mean if report.games else cast(Bounds, report.exploitability))
    if report.held_out and (unseen := held_out_from(settings.task, settings.held_out)):
        row |= as_metrics(report.held_out.mean, "held_out") | naming("held_out", unseen.games)
    return row


def as_metrics(bounds: Bounds, name: str = "exploitability") -> dict[str, float]:
    return {name: bounds.upper, f"{name}_lower": bounds.lower}


def status_of(row: dict[str, float]) -> str:
    if "regret" in row:
        return f"regret {row['regret']:.3f}{_margin(row, 'regret')}"
    if "exploitability" not in row:
        return f"against eager {row['vs_eager']:+z.3f}{_margin(row, 'vs_eager')}"
    where = " on a sample" * (SAMPLED in row)
    if name := held_out_in([row]):
        where += f", and {row['held_out']:.2g} on {name}"
    if (bounds := bounds_in(row)).exact:
        return f"exploitability {bounds.upper:.2g}{where}"
    rounded_up = float(Context(2, ROUND_CEILING).create_decimal(bounds.upper))
    return f"exploitability at most {rounded_up:g}{where}"


def _margin(row: dict[str, float], metric: str) -> str:
    """The rows of a stored run may have none."""
    return f" ± {row[key]:.3f}" if (key := f"{metric}_margin") in row else ""


class MetricsLog:
    """Starts from `curve`, dropping whatever a killed run logged after its last checkpoint."""

    def __init__(self, folder: Path, curve: Curve) -> None:
        self.curve: Curve = []
        self._csv = folder / METRICS
        self._events = folder / TENSORBOARD / "events.out.tfevents.0.smackdown"
        self._events.unlink(missing_ok=True)
        self.add(*curve)

    def add(self, *rows: dict[str, float]) -> None:
        self.curve += rows
        self._write(rows)

    def add_to_last(self, metrics: dict[str, float]) -> None:
        self.curve[-1] |= metrics
        self._write([metrics | {"steps": self.curve[-1]["steps"]}])

    def _write(self, rows: Sequence[dict[str, float]]) -> None:
        names = list({name: None for row in self.curve for name in row})
        try:
            write_csv(self._csv, [names, *([row.get(it) for it in names] for row in self.curve)])
        except PermissionError:  # on Windows, a spreadsheet locks the file that it shows
            warnings.warn(
                f"{self._csv} is open elsewhere, so it lacks the latest rows", stacklevel=1
            )
        if find_spec("tensorboard"):
            _append_events(self._events, rows)


def _append_events(path: Path, rows: Sequence[dict[str, float]]) -> None:
    """The ready-made writers load torch, or write in a thread, where a full disk is a traceback."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.compat.proto.summary_pb2 import Summary
    from tensorboard.summary.writer.record_writer import RecordWriter

    events = [] if path.exists() else [Event(wall_time=time.time(), file_version="brain.Event:2")]
    for row in rows:
        values = [Summary.Value(tag=k, simple_value=v) for k, v in row.items() if k != "steps"]
        summary = Summary(value=values)
        events.append(Event(wall_time=time.time(), step=int(row["steps"]), summary=summary))
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        for event in events:
            RecordWriter(file).write(event.SerializeToString())
