"""From an agent's choices alone: an audit, or its regret over series."""

import os
from pathlib import Path
from typing import Any

from smackdown_agents.files import Agent
from smackdown_agents.specs import stored_path
from smackdown_agents.styles import POPULATIONS
from smackdown_env.game.rules import Rules
from smackdown_env.game.shuffles import seeded
from smackdown_env.intervals import Confident
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.policy import FixedChance
from smackdown_env.policies.seating import Player
from smackdown_env.solver.limits import two_player_rules
from smackdown_env.storage import digest_of
from smackdown_training.console import note, progress_bar
from smackdown_training.evaluation.audit import audit
from smackdown_training.evaluation.entrants import notes_of, opponents_of
from smackdown_training.evaluation.regret import episodes_for, regret
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.learners.rollouts.collector import Collector
from smackdown_training.settings.numbers import AUDIT_CHOICES
from smackdown_training.waiting import solve_with_progress

Folder = str | os.PathLike[str] | None


def an_audit(
    report: Evaluation,
    *,
    choices: int = AUDIT_CHOICES,
    seed: int = 0,
    workers: int = 1,
    out: Folder = None,
    resume: bool = False,
    quiet: bool = True,
) -> None:
    """`out` is a folder for the log of its choices."""
    solve_with_progress(rules := two_player_rules(report.task.games[0], "an audit"))
    agent, asking = report.entrant.policy, _asking(report, out, "choices.jsonl", workers, resume)
    with progress_bar(f"Asking for up to {choices:,} choices", quiet) as progress:
        report.audit = audit(rules, agent, choices=choices, seed=seed, progress=progress, **asking)
    report.exploitability = Confident(report.audit.lower, report.audit.upper)


def a_series(
    report: Evaluation,
    *,
    against: Any = tuple(POPULATIONS),
    episodes: int | None = None,
    seed: int = 0,
    exact: bool = True,
    workers: int = 1,
    out: Folder = None,
    resume: bool = False,
    quiet: bool = True,
) -> None:
    """Of as many deals as the task says. Only an actor has `workers`, and logs in `out`."""
    agent, rules, series = report.entrant.policy, report.task.games[0], report.task.encoding.series
    assert series
    opponents = opponents_of(report.entrant, against, report.task)
    report.notes, report.series = notes_of([report.entrant, *opponents]), series
    episodes, by_name = episodes_for(agent, series, episodes), {it.name: it for it in opponents}
    if is_actor(agent):
        calls = (
            episodes * series * sum(_choices_a_deal(rules, it.policy) for it in by_name.values())
        )
        note(f"Expect about {calls:,.0f} choices, if it ends deals as soon as random play does.")
    for number, (name, opponent) in enumerate(by_name.items(), start=1):
        log = out if is_actor(agent) else None
        how: dict[str, Any] = {
            "series": series,
            "episodes": episodes,
            "seed": seed,
            "exposure": exact,
        }
        how |= _asking(report, log, f"choices-{number}.jsonl", workers, resume)
        with progress_bar(f"Playing {name}", quiet) as progress:
            report.regrets[name] = regret(rules, agent, opponent.policy, progress=progress, **how)


def _asking(
    report: Evaluation, out: Folder, log: str, workers: int, resume: bool
) -> dict[str, Any]:
    """The keywords of `Asking`. A file is known by its content, so it may be moved."""
    name = None if report.agent == Agent.name else report.agent.strip()
    if out and name and (path := stored_path(name)) is not None:
        name = f"a file with the digest {digest_of(path)[:16]}"
    return {"workers": workers, "log": out and Path(out) / log, "resume": resume, "name": name}


def _choices_a_deal(rules: Rules, opponent: Player) -> float:
    deals, coin = 2000, FixedChance(0.5)
    return len(Collector(rules, deals).play(coin, seeded(0), opponent).made_by(coin)) / deals
