"""The agents that a sweep's results stand beside, graded on the same games as its trials."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smackdown_agents.files import CEILING, Agent
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.seating import Pool
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_env.solver.grading.mixing import as_one_policy
from smackdown_training.evaluation.curve import grade
from smackdown_training.evaluation.entrants import entrant
from smackdown_training.evaluation.held_out import held_out_from, overlap_note
from smackdown_training.evaluation.sample import sample_of, sample_size
from smackdown_training.evaluation.ways.over_a_list import check_each_is_exact, grade_list
from smackdown_training.settings.text import read_file
from smackdown_training.sweep.plan import Trial
from smackdown_training.waiting import if_slow

RANDOM, THRESHOLD = "random", "the best threshold rule"
Levels = dict[str, Bounds]


class Baselines:
    """`random`, each game's best threshold rule, and the agents of some `specs`."""

    def __init__(self, specs: Sequence[str] = ()) -> None:
        self._specs = list(dict.fromkeys([RANDOM, *specs]))
        self._agents: dict[tuple[str, Task], Agent | SmackdownError] = {}
        self._levels: dict[tuple[Task, int | None], Levels] = {}

    def at(self, task: Task, horizon: int | None = None) -> Levels:
        """The exploitability of each that has one there: as a final report finds it, or as a curve
        with that `horizon` does."""
        if (task, horizon) not in self._levels:
            with if_slow(f"Grading the baselines at {task}"):
                found = {
                    name: _level(task, it, horizon) for name, it in self._fit_for(task).items()
                }
                thresholds = [it for it in map(best_threshold, task.games) if it is not None]
            mean = float(np.mean(thresholds)) if len(thresholds) == len(task.games) else None
            simple = {name: found[name] for name in found.keys() & {RANDOM}}
            simple |= {} if mean is None else {THRESHOLD: Bounds(mean, mean)}
            self._levels[task, horizon] = simple | found
        return self._levels[task, horizon]

    def notes_at(self, task: Task, unseen: bool) -> list[str]:
        """Why any has no figure, and what must be said of those that have."""
        notes: list[str | None] = []
        for spec in self._specs:
            if isinstance(agent := self.agent(spec, task), SmackdownError):
                notes.append(f"{spec} has no figure: {agent}")
            else:
                notes += [*agent.notes, overlap_note(agent, task) if unseen else None]
        if THRESHOLD not in self.at(task):
            notes.append(f"{THRESHOLD} would take too long to find")
        return [f"{it}." if it.endswith(CEILING) else f"At {task}, {it}." for it in notes if it]

    def ceilings(self, task: Task) -> list[str]:
        return [spec for spec, it in self._fit_for(task).items() if it.is_called_a_ceiling]

    def that_learnt_from(self, task: Task) -> list[str]:
        return [spec for spec, it in self._fit_for(task).items() if overlap_note(it, task)]

    def agent(self, spec: str, task: Task) -> Agent | SmackdownError:
        """Or else why it cannot be graded there. A sweep may have games that it is not for."""
        if (spec, task) not in self._agents:
            try:
                self._agents[spec, task] = _to_grade(spec, task)
            except SmackdownError as error:
                self._agents[spec, task] = error
        return self._agents[spec, task]

    def _fit_for(self, task: Task) -> dict[str, Agent]:
        agents = {spec: self.agent(spec, task) for spec in self._specs}
        return {spec: it for spec, it in agents.items() if isinstance(it, Agent)}


def _to_grade(spec: str, task: Task) -> Agent:
    if task.encoding.series:
        raise SmackdownError("a baseline's figure is its exploitability, and a series has regret")
    if is_actor((agent := entrant(spec, task)).policy):
        raise SmackdownError("it is an actor, and only a policy can be graded exactly")
    check_each_is_exact(task.games, Pool([agent.policy]).symmetric, "see `smackdown evaluate`")
    return agent


def _level(task: Task, agent: Agent, horizon: int | None) -> Bounds:
    if horizon:
        policy = as_one_policy(agent.policy, task.game) if task.game else agent.policy
        return grade(task, policy, horizon)
    return grade_list(task.games, agent.policy, baselines=False).mean


def read_baselines(path: Path, trials: Sequence[Trial]) -> Baselines:
    """Before any trial is run, refuse an agent that could be graded beside none of them."""
    specs = read_file(path).get("baselines") or []
    specs = [specs] if isinstance(specs, str) else specs
    if not isinstance(specs, list) or not all(isinstance(it, str) for it in specs):
        raise SmackdownError(
            f"{path}: baselines needs a list of agents, such as [mmd-train], not {shown(specs)}"
        )
    baselines = Baselines(specs)
    tasks = dict.fromkeys(
        held_out_from(it.task, it.held_out) or sample_of(it.task, sample_size(it, []))
        for it in (trial.settings for trial in trials)
    )
    for spec in specs:
        if not any(isinstance(baselines.agent(spec, it), Agent) for it in tasks):
            reason = baselines.agent(spec, next(iter(tasks)))
            raise SmackdownError(f"{path}: the baseline {shown(spec)} cannot be graded: {reason}")
    return baselines
