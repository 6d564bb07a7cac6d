"""A whole run, from its settings to its final report: what `smackdown train` and `train` do."""

import dataclasses
import os
import shlex
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from smackdown_agents.files import read_agent
from smackdown_agents.imports import spec_of
from smackdown_agents.scripted import SCRIPTED, thresholds
from smackdown_agents.specs import load, stored_path
from smackdown_env.errors import SmackdownError
from smackdown_env.game.lists import GameList, Games, describe_rules
from smackdown_env.policies.policy import UnfitError, in_a_first_deal
from smackdown_env.policies.seating import Player
from smackdown_env.storage import digest_of, write_atomically
from smackdown_training.console import as_typed, note, progress_bar, say
from smackdown_training.evaluation.evaluating import evaluate
from smackdown_training.evaluation.lists import games_of_test_in, held_out_from
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.learners.rollouts.opponents import fixed_specs
from smackdown_training.reports.text import show_evaluation
from smackdown_training.runs.folder import (
    RESULTS,
    Run,
    alone_in,
    code_named_in,
    create_run,
    open_run,
)
from smackdown_training.runs.loop import Stopped, run_loop
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.base import LISTED, Settings
from smackdown_training.settings.games import CONFIG, OF_A_GAME, as_flags
from smackdown_training.settings.numbers import EXPLOITER_STEPS
from smackdown_training.settings.reading import check_it_reads_back, make_settings, read_config
from smackdown_training.waiting import if_slow, solve_in_view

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
                f"train afresh with --config {folder / CONFIG}"
            )
    with alone_in(run.folder):
        return _carry_out(run, trainee, fixed, options)


def _carry_out(run: Run, trainee: Trainee, fixed: Mapping[str, Player], options: RunOptions) -> Run:
    settings, folder, quiet = run.settings, as_typed(run.folder), options.quiet
    length = f"{settings.seconds:g} seconds" if settings.seconds else f"{settings.steps:,} steps"
    against = ", ".join(["self"] if "opponents" in settings.unused() else settings.opponents)
    if not quiet:
        game = describe_rules(settings.game)
        say(f"{settings.algorithm} on {game}, against {against}, for {length}, in {run.folder}")
    try:
        grade = partial(_report, run, fixed, quiet)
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
        say()
        say(f"The agent, its metrics and its pictures are in {run.folder}. Next, try:")
        for words in _things_to_try(run):
            say(f"  {as_typed('smackdown', *words)}", "bold")
    return run


def _things_to_try(run: Run) -> list[list[object]]:
    """Commands. The first gives the run's own figure again."""
    settings, agent = run.settings, str(run.folder)
    if stored_path(agent) is None or agent.startswith("-"):  # it would be read as another word
        agent = f"./{agent}"
    if test := held_out_from(settings.game):
        flags = as_flags(test.changes)
        return [
            ["evaluate", agent, "--rules", "test", *flags],
            ["play", "--against", agent, "--rules", "test-17", *flags],
        ]
    in_series = ["--series", settings.series, "--against", *settings.opponents]
    return [
        ["evaluate", agent, *(in_series if settings.series else [])],
        ["play", "--against", agent],
    ]


def _report(run: Run, fixed: Mapping[str, Player], quiet: bool) -> Evaluation:
    settings, agent = run.settings, read_agent(run.policy_file)
    games, agent = settings.game, dataclasses.replace(agent, name=str(run.folder))
    measure = partial(evaluate, seed=settings.seed, watch=partial(progress_bar, quiet=quiet))
    if isinstance(games, GameList):
        if not settings.exact:
            return Evaluation(agent.name, games)
        report = measure(games, agent, leave_out=["baselines"])
        if test := held_out_from(games):
            on_test = measure(test, agent)
            report.held_out, report.notes = on_test.games, report.notes + on_test.notes
        elif seen := games_of_test_in(games):
            text = f"it learnt from {seen} of the 100 games of test, and so is not graded on test"
            report.notes.append(text)
            warnings.warn(text, stacklevel=1)
        return report

    opponents: dict[str, Player] = {name: SCRIPTED[name] for name in ("eager", "random")}
    unwanted, regrets = {"mistakes"}, {}
    if series := settings.series:
        episodes = max(2, settings.eval_deals // 4 // series)
        regrets = measure(
            games, agent, fixed, series=series, episodes=episodes, exact=settings.exact
        ).regrets
        agent = dataclasses.replace(agent, policy=in_a_first_deal(agent.policy))
        unwanted.add("exploitability")
    elif games.num_players > 2:
        opponents, unwanted = {**fixed, **opponents, **thresholds(games)}, {"values", "mistakes"}
    elif fixed:
        opponents, unwanted = {**fixed, **opponents}, set()
    steps = min(EXPLOITER_STEPS, int(agent.curve[-1]["steps"]))
    size = {"deals": settings.eval_deals, "exact": settings.exact, "exploit_steps": steps}
    report = measure(games, agent, opponents, leave_out=unwanted, **size)
    report.regrets, report.series = regrets, series
    for result in report.results:
        if result.against[0] not in fixed:  # it did not set out to beat these
            result.best_response = result.mistakes = None
    return report


def _draw(run: Run, quiet: bool) -> None:
    from smackdown_training.reports.pictures import draw_agent  # loads Matplotlib

    settings, agent = run.settings, read_agent(run.policy_file)
    if not quiet:
        solve_in_view(settings.game)  # the strategy chart shows the equilibrium too
    with if_slow("Drawing the pictures", quiet):
        name = f"{settings.algorithm}, seed {settings.seed}"
        draw_agent(run.folder, name, agent, settings.game, keep_others=False)


def _get_ready(
    settings: Settings, options: RunOptions, resuming: bool = False
) -> tuple[Trainee, dict[str, Player], dict[str, str]]:
    """The trainee, the fixed opponents, and a digest of each that is a file."""
    specs = {spec: options.copies.get(spec, spec) for spec in fixed_specs(settings)}
    with if_slow("Getting ready: the first run compiles the game and the learner", options.quiet):
        fixed = {spec: _opponent(source, settings.game, resuming) for spec, source in specs.items()}
        trainee = Trainee(settings, fixed)
    digests = {spec: digest_of(path) for spec in specs if (path := stored_path(specs[spec]))}
    return trainee, fixed, digests


def _opponent(spec: str, rules: Games, resuming: bool) -> Any:
    try:
        return load(spec, rules)
    except UnfitError:
        if not resuming:
            raise
        return load(f"adapted:{spec}", rules)  # a stored run that began so played it adapted
