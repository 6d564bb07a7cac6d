"""A training run, from its first step or its last checkpoint to its end or a signal."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from smackdown_agents.files import Agent, Curve, write_agent
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.storage import write_atomically
from smackdown_training.console import Advance, progress_bar, unwatched
from smackdown_training.evaluation.curve import SOLVERS_METRICS, by_one_method, horizon_of
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.evaluation.sample import SAMPLED, sample_of, sample_size_in
from smackdown_training.runs.folder import CHECKPOINT, Run
from smackdown_training.runs.metrics import MetricsLog, measure, metrics_in, solve, status_of
from smackdown_training.runs.trainee import Trainee


class Stopped(KeyboardInterrupt):
    """The run was saved before its end, because of a `signal`, or else to pause."""

    def __init__(self, signal: int | None) -> None:
        super().__init__()
        self.signal = signal


def run_loop(
    run: Run,
    trainee: Trainee,
    quiet: bool,
    pause_after: float | None,
    grade: Callable[[], Evaluation],
) -> Evaluation:
    """Train to the end, save, and `grade` the result. If a signal comes first, or `pause_after`
    seconds have gone, it saves and raises `Stopped`."""
    checkpoint = run.folder / CHECKPOINT
    stored = trainee.restore(checkpoint) if checkpoint.exists() else []
    log = MetricsLog(run.folder, curve := by_one_method(stored, run.settings.task))
    with progress_bar("Training", quiet) as advance:
        if curve:
            if curve[-1] != stored[-1] and curve[-1]["steps"] == trainee.steps:
                log.add_to_last(solve(trainee, curve, advance))  # for a final report's figure
            _save_agent(run, trainee, trainee.policy(), curve)  # it may lag the checkpoint
        else:
            advance(status="measuring the untrained agent")
            with trainee.threads():
                log.add(_row(trainee, curve, advance))
        number = _learn(run, trainee, log, advance, trainee.seconds + (pause_after or math.inf))
        if number or trainee.progress < 1:
            raise Stopped(number)
        if log.curve[-1]["steps"] != trainee.steps:  # an earlier release stopped just here
            log.add(_row(trainee, log.curve, solved=False))
        advance(1, status="")
    report = grade()
    if report.exploitability and not report.regrets and "exploitability" not in log.curve[-1]:
        graded = sample_of(run.settings.task, sample_size_in(log.curve))
        if horizon_of(log.curve, graded, trainee.policy()):
            with trainee.threads():  # the report chose a horizon of its own
                figures = solve(trainee, log.curve)
        else:
            figures = metrics_in(report, run.settings)
        log.add_to_last(figures)
        _save(run, trainee, log.curve)
    return report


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
                log.add(_row(trainee, log.curve, advance, solved=not finished))
            advance(min(1, trainee.progress), status=status_of(log.curve[-1]))
            stopping = bool(signals) or trainee.seconds >= until
            if stopping or finished or _passed(steps, trainee.steps, settings.checkpoint_every):
                _save(run, trainee, log.curve)
            if stopping:
                break
    return signals[0] if signals else None


def _passed(before: float, after: float, interval: float) -> bool:
    return int(after / interval + 1e-9) > int(before / interval + 1e-9)


def _row(
    trainee: Trainee, before: Curve, advance: Advance = unwatched, solved: bool = True
) -> dict[str, float]:
    """The last row is not `solved`, as the final report has those figures."""
    so_far = {"steps": trainee.steps, "seconds": round(trainee.seconds, 3)}
    measured = so_far | measure(trainee, before)
    measured |= solve(trainee, before, advance) if solved else {}
    ours = {*measured, *SOLVERS_METRICS, SAMPLED}  # a learner's metrics cannot take these names
    own = {name: it for name, it in trainee.metrics().items() if name not in ours}
    return measured | own


def _save(run: Run, trainee: Trainee, curve: Curve) -> None:
    """The checkpoint goes first, so that there is never an agent that cannot be resumed."""
    policy = trainee.policy()  # which refuses weights that have gone wrong
    trainee.save(run.folder / CHECKPOINT, curve)
    _save_agent(run, trainee, policy, curve)


def _save_agent(run: Run, trainee: Trainee, policy: PlainPolicy, curve: Curve) -> None:
    policy.is_ceiling = run.settings.is_ceiling
    write_agent(Agent(policy, run.settings.task, run.command, curve), run.policy_file)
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
