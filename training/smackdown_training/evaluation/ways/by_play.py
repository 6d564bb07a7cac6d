"""At one game: matches against some opponents, and the solver's figures for a policy."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from smackdown_agents.files import Agent
from smackdown_env.errors import option, whole_number
from smackdown_env.policies.actor import is_actor
from smackdown_env.policies.binding import other_rules_note
from smackdown_env.policies.policy import PlainPolicy, first_deal_note, for_single_deals
from smackdown_training.evaluation.entrants import deals_for, notes_of, opponents_of
from smackdown_training.evaluation.grader import Grader
from smackdown_training.evaluation.results import Evaluation
from smackdown_training.settings.numbers import EXPLOITER_STEPS


def an_actors_matches(
    report: Evaluation,
    *,
    against: Any = "eager",
    deals: int | None = None,
    seed: int = 0,
    after_matches: Callable[[Evaluation], None] = lambda _: None,
) -> None:
    """`after_matches` is shown the report once they are played."""
    _play(report, against, deals, seed)
    after_matches(report)


def matches_and_exact_figures(
    report: Evaluation,
    *,
    against: Any = "eager",
    deals: int | None = None,
    seed: int = 0,
    exact: bool = True,
    tolerance: float | None = None,
    symmetrised: bool = False,
    exploit: bool = False,
    exploit_steps: int = EXPLOITER_STEPS,
    quiet: bool = True,
    after_matches: Callable[[Evaluation], None] = lambda _: None,
) -> None:
    """Where the solver has no figure, or with `exploit`, an exploiter gives a lower bound."""
    exploit_steps = whole_number("exploit_steps", exploit_steps, 1)
    report.caveat = other_rules_note(report.entrant.policy, report.task)
    if symmetrised:
        report.symmetrise()
    grader, tables = _play(report, against, deals, seed)
    grader = dataclasses.replace(grader, tolerance=tolerance, quiet=quiet)
    after_matches(report)
    for table, result in zip(tables, report.results, strict=True) if exact else ():
        if reason := grader.why_not_exact(table):
            advice = reason.replace(
                "grade symmetrised(policy)", f"add {option('symmetrised', True)}"
            )
            report.note(f"no exact figure, as {advice}")
            continue
        grader.solve(result, table)
        if table[0] is grader.policy:  # it has played itself, so its best response is known
            report.exploitability = result.best_response
    if exact and not report.exploitability:
        report.exploitability = grader.exploitability()
    if exploit or (exact and not report.exploitability):
        report.exploiter = grader.lower_bound(exploit_steps)


def _play(
    report: Evaluation, against: Any, deals: int | None, seed: int
) -> tuple[Grader, list[list[PlainPolicy]]]:
    """Gives the policies at each table that was played."""
    agent, rules = report.entrant, report.task.games[0]
    opponents = opponents_of(agent, against, report.task)
    report.notes = notes_of([agent, *opponents])
    seats: dict[Agent, Any] = {
        it: it.policy if is_actor(it.policy) else for_single_deals(it.policy)
        for it in [agent, *opponents]
    }
    report.notes += [first_deal_note(it.policy) for it in seats if seats[it] is not it.policy]
    one_table = len(opponents) == rules.num_players - 1 and not isinstance(against, Mapping)
    grader, tables = Grader(rules, seats[agent], deals_for(seats, deals), seed), []
    for table in [opponents] if one_table else [[it] for it in opponents]:
        tables.append([seats[it] for it in table])
        report.results.append(grader.simulate([it.name for it in table], tables[-1]))
    return grader, tables
