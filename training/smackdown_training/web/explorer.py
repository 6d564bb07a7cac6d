"""What the Explore view shows of an agent as a whole: its chart, and its grade."""

import threading
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from smackdown_env.cards import format_cards, list_cards
from smackdown_env.policy import Policy
from smackdown_env.rules import Rules
from smackdown_env.sampling import SampledRound, follow_hands
from smackdown_env.solver.horizons import Limits
from smackdown_env.solver.limits import quick_horizon, why_not_exact
from smackdown_env.solver.review import review
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.habits import HANDS, answered_by, charted, mean_chances
from smackdown_training.evaluation.results import as_plain
from smackdown_training.reports.text import describe_mistake
from smackdown_training.settings.numbers import EXPLOITER_STEPS
from smackdown_training.web.jobs import Job

_EXAMPLES = 6
_LONG_WORK = threading.Lock()  # it takes every core, so it goes one at a time


def chart(rules: Rules, policy: Policy, place: int, answering: bool) -> dict[str, Any]:
    """A column for each round. A cell has its mean chance, and hands that the agent meets there."""
    declarer = answered_by(rules, place) if answering else None
    columns = [_column(rules, it) for it in follow_hands(rules, policy, place, HANDS, declarer)]
    while columns and not any(columns[-1]):
        columns.pop()
    return {"rows": as_plain(charted(rules)), "columns": columns, "declarer": declarer}


def _column(rules: Rules, sampled: SampledRound) -> list[dict[str, Any] | None]:
    rng, cells = np.random.default_rng(0), list[dict[str, Any] | None]()
    for combination, chance in zip(charted(rules), mean_chances(rules, sampled), strict=True):
        if np.isnan(chance):
            cells.append(None)
            continue
        weights = sampled.arrives * (sampled.strength == combination)
        hands = sampled.counts[rng.choice(HANDS, _EXAMPLES, p=weights / weights.sum())]
        cells.append({"chance": chance, "hands": [format_cards(list_cards(it)) for it in hands]})
    return cells


def grade(rules: Rules, policy: Policy, job: Job) -> dict[str, Any]:
    """Against a table of itself, its mistakes add up to its exploitability."""
    while rules.num_players > 2 and not _LONG_WORK.acquire(timeout=0.5):
        job.tell_or_stop("Waiting for another agent's figure")
    try:
        if reason := why_not_exact(rules, [policy]):
            progress = partial(job.tell_or_stop, "Training an exploiter")
            grader = Grader(rules, policy, 1_000_000, 0, watch=lambda _: nullcontext(progress))
            found = grader.lower_bound(EXPLOITER_STEPS)
            return {"figure": str(found), "why_not_exact": reason.partition(":")[0], "mistakes": []}
        job.tell(doing := "Finding the best response")
        horizon = quick_horizon(rules, [policy]) if rules.num_players == 2 else None
        limits = Limits(horizon=horizon, progress=partial(job.tell_or_stop, doing))
        reviewed = review(rules, policy, policy, limits)
    finally:
        if rules.num_players > 2:
            _LONG_WORK.release()
    worst = [as_plain(it) | {"says": describe_mistake(it)} for it in reviewed.mistakes[:5]]
    return {"figure": str(reviewed.best), "mistakes": worst}
