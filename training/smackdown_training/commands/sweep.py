"""`smackdown sweep`."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from smackdown_env.errors import SmackdownError
from smackdown_training.console import note, say
from smackdown_training.runs.folder import CONFIG
from smackdown_training.settings.reading import load_settings
from smackdown_training.sweep.curves import draw_curves
from smackdown_training.sweep.folder import SweepFolder
from smackdown_training.sweep.plan import Trial, read_sweep
from smackdown_training.sweep.summary import (
    read_groups,
    show_summary,
    summary_csv,
    summary_markdown,
)
from smackdown_training.sweep.workers import Outcome, run_locally, run_on_dask


def run(args: Namespace) -> None:
    if args.scheduler and args.workers:
        raise SmackdownError("--workers is for local sweeps: a Dask cluster has its own")
    trials = read_sweep(args.file)
    folder = SweepFolder(args.out or Path("sweeps") / args.file.stem, args.file)
    to_do = [trial for trial in trials if not _is_done(trial, folder)]
    done = len(trials) - len(to_do)
    say(f"{len(trials)} trials in {folder.path}: {done} done, {len(to_do)} to run")
    failed = 0
    for count, (trial, error) in enumerate(_run_trials(to_do, folder, args), start=1):
        which = f"[{count}/{len(to_do)}] {trial.label}, seed {trial.settings.seed}"
        if error is None:
            folder.unfinished(trial.name).rename(folder.finished(trial.name))
            say(f"{which} finished")
        else:
            failed += 1
            note(f"{which} failed: {error}")
    with suppress(OSError):
        folder.unfinished("any").parent.rmdir()
    if finished := [trial for trial in trials if folder.finished(trial.name).exists()]:
        groups = read_groups(finished, folder.path)
        tables = {"summary.csv": summary_csv(groups), "summary.md": summary_markdown(groups)}
        folder.write(tables | draw_curves(groups))
        show_summary(groups)
        say()
        say(f"Wrote summary.csv, summary.md, curves.png and curves.pdf in {folder.path}")
    if failed:
        raise SmackdownError(f"{failed} of {len(trials)} trials failed: run again to retry them")


def _is_done(trial: Trial, folder: SweepFolder) -> bool:
    path = folder.finished(trial.name)
    if (path / CONFIG).exists() and load_settings(path / CONFIG) != trial.settings:
        note(f"note: {path} is kept, but was run with other settings: delete it to run it again")
    return path.exists()


def _run_trials(trials: Sequence[Trial], folder: SweepFolder, args: Namespace) -> Iterator[Outcome]:
    if trials and args.scheduler:
        yield from run_on_dask(trials, folder, args.scheduler)
    elif trials:
        yield from run_locally(trials, folder, args.workers)
