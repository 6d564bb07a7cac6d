"""Measuring a learner as it trains, and logging that for spreadsheets and TensorBoard."""

import math
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from smackdown_agents.files import Curve
from smackdown_env.policy import EAGER
from smackdown_training.evaluation.grades import exploitability_in_passing
from smackdown_training.learning.learner import Learner
from smackdown_training.matches import play_match
from smackdown_training.run_folder import METRICS, TENSORBOARD
from smackdown_training.spreadsheets import write_csv

_DEALS = 60_000
_FROM_SB3 = ("loss", "value_loss", "entropy_loss", "approx_kl", "explained_variance")


def measure(learner: Learner, seconds: float) -> dict[str, float]:
    """One row of metrics. It starts the env's totals afresh, and uses none of its randomness."""
    env, rules, policy = learner.env, learner.settings.game, learner.policy()
    row = {"steps": learner.steps, "seconds": round(seconds, 2)}
    row["vs_eager"] = play_match(rules, policy, EAGER, deals=_DEALS).overall.mean
    if rules.num_players == 2:
        bounds = exploitability_in_passing(rules, policy)
        row["exploitability"], row["exploitability_lower"] = bounds.upper, bounds.lower
    if env.deals:
        row["reward"] = env.winnings / env.deals
        env.deals, env.winnings = 0, 0.0
    logged = learner.model.logger.name_to_value
    row |= learner.schedules
    row |= {name: float(logged[f"train/{name}"]) for name in _FROM_SB3 if f"train/{name}" in logged}
    return {name: value for name, value in row.items() if math.isfinite(value)}


class MetricsLog:
    """Starts from `curve`, dropping whatever a killed run logged after its last checkpoint."""

    def __init__(self, folder: Path, curve: Curve) -> None:
        self.curve: Curve = []
        self._csv = folder / METRICS
        # Written in this thread, so that a full disk is an error that we can report.
        self._events = folder / TENSORBOARD / "events.out.tfevents.0.smackdown"
        self._events.parent.mkdir(exist_ok=True)
        self._events.write_bytes(b"")
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))
        self.add(*curve)

    def add(self, *rows: dict[str, float]) -> None:
        self.curve += rows
        names = list({name: None for row in self.curve for name in row})
        write_csv(self._csv, [names, *([row.get(name) for name in names] for row in self.curve)])
        for row in rows:
            values = [Summary.Value(tag=k, simple_value=v) for k, v in row.items() if k != "steps"]
            summary = Summary(value=values)
            self._write(Event(wall_time=time.time(), step=int(row["steps"]), summary=summary))

    def _write(self, event: Event) -> None:
        with self._events.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
