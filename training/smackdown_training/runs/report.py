"""How a run ends: its final report, and the commands that it suggests."""

import dataclasses
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from smackdown_agents.files import read_agent
from smackdown_agents.scripted import SCRIPTED, eager_is_perfect, thresholds
from smackdown_agents.specs import stored_path
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.policies.binding import ready_for
from smackdown_env.policies.policy import for_single_deals, in_a_first_deal
from smackdown_env.policies.seating import Player
from smackdown_training.console import as_typed, say
from smackdown_training.evaluation.entrants import entrant, opponents_of
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.held_out import held_out_from, learnt_from_held_out, overlap_note
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.evaluation.sample import in_a_list_of, sample_of, sample_size_in
from smackdown_training.evaluation.ways.by_choices import a_series
from smackdown_training.evaluation.ways.over_a_list import grade_list
from smackdown_training.runs.folder import Run
from smackdown_training.settings.base import Settings
from smackdown_training.settings.games import as_flags
from smackdown_training.settings.numbers import EXPLOITER_STEPS


def final_report(run: Run, fixed: Mapping[str, Player], quiet: bool) -> Evaluation:
    """Of the agent as it was stored. `fixed` are the opponents that it set out to beat."""
    settings, task = run.settings, run.settings.task
    agent = entrant(dataclasses.replace(read_agent(run.policy_file), name=str(run.folder)), task)
    report = Evaluation(agent.name, task, notes=list(agent.notes), entrant=agent)
    if task.game:
        _at_one_game(report, task.game, settings, fixed, quiet)
    elif settings.exact:
        _over_lists(report, settings, quiet)
    return report


def _at_one_game(
    report: Evaluation, rules: Rules, settings: Settings, fixed: Mapping[str, Player], quiet: bool
) -> None:
    policy, simple = report.entrant.policy, {it: SCRIPTED[it] for it in ("eager", "random")}
    if series := settings.series:
        how: dict[str, Any] = {"seed": settings.seed, "exact": settings.exact, "quiet": quiet}
        a_series(report, against=fixed, episodes=max(2, settings.eval_deals // 4 // series), **how)
        policy, fixed = in_a_first_deal(policy), {}
    opponents = {**fixed, **simple, **(thresholds(rules) if rules.num_players > 2 else {})}
    grader = Grader(rules, policy, settings.eval_deals, settings.seed, quiet=quiet)
    for it in opponents_of(report.entrant, opponents, Task.of(rules)):
        report.notes = list(dict.fromkeys([*report.notes, *it.notes]))
        report.results.append(grader.simulate([it.name], table := [for_single_deals(it.policy)]))
        if settings.exact and rules.num_players == 2:  # at a larger table it would take minutes
            grader.solve(report.results[-1], table, mistakes=it.name in fixed)
    if settings.exact and not series:
        report.exploitability = grader.exploitability()
        if not report.exploitability:
            steps = min(EXPLOITER_STEPS, int(report.entrant.curve[-1]["steps"]))
            report.exploiter = grader.lower_bound(steps)


def _over_lists(report: Evaluation, settings: Settings, quiet: bool) -> None:
    policy, task = report.entrant.policy, report.task
    graded = sample_of(task, size := sample_size_in(report.entrant.curve))
    report.games = grade_list(graded.games, policy, quiet=quiet, baselines=False)
    report.exploitability = report.games.mean
    if size:
        whole = len(task.games)
        report.games = dataclasses.replace(report.games, name=task.games.name, sampled_from=whole)
        report.exploitability = in_a_list_of(
            whole, [it.exploitability for it in report.games.games]
        )
    if unseen := held_out_from(task, settings.held_out):
        report.held_out = grade_list(unseen.games, ready_for(policy, unseen), quiet=quiet)
        for text in filter(None, [overlap_note(report.entrant, unseen), *report.held_out.notes]):
            report.note(text)
    for text in held_out_notes(settings):
        report.note(text)


def held_out_notes(settings: Settings) -> list[str]:
    """Why a run on a list will have no held-out figure, or should be given none on `test`."""
    task, name = settings.task, settings.held_out
    notes = [f"this run has {it}" for it in learnt_from_held_out(task, name)]
    if name and not (notes or task.game or held_out_from(task, name)):
        return [f"{name} cannot be played under this run's house rules, so it is not graded there"]
    return notes


def show_what_next(run: Run) -> None:
    def suggest(*words: object) -> None:
        say(f"  {as_typed('smackdown', *words)}", "bold")

    if not shutil.which("smackdown") and (script := Path(sys.prefix, "bin/activate")).exists():
        say()
        say(f"The commands below need this first: source {as_typed(script)}")
    if (game := run.settings.task.game) and eager_is_perfect(game):
        say()
        say("At classic, perfect play declares at once, as eager does, so nobody can beat eager.")
        say("At trap a beaten declarer pays double, and the timing matters. To learn that game:")
        suggest("train", "rules=trap")
    parts = ", its metrics and its pictures" if run.settings.pictures else " and its metrics"
    say()
    say(f"The agent{parts} are in {run.folder}. Next, try:")
    for words in things_to_try(run):
        suggest(*words)


def things_to_try(run: Run) -> list[list[object]]:
    """Commands. The first gives the run's own figure again."""
    settings, agent = run.settings, str(run.folder)
    if stored_path(agent) is None or agent.startswith("-"):  # it would be read as another word
        agent = f"./{agent}"
    if unseen := held_out_from(settings.task, name := settings.held_out):
        flags, first_game = as_flags(unseen.games.changes), f"{str(name).partition(':')[0]}-0"
        return [
            ["evaluate", agent, "--rules", name, *flags],
            ["play", "--against", agent, "--rules", first_game, *flags],
        ]
    in_series = ["--series", settings.series, "--against", *settings.opponents]
    return [
        ["evaluate", agent, *(in_series if settings.series else [])],
        ["play", "--against", agent],
    ]
