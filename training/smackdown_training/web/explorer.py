"""What the Explore view shows beside an explanation: the typed hand, the chart and the grade."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from smackdown_env.game.cards import format_cards, list_cards, parse_cards
from smackdown_env.game.rules import Rules
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.policies.sampling import SampledRound, follow_hands
from smackdown_env.solver.grading.review import review
from smackdown_env.solver.limits import Limits, quick_horizon, why_not_exact
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.habits import HANDS, charted, mean_chances
from smackdown_training.evaluation.results import as_plain
from smackdown_training.reports.text import LEAST_SHOWN_LOSS, describe_mistake
from smackdown_training.settings.numbers import EXPLOITER_STEPS
from smackdown_training.web.jobs import Job

_EXAMPLES = 12


def typed_hand(rules: Rules, text: str, place: int, declarer: int | None) -> dict[str, Any]:
    """Its cards, and how many more it needs before it has this choice."""
    cards = sorted(parse_cards(text))
    fewest = rules.deck.hand_size + (declarer is None or place < declarer)
    return {"cards": format_cards(cards).split(), "missing": max(0, fewest - len(cards))}


def chart(
    rules: Rules, policies: Sequence[PlainPolicy], place: int, declarer: int | None
) -> dict[str, Any]:
    """A column for each round. A cell has its mean chance, and hands that the agent meets there.

    `policies` run clockwise from the agent's. A hand counts by the chance that the whole table's
    play leads to it, so that every cell is a position that can be explained.
    """
    players, mover = rules.num_players, place if declarer is None else declarer
    others = {
        other: follow_hands(rules, policies[other - place], other, HANDS)
        for other in range(players)
        if other != place
    }
    mine = follow_hands(rules, policies[0], place, HANDS, declarer)
    horizon = quick_horizon(rules, policies) if players == 2 else rules.deck.size
    columns, all_passed = [], np.ones(HANDS)
    for turn in range(min(rules.turns, (horizon - rules.deck.hand_size) * players)):
        theirs = next(others[turn % players]).declares if turn % players != place else 0.0
        if turn % players == mover:
            sampled, reach = next(mine), all_passed * (1 if declarer is None else theirs)
            columns.append(_column(rules, sampled._replace(arrives=sampled.arrives * reach)))
        all_passed = all_passed * (1 - theirs)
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
        distinct = dict.fromkeys(format_cards(list_cards(it)) for it in hands)
        cells.append({"chance": chance, "hands": list(distinct)})
    return cells


def grade(rules: Rules, policy: PlainPolicy, job: Job) -> dict[str, Any]:
    """Against a table of itself, its mistakes add up to its exploitability."""
    if reason := why_not_exact(rules, [policy]):
        progress = partial(job.tell, "Training an exploiter")
        grader = Grader(rules, policy, 1_000_000, 0, watch=lambda _: nullcontext(progress))
        found = grader.lower_bound(EXPLOITER_STEPS)
        return {"figure": str(found), "why_not_exact": reason.partition(":")[0], "mistakes": []}
    job.tell(doing := "Finding the best response")
    horizon = quick_horizon(rules, [policy]) if rules.num_players == 2 else None
    limits = Limits(horizon=horizon, progress=partial(job.tell, doing))
    reviewed = review(rules, policy, policy, limits)
    worst = (it for it in reviewed.mistakes[:5] if it.loss >= LEAST_SHOWN_LOSS)
    mistakes = [as_plain(it) | {"says": describe_mistake(it)} for it in worst]
    return {"figure": str(reviewed.best), "mistakes": mistakes}
