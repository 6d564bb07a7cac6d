"""A training run, from its first step or its last checkpoint to its end or a signal."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from smackdown_agents.files import Agent, Curve, write_agent
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.solver import Bounds
from smackdown_env.storage import write_atomically
from smackdown_training.console import Advance, progress_bar
from smackdown_training.evaluation.grader import Grader
from smackdown_training.runs.folder import CHECKPOINT, Run
from smackdown_training.runs.metrics import MetricsLog, as_metrics, measure, status_of
from smackdown_training.runs.trainee import Trainee


class Ending(NamedTuple):
    stopped: bool
    signal: int | None = None
    exploitability: Bounds | None = None


def run_loop(run: Run, trainee: Trainee, quiet: bool, pause_after: float | None) -> Ending:
    """Train to the end, or until a signal comes or `pause_after` seconds have gone, and save."""
    checkpoint = run.folder / CHECKPOINT
    curve = trainee.restore(checkpoint) if checkpoint.exists() else []
    log = MetricsLog(run.folder, curve)
    with progress_bar("Training", quiet) as advance:
        if curve:
            _save_agent(run, trainee, trainee.policy(), curve)  # it may lag the checkpoint
        else:
            advance(status="measuring the untrained agent")
            log.add(_row(trainee))
        number = _learn(run, trainee, log, advance, trainee.seconds + (pause_after or math.inf))
        if number or trainee.progress < 1:
            return Ending(True, number)
        if log.curve[-1]["steps"] != trainee.steps:  # an earlier release stopped just here
            log.add(_row(trainee, solve=False))
        # The last row gets the final report's figure, which looks deeper than the others'.
        grader = Grader(run.settings.game, trainee.policy(), run.settings.eval_deals, 0)
        bounds = None
        if run.settings.exact and not run.settings.series and not grader.why_not_exact():
            advance(1, status="finding the best response")
            bounds = grader.exploitability(
                lambda it: advance(status=f"finding the best response: {it:.0%}")
            )
            if "exploitability" not in log.curve[-1]:
                log.add_to_last(as_metrics(bounds))
                _save(run, trainee, log.curve)
        advance(1, status=status_of(log.curve[-1]))
    return Ending(False, None, bounds)


def _learn(
    run: Run, trainee: Trainee, log: MetricsLog, advance: Advance, until: float
) -> int | None:
    settings = run.settings
    with _noting_signals() as signals, trainee.threads():
        while trainee.progress < 1:
            progress, steps = trainee.progress, trainee.steps
            trainee.update()
            finished = trainee.progress >= 1
            if finished or _passed(progress, trainee.progress, 1 / settings.reports):
                log.add(_row(trainee, solve=not finished))
            advance(min(1, trainee.progress), status=status_of(log.curve[-1]))
            stopping = bool(signals) or trainee.seconds >= until
            if stopping or finished or _passed(steps, trainee.steps, settings.checkpoint_every):
                _save(run, trainee, log.curve)
            if stopping:
                break
    return signals[0] if signals else None


def _passed(before: float, after: float, interval: float) -> bool:
    return int(after / interval + 1e-9) > int(before / interval + 1e-9)


def _row(trainee: Trainee, solve: bool = True) -> dict[str, float]:
    so_far = {"steps": trainee.steps, "seconds": round(trainee.seconds, 3)}
    measured = so_far | measure(trainee, solve)
    ours = {*measured, *as_metrics(Bounds(0, 0))}  # a learner's own metrics cannot take these names
    own = {name: it for name, it in trainee.metrics().items() if name not in ours}
    return measured | own


def _save(run: Run, trainee: Trainee, curve: Curve) -> None:
    """The checkpoint goes first, so that there is never an agent that cannot be resumed."""
    policy = trainee.policy()  # which refuses weights that have gone wrong
    trainee.save(run.folder / CHECKPOINT, curve)
    _save_agent(run, trainee, policy, curve)


def _save_agent(run: Run, trainee: Trainee, policy: PlainPolicy, curve: Curve) -> None:
    write_agent(Agent(policy, run.settings.game, run.command, curve), run.policy_file)
    for name, content in trainee.files().items():
        write_atomically(run.folder / name, content)


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Let Ctrl-C and SIGTERM wait for the end of an update. A third stops the run at once."""
    signals: list[int] = []

    def note(number: int, _frame: object) -> None:
        signals.append(number)
        if len(signals) > 2:  # `make` and `timeout` can deliver one signal twice
            raise KeyboardInterrupt

    heard = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    before = {number: signal.signal(number, note) for number in heard}
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
