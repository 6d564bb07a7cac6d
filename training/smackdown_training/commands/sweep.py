"""`smackdown sweep`."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path

from smackdown_agents.storage import write_atomically
from smackdown_env.errors import SmackdownError
from smackdown_training.console import note, say
from smackdown_training.sweep.plan import read_sweep
from smackdown_training.sweep.summary import summarise
from smackdown_training.sweep.trial import Files
from smackdown_training.sweep.workers import run_locally, run_on_dask


def run(args: Namespace) -> None:
    if args.scheduler and args.workers:
        raise SmackdownError("--workers is for local sweeps: a Dask cluster has its own")
    trials = read_sweep(args.file)
    folder = args.out or Path("sweeps") / args.file.stem
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / "sweep.yaml", args.file.read_bytes())
    to_do = [trial for trial in trials if not (folder / trial.name).exists()]
    say(f"{len(trials)} trials in {folder}: {len(trials) - len(to_do)} done, {len(to_do)} to run")
    failed = 0
    if to_do:
        outcomes = (
            run_on_dask(to_do, args.scheduler)
            if args.scheduler
            else run_locally(to_do, args.workers)
        )
        for count, (trial, outcome) in enumerate(outcomes, start=1):
            which = f"[{count}/{len(to_do)}] {trial.label}, seed {trial.settings.seed}"
            if isinstance(outcome, str):
                failed += 1
                note(f"{which} failed: {outcome}")
            else:
                _store(folder / trial.name, outcome)
                say(f"{which} finished")
    if finished := [trial for trial in trials if (folder / trial.name).exists()]:
        summarise(finished, folder)
        say()
        say(f"Wrote summary.csv and curves.png in {folder}")
    if failed:
        raise SmackdownError(f"{failed} of {len(trials)} trials failed: run again to retry them")


def _store(folder: Path, files: Files) -> None:
    """A trial's folder appears whole, so that its being there means that the trial is done."""
    scratch = Path(tempfile.mkdtemp(prefix=".", dir=folder.parent))
    try:
        for name, content in files.items():
            path = scratch / "run" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
        if not folder.exists():
            (scratch / "run").rename(folder)
    finally:
        shutil.rmtree(scratch)
