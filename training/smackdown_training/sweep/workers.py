"""Where trials run. Each way yields every trial as it ends, with its files or its error."""

import os
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool

from smackdown_agents.extras import require_extra
from smackdown_env.errors import SmackdownError, shown
from smackdown_training.console import note
from smackdown_training.sweep.plan import Trial
from smackdown_training.sweep.trial import Files, run_trial

Outcome = tuple[Trial, Files | str]
_CONNECT_SECONDS = 10


def _attempt(trial: Trial) -> Files | str:
    try:
        return run_trial(trial)
    except (SmackdownError, OSError) as error:
        return str(error)


def run_locally(trials: Sequence[Trial], workers: int | None) -> Iterator[Outcome]:
    require_extra("train", "a sweep")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with ThreadPool(min(workers or cores or 1, len(trials))) as pool:  # each waits on a process
        yield from pool.imap_unordered(lambda trial: (trial, _attempt(trial)), trials)


def run_on_dask(trials: Sequence[Trial], address: str) -> Iterator[Outcome]:
    """The scheduler gives a dead worker's trial to another."""
    require_extra("dask", "--scheduler")
    from distributed import Client, as_completed

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SmackdownError(f"no Dask scheduler answers at {shown(address)}: {error}") from None
    with client:
        if not client.nthreads():
            note("The cluster has no workers yet. Trials start when one joins.")
        futures = {client.submit(_attempt, trial, pure=False): trial for trial in trials}
        for future in as_completed(list(futures), loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # too many workers died on it, or one lacks our package
                outcome = f"{type(error).__name__}: {error}"
            yield futures.pop(future), outcome
            future.release()
