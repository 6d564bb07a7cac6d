"""Measuring a policy as it trains, and logging that for spreadsheets and TensorBoard."""

import time
import warnings
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from importlib.util import find_spec
from pathlib import Path

from smackdown_agents.files import Curve
from smackdown_env.policies.policy import EAGER, in_a_first_deal
from smackdown_env.solver import Bounds
from smackdown_env.solver.limits import is_quick
from smackdown_training.evaluation.curve import DEALS, HORIZON, bounds_in, grade, horizon_of
from smackdown_training.evaluation.held_out import held_out_from
from smackdown_training.evaluation.regret import regret
from smackdown_training.matches import play_match
from smackdown_training.reports.spreadsheets import write_csv
from smackdown_training.runs.folder import METRICS, TENSORBOARD
from smackdown_training.runs.trainee import Trainee


def measure(trainee: Trainee) -> dict[str, float]:
    """It uses none of the learner's randomness."""
    settings, policy, task = trainee.settings, trainee.policy(), trainee.settings.task
    in_one_deal = in_a_first_deal(policy)
    score = play_match(task, in_one_deal, EAGER, deals=DEALS, seed=settings.seed).overall
    row = {"vs_eager": score.mean, "vs_eager_margin": score.margin}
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


def solve(trainee: Trainee, curve: Curve) -> dict[str, float]:
    """The solver's part of a row, if the run's rows have one, by the method of those in `curve`."""
    settings, policy, task = trainee.settings, trainee.policy(), trainee.settings.task
    if settings.series or not (is_quick(*task.games) or settings.exact_curve):
        return {}
    horizon = horizon_of(curve, task, policy)
    row = as_metrics(grade(task, policy, horizon)) | ({HORIZON: horizon} if horizon else {})
    if test := held_out_from(task):
        row |= as_metrics(grade(test, policy, horizon_of([], test, policy)), "held_out")
    return row


def as_metrics(bounds: Bounds, name: str = "exploitability") -> dict[str, float]:
    return {name: bounds.upper, f"{name}_lower": bounds.lower}


def status_of(row: dict[str, float]) -> str:
    if "regret" in row:
        return f"regret {row['regret']:.3f}{_margin(row, 'regret')}"
    if "exploitability" not in row:
        return f"against eager {row['vs_eager']:+z.3f}{_margin(row, 'vs_eager')}"
    unseen = f", and {row['held_out']:.2g} on test" if "held_out" in row else ""
    if (bounds := bounds_in(row)).exact:
        return f"exploitability {bounds.upper:.2g}{unseen}"
    rounded_up = float(Context(2, ROUND_CEILING).create_decimal(bounds.upper))
    return f"exploitability at most {rounded_up:g}{unseen}"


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
