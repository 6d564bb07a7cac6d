"""One trial, on whatever machine it is sent to.

Training gets a process of its own. So a crash fails only this trial, and trials that share a
worker share no random state.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from smackdown_agents.graph import is_graph_file
from smackdown_agents.specs import with_path
from smackdown_env.errors import SmackdownError
from smackdown_env.storage import write_atomically
from smackdown_training.guard import guarded

Files = dict[str, bytes]
_PAUSED = 75  # an exit status


class Job(NamedTuple):
    config: str
    opponents: Files
    """The content of each that is a file, by its spec."""
    cores: int
    pause_after: float | None = None
    """Seconds of learning."""


def run_job(job: Job, folder: Path) -> bool:
    """Start the run in `folder`, or carry it on. Returns whether it is finished."""
    with tempfile.TemporaryDirectory(prefix="smackdown-", ignore_cleanup_errors=True) as name:
        scratch, copies = Path(name), {}
        for at, (spec, content) in enumerate(job.opponents.items()):
            path = scratch / f"opponent-{at}{'.onnx' if is_graph_file(spec) else ''}"
            path.write_bytes(content)
            copies[spec] = with_path(spec, path)
        (scratch / "config.yaml").write_bytes(job.config.encode())
        orders = json.dumps([name, str(folder), copies, job.pause_after, os.getpid()])
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, orders],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"NUMBA_NUM_THREADS": str(job.cores)},
        )
    if done.returncode < 0:
        raise SmackdownError(f"killed by signal {-done.returncode}")
    if done.returncode not in (0, _PAUSED):
        lines = done.stdout.decode(errors="replace").strip().splitlines()
        raise SmackdownError(
            lines[-1].removeprefix("error: ") if lines else f"exit {done.returncode}"
        )
    with (folder / "log.txt").open("ab") as log:
        log.write(done.stdout)
    return done.returncode == 0


def run_elsewhere(message: bytes) -> bytes:
    """`run_job` on a machine that shares no disk with ours: the folder comes and goes as bytes.

    The messages are pickled by us, so that a scheduler that lacks Smackdown can pass them on.
    """
    job, files = pickle.loads(message)
    with tempfile.TemporaryDirectory(prefix="smackdown-", ignore_cleanup_errors=True) as name:
        folder = Path(name) / "run"
        try:
            write_files(folder, files)
            return pickle.dumps((run_job(job, folder), read_files(folder)))
        except (SmackdownError, OSError) as error:
            return pickle.dumps((str(error), {}))


def read_files(folder: Path) -> Files:
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """In order of name, which puts a checkpoint before its agent."""
    for name in sorted(files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


def _train(scratch: Path, folder: Path, copies: dict[str, str], pause_after: float | None) -> int:
    from smackdown_training.runs.folder import RECORD, code_named_in
    from smackdown_training.runs.loop import Stopped
    from smackdown_training.runs.training import RunOptions, resume_run, start_run
    from smackdown_training.settings.games import CONFIG
    from smackdown_training.settings.reading import load_settings
    from smackdown_training.settings.text import read_file

    options = RunOptions(copies=copies, pause_after=pause_after)
    try:
        if (folder / RECORD).exists():
            planned, stored = (code_named_in(read_file(it / CONFIG)) for it in (scratch, folder))
            resume_run(folder, stored == planned, options)
        else:
            shutil.rmtree(folder, ignore_errors=True)  # it was cut off before it began
            command = f"smackdown train --config {CONFIG}"
            start_run(load_settings(scratch / "config.yaml"), folder, command, options)
    except Stopped as stopped:
        return 128 + stopped.signal if stopped.signal else _PAUSED
    return 0


def _end_with(parent_id: int, *scratch: Path) -> None:
    """Even a parent that is killed takes its trial with it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)  # on Windows, getppid() goes on naming a dead parent
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    for folder in scratch:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    _scratch, _folder, _copies, _pause_after, _parent = json.loads(sys.argv[1])
    # A trial that can pause is on a worker, where its folder is a temporary one too.
    _temporary = [Path(_scratch), *([Path(_folder).parent] if _pause_after else [])]
    threading.Thread(target=_end_with, args=[_parent, *_temporary], daemon=True).start()
    sys.exit(guarded(lambda: _train(Path(_scratch), Path(_folder), _copies, _pause_after)))
