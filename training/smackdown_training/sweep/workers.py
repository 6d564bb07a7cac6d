"""Where trials run. Each way yields every trial as it ends, with its error if it failed."""

import logging
import operator
import pickle
import pkgutil
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from multiprocessing.pool import ThreadPool
from typing import Any

from smackdown_agents.imports import require_extra
from smackdown_env.compiled.jit import CORES
from smackdown_env.errors import SmackdownError, shown
from smackdown_training.console import note
from smackdown_training.settings.algorithms import require_learner
from smackdown_training.sweep.folder import SweepFolder
from smackdown_training.sweep.plan import Trial
from smackdown_training.sweep.trial import Job, read_files, run_elsewhere, run_job, write_files

Outcome = tuple[Trial, str | None]
SECONDS_AWAY = 60.0  # of learning on a cluster, after which a trial's folder is sent home
_CONNECT_SECONDS = 10


def run_locally(
    trials: Sequence[Trial], folder: SweepFolder, workers: int | None
) -> Iterator[Outcome]:
    for algorithm in {trial.settings.algorithm for trial in trials}:
        require_learner(algorithm)
    workers = min(workers or CORES, len(trials))

    def attempt(trial: Trial) -> Outcome:
        job = Job(trial.settings.to_yaml(), trial.files, max(1, CORES // workers))
        try:
            run_job(job, folder.unfinished(trial.name))
        except (SmackdownError, OSError) as error:
            return trial, str(error)
        return trial, None

    with ThreadPool(workers) as pool:  # each waits on a process
        yield from pool.imap_unordered(attempt, trials)


def run_on_dask(trials: Sequence[Trial], folder: SweepFolder, address: str) -> Iterator[Outcome]:
    """A worker trains for a minute and sends the run folder back, again and again. If it dies, the
    scheduler gives that minute's work to another."""
    require_extra("dask", "--scheduler")
    import dask.config
    from distributed import Client, as_completed

    for logger in ("distributed", "distributed.client"):  # we tell of faults, in one line
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SmackdownError(f"no Dask scheduler answers at {shown(address)}: {error}") from None
    lost = SmackdownError(f"the scheduler at {address} has gone: run the command again to go on")
    # A task carries its checkpoint on purpose: so the scheduler has it, if the worker dies.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "10GB"}):
        if not client.nthreads():
            note("The cluster has no workers yet. Trials start when one joins.")
        # Only its name goes to the scheduler, which would otherwise have to import it.
        name = f"{run_elsewhere.__module__}:{run_elsewhere.__name__}"
        function, sent = client.submit(pkgutil.resolve_name, name, pure=False), {}

        def send(trial: Trial) -> Any:
            if client.status != "running":
                raise lost
            job = Job(trial.settings.to_yaml(), trial.files, 1, SECONDS_AWAY)
            message = pickle.dumps((job, read_files(folder.unfinished(trial.name))))
            future = client.submit(operator.call, function, message, pure=False)
            sent[future] = trial
            return future

        running = as_completed([send(trial) for trial in trials], loop=client.loop)
        for future in running:
            trial = sent.pop(future)
            try:
                finished, files = pickle.loads(future.result())
            except CancelledError:
                raise lost from None
            except Exception as error:  # too many workers died on it, or one lacks our package
                finished, files = f"{type(error).__name__}: {error}", {}
            future.release()
            if isinstance(finished, str):
                yield trial, finished
                continue
            write_files(folder.unfinished(trial.name), files)
            if finished:
                yield trial, None
            else:
                running.add(send(trial))
