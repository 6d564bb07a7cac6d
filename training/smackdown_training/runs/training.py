"""A whole run, from its settings to its final report: what `smackdown train` and `train` do."""

import os
import shlex
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from smackdown_agents.files import read_agent
from smackdown_agents.imports import spec_of
from smackdown_agents.specs import load_agent, stored_path
from smackdown_env.errors import SmackdownError, option
from smackdown_env.game.task import Task
from smackdown_env.policies.policy import UnfitError
from smackdown_env.policies.seating import Player
from smackdown_env.storage import digest_of, write_atomically
from smackdown_training.console import as_typed, note, say
from smackdown_training.learners.rollouts.opponents import fixed_specs
from smackdown_training.reports.text import show_evaluation
from smackdown_training.runs.folder import (
    RESULTS,
    Run,
    alone_in,
    changed_code,
    code_named_in,
    create_run,
    open_run,
)
from smackdown_training.runs.loop import Stopped, run_loop
from smackdown_training.runs.report import final_report, held_out_notes, show_what_next
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.base import LISTED, Settings
from smackdown_training.settings.fields import SELF
from smackdown_training.settings.games import CONFIG, OF_A_GAME
from smackdown_training.settings.reading import check_it_reads_back, make_settings, read_config
from smackdown_training.waiting import if_slow, solve_with_progress

AnyPath = str | os.PathLike[str]


class RunOptions(NamedTuple):
    """How to carry out a run, apart from its settings."""

    quiet: bool = False
    copies: Mapping[str, str] = {}
    """For an opponent's spec, another to load in its place."""
    pause_after: float | None = None
    """Seconds of learning."""


_USUAL_OPTIONS = RunOptions()


def train(
    *,
    config: AnyPath | None = None,
    out: AnyPath | None = None,
    resume: AnyPath | None = None,
    trust_code: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """What `smackdown train` does, with each setting as a keyword.

    `rules` may be a `Rules` or a list of games, `algorithm` a `Learner` class and `network` a
    function. Ctrl-C saves the run, and then raises KeyboardInterrupt. A run that names code needs
    `trust_code` to resume.
    """
    if resume is not None:
        if config or out or settings:
            raise SmackdownError("resume takes the run's own settings, and no others")
        return resume_run(Path(resume), trust_code, RunOptions(quiet))
    for name in ("algorithm", "network"):
        if callable(settings.get(name)):
            settings[name] = spec_of(settings[name])
    made = make_settings(read_config(Path(config) if config else None), settings)
    if not isinstance(settings.get("rules", ""), str | os.PathLike):  # as a command would give them
        settings |= {name: it for name in OF_A_GAME if (it := getattr(made, name)) != LISTED}
    words = [
        *(["--config", os.fspath(config)] if config else []),
        *(f"{k}={v}" for k, v in settings.items()),
    ]
    command = shlex.join(["smackdown", "train", *words])
    return start_run(made, None if out is None else Path(out), command, RunOptions(quiet))


def start_run(
    settings: Settings,
    out: Path | None,
    command: str,
    options: RunOptions = _USUAL_OPTIONS,
) -> Run:
    check_it_reads_back(settings)
    trainee, fixed, digests = _get_ready(settings, options)  # so a bad start leaves no folder
    run = create_run(settings, out, command, digests)
    with alone_in(run.folder):
        return _carry_out(run, trainee, fixed, options)


def resume_run(folder: Path, trust_code: bool, options: RunOptions = _USUAL_OPTIONS) -> Run:
    run = open_run(folder, trust_code)
    trainee, fixed, digests = _get_ready(run.settings, options, resuming=True)
    for spec, digest in run.opponent_digests.items():
        if digests.get(spec) != digest:
            raise SmackdownError(
                f"the opponent {spec} has changed since this run began: put its file back, or "
                f"train afresh with {option('config', folder / CONFIG)}"
            )
    for spec in changed_code(folder, run.settings.model_dump()):
        note(f"note: the code of {spec} has changed since this run began")
    with alone_in(run.folder):
        return _carry_out(run, trainee, fixed, options)


def _carry_out(run: Run, trainee: Trainee, fixed: Mapping[str, Player], options: RunOptions) -> Run:
    settings, folder, quiet = run.settings, as_typed(run.folder), options.quiet
    length = f"{settings.seconds:g} seconds" if settings.seconds else f"{settings.steps:,} steps"
    opponents = [SELF] if "opponents" in settings.unused() else settings.opponents
    against = ", ".join("itself" if it == SELF else it for it in opponents)
    if not quiet:
        game = settings.task.title
        say(f"{settings.algorithm} learns {game}, against {against}, for {length}, in {run.folder}")
    for text in held_out_notes(settings):  # now, and not only when the work has been done
        warnings.warn(text, stacklevel=1)
    try:
        grade = partial(final_report, run, fixed, quiet)
        evaluation = run_loop(run, trainee, quiet, options.pause_after, grade)
    except Stopped:
        trust = " --trust-code" if code_named_in(settings.model_dump()) else ""
        note(f"Stopped and saved. To carry on: smackdown train --resume {folder}{trust}")
        raise
    if settings.pictures:
        _draw(run, quiet)
    write_atomically(run.folder / RESULTS, evaluation.to_json())
    if not quiet:
        show_evaluation(evaluation, by_place=False)
        show_what_next(run)
    return run


def _draw(run: Run, quiet: bool) -> None:
    from smackdown_training.reports.pictures import draw_agent  # loads Matplotlib

    settings, agent = run.settings, read_agent(run.policy_file)
    if not quiet:
        solve_with_progress(settings.task.game)  # the strategy chart shows the equilibrium too
    with if_slow("Drawing the pictures", quiet):
        name = f"{settings.algorithm}, seed {settings.seed}"
        draw_agent(run.folder, name, agent, settings.task, keep_others=False)


def _get_ready(
    settings: Settings, options: RunOptions, resuming: bool = False
) -> tuple[Trainee, dict[str, Player], dict[str, str]]:
    """The trainee, the fixed opponents, and a digest of each that is a file."""
    specs = {spec: options.copies.get(spec, spec) for spec in fixed_specs(settings)}
    with if_slow("Getting ready: the first run compiles the game and the learner", options.quiet):
        fixed = {spec: _opponent(source, settings.task, resuming) for spec, source in specs.items()}
        trainee = Trainee(settings, fixed)
    digests = {spec: digest_of(path) for spec in specs if (path := stored_path(specs[spec]))}
    return trainee, fixed, digests


def _opponent(spec: str, task: Task, resuming: bool) -> Any:
    try:
        return load_agent(spec, task).policy
    except UnfitError:
        if not resuming:
            raise
        return load_agent(f"adapted:{spec}", task).policy  # as a stored run played it
