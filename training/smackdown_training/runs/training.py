"""A whole run, from its settings to its final report: what `smackdown train` and `train` do."""

import dataclasses
import os
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from smackdown_agents.files import Agent, read_agent
from smackdown_agents.imports import spec_of
from smackdown_agents.scripted import SCRIPTED, thresholds
from smackdown_agents.specs import load, stored_path
from smackdown_env.errors import SmackdownError
from smackdown_env.game.rules import Rules, describe_rules, nearest_preset
from smackdown_env.policies.policy import UnfitError, in_a_first_deal
from smackdown_env.policies.seating import Player
from smackdown_env.solver import Bounds
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_env.storage import write_atomically
from smackdown_training.console import as_typed, note, progress_bar, say
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.regret import regret
from smackdown_training.evaluation.results import Evaluation, to_json
from smackdown_training.learners.rollouts.opponents import fixed_specs
from smackdown_training.reports.text import show_figures, show_matches, show_regrets
from smackdown_training.runs.folder import (
    CONFIG,
    RESULTS,
    Run,
    alone_in,
    code_named_in,
    create_run,
    digest_of,
    open_run,
)
from smackdown_training.runs.loop import run_loop
from smackdown_training.runs.trainee import Trainee
from smackdown_training.settings.base import Settings
from smackdown_training.settings.numbers import EXPLOITER_STEPS
from smackdown_training.settings.reading import make_settings
from smackdown_training.settings.text import read_file
from smackdown_training.waiting import if_slow, solve_in_view

AnyPath = str | os.PathLike[str]


class Stopped(KeyboardInterrupt):
    """The run was saved before its end, because of a `signal`, or else to pause."""

    def __init__(self, signal: int | None) -> None:
        super().__init__()
        self.signal = signal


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

    `rules` may be a `Rules`, `algorithm` a `Learner` class and `network` a function. Ctrl-C saves
    the run, and then raises KeyboardInterrupt. A run that names code needs `trust_code` to resume.
    """
    if resume is not None:
        if config or out or settings:
            raise SmackdownError("resume takes the run's own settings, and no others")
        return resume_run(Path(resume), trust_code, RunOptions(quiet))
    if isinstance(rules := settings.get("rules"), Rules):
        settings = rules.to_data() | settings | {"rules": nearest_preset(rules)[0]}
    for name in ("algorithm", "network"):
        if callable(settings.get(name)):
            settings[name] = spec_of(settings[name])
    layers = read_file(Path(config)) if config else {}, settings
    words = [
        *(["--config", os.fspath(config)] if config else []),
        *(f"{k}={v}" for k, v in settings.items()),
    ]
    command = shlex.join(["smackdown", "train", *words])
    return start_run(
        make_settings(*layers), None if out is None else Path(out), command, RunOptions(quiet)
    )


def start_run(
    settings: Settings,
    out: Path | None,
    command: str,
    options: RunOptions = _USUAL_OPTIONS,
) -> Run:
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
    stopped, signal, exploitability = run_loop(run, trainee, quiet, options.pause_after)
    if stopped:
        trust = " --trust-code" if code_named_in(settings.model_dump()) else ""
        note(f"Stopped and saved. To carry on: smackdown train --resume {folder}{trust}")
        raise Stopped(signal)
    evaluation = _report(run, fixed, exploitability, quiet)
    if not quiet:
        if evaluation.regrets:
            show_regrets(evaluation.agent, settings.game, evaluation.regrets)
        else:
            show_matches(evaluation, by_place=False)
            show_figures(evaluation)
        say()
        say(f"The agent, its metrics and its pictures are in {run.folder}. Next, try:")
        series = f" --series {settings.series}" if settings.series else ""
        say(f"  smackdown evaluate {folder}{series}", "bold")
        say(f"  smackdown play --against {folder}", "bold")
    return run


def _report(
    run: Run, fixed: Mapping[str, Player], exploitability: Bounds | None, quiet: bool
) -> Evaluation:
    settings, agent = run.settings, read_agent(run.policy_file)
    rules, watch = settings.game, partial(progress_bar, quiet=quiet)
    baselines: dict[str, Player] = {name: SCRIPTED[name] for name in ("eager", "random")}
    opponents = {**fixed, **baselines, **(thresholds(rules) if rules.num_players > 2 else {})}
    evaluation = Evaluation(str(run.folder), rules, [], exploitability)
    if series := settings.series:
        opponents, episodes = baselines, max(2, settings.eval_deals // 4 // series)
        for name, theirs in fixed.items():
            size: dict[str, Any] = {"series": series, "episodes": episodes, "seed": settings.seed}
            evaluation.regrets[name] = regret(
                rules, agent.policy, theirs, exposure=settings.exact, **size
            )
        agent = dataclasses.replace(agent, policy=in_a_first_deal(agent.policy))
    grader = Grader(rules, agent.policy, settings.eval_deals, settings.seed, watch=watch)
    for name, player in opponents.items():
        opponent = name, as_one_policy(player, rules)
        evaluation.results.append(grader.simulate([opponent]))
        if settings.exact and rules.num_players == 2:
            grader.solve([opponent], evaluation.results[-1], mistakes=name in fixed)
    if settings.exact and grader.why_not_exact():
        evaluation.exploiter = grader.lower_bound(
            min(EXPLOITER_STEPS, int(agent.curve[-1]["steps"]))
        )
    if settings.pictures:
        _draw(run, agent, quiet)
    write_atomically(run.folder / RESULTS, to_json(evaluation))
    return evaluation


def _draw(run: Run, agent: Agent, quiet: bool) -> None:
    from smackdown_training.reports.pictures import draw_agent  # loads Matplotlib

    settings = run.settings
    if not quiet:
        solve_in_view(settings.game)  # the strategy chart shows the equilibrium too
    with if_slow("Drawing the pictures", quiet):
        name, series = f"{settings.algorithm}, seed {settings.seed}", bool(settings.series)
        draw_agent(run.folder, name, agent, settings.game, for_series=series, keep_others=False)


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


def _opponent(spec: str, rules: Rules, resuming: bool) -> Any:
    try:
        return load(spec, rules)
    except UnfitError:
        if not resuming:
            raise
        return load(f"adapted:{spec}", rules)  # a stored run that began so played it adapted
