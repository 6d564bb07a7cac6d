"""`smackdown sweep`."""

import shutil
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from smackdown_env.errors import SmackdownError
from smackdown_training.console import note, say, show_table
from smackdown_training.runs.folder import RECORD, changed_code, code_named_in
from smackdown_training.settings.base import FIRST_HELD_OUT
from smackdown_training.settings.games import CONFIG, resolve
from smackdown_training.settings.reading import make_settings
from smackdown_training.settings.text import read_file
from smackdown_training.sweep.baselines import Baselines, read_baselines
from smackdown_training.sweep.curves import draw_curves, draw_final
from smackdown_training.sweep.defaults import EARLIER, EVERY_LIST, KeptDefaults
from smackdown_training.sweep.final import read_final, with_final_figures
from smackdown_training.sweep.folder import (
    OUTPUTS,
    SweepFolder,
    has_trial,
    read_sweep_record,
    trials_in,
)
from smackdown_training.sweep.plan import Trial, read_plot_against, read_sweep
from smackdown_training.sweep.summary import (
    ON_A_LIST,
    Group,
    curves_csv,
    read_groups,
    show_summary,
    summary_csv,
    trials_csv,
)
from smackdown_training.sweep.tables import as_latex, as_markdown, baselines_csv, headline
from smackdown_training.sweep.trend import draw_trend
from smackdown_training.sweep.workers import Outcome, run_locally, run_on_dask
from smackdown_training.waiting import solve_with_progress


def run(args: Namespace) -> None:
    if args.scheduler and args.workers:
        raise SmackdownError("--workers is for local sweeps: a Dask cluster has its own")
    out = args.out or Path("sweeps") / args.file.stem
    trials, defaults = _as_begun(args.file, out)
    along = read_plot_against(args.file, trials)
    final, baselines = read_final(args.file, trials), read_baselines(args.file, trials)
    folder = SweepFolder(out, args.file, defaults.kept)
    to_do = [trial for trial in trials if not _is_done(trial, folder)]
    done = len(trials) - len(to_do)
    say(f"{len(trials)} trials in {folder.path}: {done} done, {len(to_do)} to run")
    if not args.scheduler:  # once and in view, rather than in silence in every trial
        for rules in dict.fromkeys(it.settings.task.game for it in to_do if it.settings.pictures):
            solve_with_progress(rules)
    failed = 0
    for count, (trial, error) in enumerate(_run_trials(to_do, folder, args), start=1):
        which = f"[{count}/{len(to_do)}] {trial.label}, seed {trial.settings.seed}"
        if error is None:
            folder.unfinished(trial.name).rename(folder.finished(trial.name))
            say(f"{which} finished, in {trial.name}")
        else:
            failed += 1
            note(f"{which} failed: {error}")
    with suppress(OSError):
        folder.unfinished("any").parent.rmdir()
    if finished := [trial for trial in trials if folder.finished(trial.name).exists()]:
        if final and failed:
            note(f"Nothing is chosen, or graded on {final}, until every trial has finished.")
        groups = read_groups(finished, folder.path)
        if final and not failed:
            groups = with_final_figures(groups, final, folder.path)
        _summarise(groups, baselines, along, folder)
    if failed:
        raise SmackdownError(f"{failed} of {len(trials)} trials failed: run again to retry them")


def _summarise(
    groups: Sequence[Group], baselines: Baselines, along: str | None, folder: SweepFolder
) -> None:
    files = {
        "summary.csv": summary_csv(groups),
        "summary.md": as_markdown(table := headline(groups, baselines)),
        "summary.tex": as_latex(table),
        "baselines.csv": baselines_csv(groups, baselines),
        "trials.csv": trials_csv(groups),
        "curves.csv": curves_csv(groups),
    }
    files |= draw_curves(groups, baselines) | (
        draw_trend(groups, along, baselines) if along else {}
    )
    show_summary(groups)
    if chosen := [it for it in groups if it.final_list]:
        table = headline(chosen, baselines, ON_A_LIST)
        files |= {"final.md": as_markdown(table), "final.tex": as_latex(table)}
        files |= draw_final(chosen, baselines)
        show_table(
            "The chosen settings, and the baselines", table.header, table.rows + table.baselines
        )
    elif table.baselines:
        show_table("The baselines' exploitability", table.header, table.baselines)
    if chosen or table.baselines:
        say(table.caption)
    folder.write(files)
    if not chosen and (folder.path / "final.md").exists():
        note("note: the files final.* were of an earlier plan, and have been removed")
    folder.remove(it for it in OUTPUTS if it.startswith("final.") and it not in files)
    say()
    say(f"Wrote {', '.join(files)} in {folder.path}")


def _as_begun(file: Path, folder: Path) -> tuple[list[Trial], KeptDefaults]:
    """A stored sweep that kept no defaults is known by a trial that today's would not give."""
    kept = read_sweep_record(folder).get("defaults", {})
    if EVERY_LIST not in kept and any(map(_is_older_than_held_out, trials_in(folder))):
        note(f"note: this sweep keeps held_out: {FIRST_HELD_OUT}, as it began with it: see --out")
        kept |= {EVERY_LIST: {"held_out": FIRST_HELD_OUT}}
    trials = read_sweep(file, defaults := KeptDefaults(kept))
    todays = {it.name for it in trials}
    for earlier in () if kept or not folder.exists() else EARLIER:
        # Its warnings have been given, and a file that it would refuse was not begun with it.
        with warnings.catch_warnings(action="ignore"), suppress(SmackdownError):
            its_trials = read_sweep(file, its_defaults := KeptDefaults({}, earlier))
            if any(has_trial(folder, it.name) for it in its_trials if it.name not in todays):
                note("note: this sweep keeps the defaults that it began with: see --out")
                return its_trials, its_defaults
    return trials, defaults


def _is_older_than_held_out(trial: Path) -> bool:
    """Whether it is a trial on a list whose config does not name its held-out list."""
    if not (trial / CONFIG).exists() or "held_out" in (config := read_file(trial / CONFIG)):
        return False
    return not resolve(config).task.game


def _is_done(trial: Trial, folder: SweepFolder) -> bool:
    """A trial that was begun with other code or other defaults is not this one. If it is
    unfinished it starts again, and if it is finished we refuse to go on, so that it is not lost."""
    finished, unfinished = folder.finished(trial.name), folder.unfinished(trial.name)
    if (unfinished / RECORD).exists() and _change_since(trial, unfinished):
        shutil.rmtree(unfinished)
    if (finished / RECORD).exists() and (change := _change_since(trial, finished)):
        raise SmackdownError(
            f"{change} has changed since {finished} was run: choose another --out, "
            "or move that trial away to run it again"
        )
    return finished.exists()


def _change_since(trial: Trial, path: Path) -> str | None:
    config, planned = read_file(path / CONFIG), trial.settings.model_dump()
    if code_named_in(config) != code_named_in(planned):
        return "the code that it names"
    stored = make_settings(config).model_dump()
    if trial.settings.task.game:  # where it has no effect, and is no part of the trial's name
        stored["held_out"] = planned["held_out"]
    changes = [f"the setting {name}" for name in planned if stored.get(name) != planned[name]]
    changes += [f"the code of {it}" for it in changed_code(path, planned)]
    return changes[0] if changes else None


def _run_trials(trials: Sequence[Trial], folder: SweepFolder, args: Namespace) -> Iterator[Outcome]:
    if trials and args.scheduler:
        yield from run_on_dask(trials, folder, args.scheduler)
    elif trials:
        yield from run_locally(trials, folder, args.workers)
