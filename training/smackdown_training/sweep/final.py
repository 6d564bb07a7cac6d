"""The end of a study: settings are chosen on the held-out list, and graded on the final one."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.lists import games_in_common
from smackdown_env.game.task import Task
from smackdown_training.evaluation.entrants import entrant
from smackdown_training.evaluation.held_out import held_out_from
from smackdown_training.evaluation.ways.over_a_list import check_each_is_exact, grade_list
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import list_to_grade
from smackdown_training.settings.text import read_file
from smackdown_training.sweep.plan import VARIANT, Trial
from smackdown_training.sweep.summary import Group, on_a_list


def read_final(path: Path, trials: Sequence[Trial]) -> str | None:
    """The final list's name, once it is seen that it can steer no trial and no choice."""
    if (given := read_file(path).get("final")) is None:
        return None
    try:
        name = list_to_grade(given)
        for trial in trials:
            _final_list(trial.settings, name)
    except SmackdownError as error:
        raise SmackdownError(f"{path}: final = {shown(given)}: {error}") from None
    return name


def _final_list(settings: Settings, name: str) -> Task:
    task = settings.task
    if task.game:
        raise SmackdownError(f"it is for trials that learn a list of games, and {task} is one game")
    if not (final := held_out_from(task, name)):
        raise SmackdownError(f"{task} has some of its games, or house rules that it cannot take")
    if not (settings.exact and (held_out := held_out_from(task, settings.held_out))):
        raise SmackdownError(
            f"the trials at {task} would have no figure to be chosen by: they need exact: true, "
            "and a held_out list with none of their games"
        )
    if games_in_common(final.games, held_out.games):
        raise SmackdownError(
            f"it shares games with held_out: {settings.held_out}, on which the settings are chosen"
        )
    check_each_is_exact(final.games, symmetric=False, advice="choose another list")
    return final


def with_final_figures(groups: Sequence[Group], name: str, folder: Path) -> list[Group]:
    """The groups of one game and variant compete, if they were graded on the same games."""
    rivals: dict[object, list[Group]] = {}
    for it in groups:
        rivals.setdefault((it.game, it.point.get(VARIANT), it.graded_at("held_out")), []).append(it)
    best = [min(each, key=lambda it: np.mean(it.final("held_out"))) for each in rivals.values()]
    return [_graded(it, name, folder) if it in best else it for it in groups]


def _graded(group: Group, name: str, folder: Path) -> Group:
    task, finals = _final_list(group.settings, name), []
    for trial, figures in zip(group.names, group.finals, strict=True):
        policy = entrant(folder / trial, task).policy
        mean = grade_list(task.games, policy, quiet=False, baselines=False).mean
        finals.append(figures | on_a_list("final", mean, task))
    return dataclasses.replace(group, finals=finals, final_list=task)
