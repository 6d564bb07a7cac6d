"""A training run, from its first step or its last checkpoint to its end or a signal."""

import io
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from filelock import FileLock, Timeout
from rich.progress import BarColumn, TaskProgressColumn

from smackdown_agents.files import Agent, Curve, write_agent
from smackdown_agents.storage import write_atomically
from smackdown_env.errors import SmackdownError
from smackdown_env.policy import Policy
from smackdown_training.console import progress_display
from smackdown_training.learning.checkpoint import load_checkpoint, save_checkpoint
from smackdown_training.learning.learner import Learner, learning_threads
from smackdown_training.learning.metrics import MetricsLog, measure
from smackdown_training.run_folder import CHECKPOINT, MODEL, Run


def train(run: Run, fixed: Mapping[str, Policy]) -> int | None:
    """Train to the end. If a signal comes first, save and return its number."""
    settings = run.settings
    display = progress_display(BarColumn(bar_width=24), TaskProgressColumn())
    with _alone_in(run), _noting_signals() as signals, learning_threads(settings.threads), display:
        task = display.add_task("Training", total=settings.steps, status="")
        learner = Learner(settings, fixed)
        curve: Curve = []
        seconds = 0.0
        if (run.folder / CHECKPOINT).exists():
            curve, seconds = load_checkpoint(run.folder / CHECKPOINT, learner)
        started = time.monotonic() - seconds
        log = MetricsLog(run.folder, curve)
        if not curve:
            log.add(measure(learner, 0))

        while not learner.finished:
            before = learner.steps
            learner.update()
            if (
                _passed(before, learner.steps, settings.steps / settings.reports)
                or learner.finished
            ):
                log.add(measure(learner, time.monotonic() - started))
            display.update(task, completed=learner.steps, status=_status(log.curve[-1]))
            stopping = bool(signals)
            if (
                stopping
                or learner.finished
                or _passed(before, learner.steps, settings.checkpoint_every)
            ):
                _save(run, learner, log.curve, time.monotonic() - started)
            if stopping:
                return signals[0]
        display.update(task, completed=learner.steps)
    return signals[0] if signals else None


def _passed(before: int, after: int, interval: float) -> bool:
    return after // interval > before // interval


def _status(row: dict[str, float]) -> str:
    if "exploitability" not in row:
        return f"against eager {row['vs_eager']:+.3f}"
    exact = row["exploitability"] == row["exploitability_lower"]
    return f"exploitability {'' if exact else 'at most '}{row['exploitability']:.4f}"


def _save(run: Run, learner: Learner, curve: Curve, seconds: float) -> None:
    """The checkpoint goes last, so that the other files are never older than it is."""
    write_agent(Agent(learner.policy(), run.settings.game, run.command, curve), run.policy_file)
    model = io.BytesIO()
    learner.model.save(model, exclude=["_last_obs", "_last_original_obs", "_last_episode_starts"])
    write_atomically(run.folder / MODEL, model.getvalue())
    save_checkpoint(run.folder / CHECKPOINT, learner, curve, seconds)


@contextmanager
def _alone_in(run: Run) -> Iterator[None]:
    try:
        held = FileLock(run.folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise SmackdownError(f"{run.folder} is being trained by another process") from None
    with held:
        for partial in run.folder.glob(".*.partial"):  # left by a kill in mid-write
            partial.unlink()
        yield


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Let Ctrl-C and SIGTERM wait for the end of an update. A third stops the run at once."""
    signals: list[int] = []

    def note(number: int, _frame: object) -> None:
        signals.append(number)
        if len(signals) > 2:  # `make` and `timeout` can deliver one signal twice
            raise KeyboardInterrupt

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
