import os
import random
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["COLUMNS"] = "200"
# The workers share the cores, so no library should start threads, or spin in those that it is
# given.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
os.environ["SMACKDOWN_CACHE"] = str(Path(__file__).parent.parent / ".smackdown_cache")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _global_seeds():
    """Other libraries draw from the global generators, so every test starts them afresh."""
    import numpy as np  # only now, when the limit on threads is set

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `smackdown` in this process, from an empty folder."""
    from smackdown_training.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*words, status=0):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        return SimpleNamespace(out=out, err=err)

    yield run
    for written in tmp_path.glob("*.py"):  # another test may write a module of the same name
        sys.modules.pop(written.stem, None)


@pytest.fixture
def refused(cli):
    """Runs a command that must fail, and returns its one line of complaint."""

    def run(*words, status=1):
        lines = cli(*words, status=status).err.splitlines()
        assert len(lines) == 1, lines
        assert lines[0].startswith("error: ")
        return lines[0]

    return run


@pytest.fixture
def old_run(cli):
    """A run of format version 1, stopped halfway."""
    return Path(shutil.copytree(Path(__file__).parent / "fixtures/run-v1", "old"))


@pytest.fixture
def interrupt(monkeypatch):
    """Call it, and the next run gets Ctrl-C once it is two fifths done."""
    from smackdown_training.runs.trainee import Trainee

    update = Trainee.update

    def stopping_once(trainee):
        update(trainee)
        if trainee.progress > 0.4:
            monkeypatch.setattr(Trainee, "update", update)
            signal.raise_signal(signal.SIGINT)

    return lambda: monkeypatch.setattr(Trainee, "update", stopping_once)
