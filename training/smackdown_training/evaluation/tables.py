"""Evaluations, strategies and tournaments, as tables in the terminal."""

import math

from smackdown_env.combinations import DECLARABLE
from smackdown_env.policy import Policy
from smackdown_env.rules import Rules, describe_rules
from smackdown_env.solver import Bounds
from smackdown_training.console import say, show_table
from smackdown_training.evaluation.grades import Evaluation, Result
from smackdown_training.evaluation.habits import (
    HANDS,
    declaring_chances,
    place_name,
    rounds_reached,
)
from smackdown_training.evaluation.tournament import Tournament
from smackdown_training.matches import Score

_WIDE_BOUNDS = 0.002


def with_margin(mean: float, margin: float) -> str:
    return f"{mean:+.4f} ± {margin:.4f}"


def _solved(bounds: Bounds) -> str:
    if bounds.exact:
        return f"{round(bounds.lower, 6) + 0.0:+.6f}"
    lower, upper = math.floor(bounds.lower * 1e4), math.ceil(bounds.upper * 1e4)
    return f"{lower / 1e4:+.4f} to {upper / 1e4:+.4f}"


def _row(against: str, place: str, score: Score, solved: Bounds | None) -> list[str]:
    rates = (f"{rate:.1%}" for rate in (score.win, score.loss, score.void))
    exact = [_solved(solved)] if solved else []
    return [against, place, with_margin(score.mean, score.margin), *exact, *rates]


def show_evaluation(evaluation: Evaluation, by_place: bool) -> None:
    rows, results = [], evaluation.results
    for it in results:
        rows.append(_row(", ".join(it.against), "all", it.simulated.overall, it.exact))
        for place, score in enumerate(it.simulated.by_place if by_place else ()):
            rows.append(
                _row("", str(place), score, it.exact_by_place[place] if it.exact_by_place else None)
            )
    solved = [it.exact for it in results if it.exact]
    column = (
        ["exact" if all(each.exact for each in solved) else "exact or bounds"] if solved else []
    )
    header = ["against", "place", "simulated, 95%", *column, "win", "loss", "void"]
    title = f"{evaluation.agent} at {describe_rules(evaluation.rules)}: stakes per deal"
    show_table(f"{title}, {results[0].simulated.deals:,} deals a match", header, rows, 2)
    if bounds := evaluation.exploitability:
        say()
        say(f"Exploitability: {bounds}. Perfect play has 0.", "bold")
        if max(each.gap for each in [bounds, *solved]) > _WIDE_BOUNDS:
            say("For closer bounds, at more cost, use evaluate's --tolerance.")
    if exploiter := evaluation.exploiter:
        say()
        wins = with_margin(exploiter.score.mean, exploiter.score.margin)
        say(f"An exploiter trained for {exploiter.steps:,} steps wins {wins} from a table of it.")
        say(f"Lower bound on exploitability, at 95%: {max(0, exploiter.lower_bound):.4f}", "bold")
    for result in results:
        _show_mistakes(result)


def _show_mistakes(result: Result) -> None:
    if result.best_response is None:
        return
    name = result.against[0]
    say()
    say(f"The best response to {name} wins {result.best_response}.")
    if not result.mistakes:
        say(f"The solver finds no mistakes against {name}.")
        return
    rows = [
        [
            f"place {it.place}, round {it.round}, {it.combination.cards}",
            it.example,
            f"declares {it.declares:.0%}"
            if it.declares >= 0.5
            else f"passes {1 - it.declares:.0%}",
            "declares" if it.should_declare else "passes",
            f"{it.loss:.5f}",
        ]
        for it in result.mistakes
    ]
    loss = "loss" if result.mistakes[0].exact else "loss, at least"
    header = ["situation", "hands such as", "the agent", "best response", loss]
    show_table(f"Costliest mistakes against {name}, in stakes per deal", header, rows, 4)


def show_strategy(rules: Rules, policy: Policy) -> None:
    chances = declaring_chances(rules, policy)
    rounds = rounds_reached(chances)
    for place, table in enumerate(chances):
        rows = [
            [combination.cards, *("." if math.isnan(c) else f"{100 * c:.0f}" for c in row[:rounds])]
            for combination, row in zip(DECLARABLE, table, strict=True)
        ]
        header = ["round", *(str(at + 1) for at in range(rounds))]
        show_table(f"Chance of declaring in %, {place_name(place)}", header, rows[::-1])
    say()
    say(f"Means over {HANDS:,} random hands. A dot is a situation that it hardly ever reaches.")


def show_tournament(tournament: Tournament) -> None:
    ranking = tournament.ranking
    rows = [[str(it.rank), it.agent, with_margin(it.mean, it.margin)] for it in ranking]
    title = f"Ranking at {describe_rules(tournament.rules)}: stakes per deal, with 95% intervals"
    show_table(title, ["rank", "agent", "mean over opponents"], rows, 2)
    for start in range(0, len(ranking), 4):  # so that any number of agents fits a terminal
        columns = slice(start, start + 4)
        rows = [
            [
                f"{it.rank} {it.agent}",
                *(f"{s.mean:+.3f}±{s.margin:.3f}" if s else "" for s in it.against[columns]),
            ]
            for it in ranking
        ]
        header = ["agent", *(f"against {it.rank}" for it in ranking[columns])]
        show_table("Cross-table", header, rows)
