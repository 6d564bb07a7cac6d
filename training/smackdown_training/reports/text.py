"""Evaluations, explanations, strategies and tournaments, as text for the terminal."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from smackdown_agents.scripted import HABITS
from smackdown_env.game.combinations import AnyCombination
from smackdown_env.game.naming import describe_game, describe_rules
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.game.words import verbs
from smackdown_env.intervals import Estimate
from smackdown_env.policies.policy import PlainPolicy
from smackdown_env.render.scene import combination_name
from smackdown_env.solver import Bounds, Explanation, Mistake
from smackdown_training.console import say, show_table
from smackdown_training.evaluation.audit import Audit
from smackdown_training.evaluation.habits import (
    HANDS,
    THIN,
    Chart,
    Charts,
    charted,
    rounds_reached,
    short_name,
    strategy_charts,
)
from smackdown_training.evaluation.regret import Regret
from smackdown_training.evaluation.results import Evaluation, ListGrade, Result
from smackdown_training.evaluation.tournament import Tournament
from smackdown_training.matches import Match, Score

_WIDE_BOUNDS = 0.002
_WORST_GAMES = 5
LEAST_SHOWN_LOSS = 5e-6  # a smaller one would show as 0.00000


def _solved(bounds: Bounds) -> str:
    if bounds.exact:
        return f"{bounds.lower:+z.6f}"
    return bounds.between(4, "{} to {}", sign="+")


def show_evaluation(
    evaluation: Evaluation, by_place: bool = True, matches_shown: bool = False
) -> None:
    """Whichever parts it has. The simulated matches may have been shown already."""
    if evaluation.audit:
        show_audit(evaluation.agent, evaluation.audit)
    elif evaluation.regrets:
        show_regrets(evaluation.agent, evaluation.task, evaluation.regrets)
    elif evaluation.games:
        _show_list(f"{evaluation.agent} at {evaluation.task.title}", evaluation.games)
        if evaluation.games.sampled_from:
            say(f"By that sample, the whole list's mean is {evaluation.exploitability}.")
        if unseen := evaluation.held_out:
            _show_list(f"On {unseen.name}, which it never played", unseen)
    elif evaluation.results:
        if not matches_shown or any(result.exact for result in evaluation.results):
            show_matches(evaluation, by_place, simulated=not matches_shown)
        show_figures(evaluation)
    if model := evaluation.language_model:
        say()
        say(f"{model}.")
        say(f"By our convention, {model.convention}.")


def _show_list(title: str, grade: ListGrade) -> None:
    def figure(it: Bounds | float | None) -> str:
        if isinstance(it, Bounds):
            return f"{it.upper:.4f}" if it.exact else it.between(4, "{} to {}")
        return "" if it is None else f"{it:.4f}"

    def median(figures: list[Any]) -> str:
        return "" if None in figures else figure(float(np.median(figures)))

    games = grade.games
    coins, thresholds = (
        [it.random and it.random.upper for it in games],
        [it.threshold for it in games],
    )
    rows = [
        ["mean", *map(figure, (grade.mean, grade.random, grade.threshold))],
        ["median", figure(grade.median), median(coins), median(thresholds)],
    ]
    for it in sorted(games, key=lambda it: -it.exploitability.upper)[:_WORST_GAMES]:
        rows.append(
            [f"worst: {it.name}", *map(figure, (it.exploitability, it.random, it.threshold))]
        )
    header = ["", "the agent", "random", "best threshold rule"]
    columns = 2 + bool(grade.random) + any(it is not None for it in thresholds)
    count = f"{len(games):,} game{'s' * (len(games) > 1)}"
    mean = f"Mean exploitability: {grade.mean}"
    if grade.sampled_from:
        count = f"a fixed sample of {len(games):,} of its {grade.sampled_from:,} games"
        mean = f"Mean exploitability over the sample: {figure(grade.mean)}"
    show_table(
        f"{title}: exploitability over {count}", header[:columns], (it[:columns] for it in rows)
    )
    say()
    say(f"{mean}. Perfect play has 0.", "bold")
    if grade.share_of_random is not None:
        say(f"On average it has {grade.share_of_random:.1%} of the exploitability of random.")


def show_matches(evaluation: Evaluation, by_place: bool, simulated: bool = True) -> None:
    """The solver's values, where there are any, and the `simulated` ones."""
    played = [(it, it.simulated) for it in evaluation.results if it.simulated]
    rows, solved = [], [it.exact for it, _ in played if it.exact]

    def row(against: str, place: str, score: Score, bounds: Bounds | None) -> list[str]:
        exact = [_solved(bounds) if bounds else ""] if solved else []
        rates = (f"{rate:.1%}" for rate in (score.win, score.loss, score.void))
        return [
            against,
            *[place] * by_place,
            *([str(score), *exact, *rates] if simulated else exact),
        ]

    for it, match in played:
        rows.append(row(", ".join(it.against), "all", match.overall, it.exact))
        for place, score in enumerate(match.by_place if by_place else ()):
            rows.append(
                row("", str(place), score, it.exact_by_place[place] if it.exact_by_place else None)
            )
    column = ["exact" if all(it.exact for it in solved) else "exact or bounds"] if solved else []
    title = f"What {evaluation.agent} wins at {evaluation.task.title}, in stakes per deal"
    if simulated:
        column = ["simulated, 95%", *column, "win", "loss", "void"]
    show_table(title, ["against", *["place"] * by_place, *column], rows, 1 + by_place)
    if simulated:
        _explain_matches(played, by_place)
    if simulated and (unreadable := sum(match.unreadable for _, match in played)):
        say(f"Unreadable choices, which count as a pass or a fold: {unreadable:,}.")


def _explain_matches(played: list[tuple[Result, Match]], by_place: bool) -> None:
    widest = math.ceil(1000 * max(match.overall.share_margin for _, match in played)) / 10
    say()
    for name in dict.fromkeys(name for it, _ in played for name in it.against if name in HABITS):
        say(f"The opponent {name} {HABITS[name]}.")
    if by_place:
        say("A place is a position in the order of play, and place 0 moves first.")
    if any(it.exact for it, _ in played):
        say("The simulated figure has a 95% interval. The one beside it is certain, by our solver.")
    say("A stake is what each player puts in. A deal is void if the best hands tie: nobody pays.")
    deals = played[0][1].deals
    say(f"Each match has {deals:,} deals, so overall win, loss and void rates are ± {widest}%.")


def show_figures(evaluation: Evaluation) -> None:
    """Exploitability, or a bound on it, and the costliest mistakes."""
    if evaluation.symmetrised:
        say()
        say(f"These figures are of {evaluation.agent}, and not of the agent as it stands.")
    if bounds := evaluation.exploitability:
        say()
        say(f"Exploitability: {bounds}. Perfect play has 0.", "bold")
        others = "it" if evaluation.task.num_players == 2 else "a table of its copies"
        say(f"This is the agent's figure: the most that anyone can win from {others}, per deal.")
        solved = [it.exact for it in evaluation.results if it.exact]
        if max(each.gap for each in [bounds, *solved]) > _WIDE_BOUNDS:
            say("For closer bounds, at more cost, use evaluate's --tolerance.")
    if exploiter := evaluation.exploiter:
        say()
        wins = exploiter.score
        say(f"An exploiter trained for {exploiter.steps:,} steps wins {wins} from a table of it.")
        say(f"Lower bound on exploitability: {exploiter}.", "bold")
    if evaluation.caveat:
        say(f"Note that {evaluation.caveat}.")
    for result in evaluation.results:
        _show_mistakes(result)


def describe_mistake(it: Mistake) -> str:
    yes, no = verbs(it.answering)
    return f"{yes}s {it.declares:.0%}, should {f'always {yes}' if it.should_declare else no}"


def _show_mistakes(result: Result) -> None:
    if result.best_response is None:
        return
    name = result.against[0]
    say()
    say(f"For comparison, the most that any agent can win from {name} is {result.best_response}.")
    if not result.mistakes or result.mistakes[0].loss < LEAST_SHOWN_LOSS:
        size = f" that cost {LEAST_SHOWN_LOSS:f} or more" if result.mistakes else ""
        say(f"The solver finds no mistakes against {name}{size}.")
        return
    rows = [
        [
            f"place {it.place}, round {it.round}, {short_name(it.combination)}"
            + ("" if it.declarer is None else f", facing place {it.declarer}"),
            it.example,
            describe_mistake(it),
            f"{it.loss:.5f}",
        ]
        for it in result.mistakes
        if it.loss >= LEAST_SHOWN_LOSS
    ]
    loss = "loss" if result.mistakes[0].exact else "loss, at least"
    header = ["situation", "hands such as", "the agent", loss]
    show_table(f"Costliest mistakes against {name}, in stakes per deal", header, rows, 3)
    say("A row covers only those hands of its situation that the agent should play differently.")


def show_strategy(rules: Rules, policy: PlainPolicy) -> None:
    show_charts(rules, strategy_charts(rules, policy), "Chance of {} in %", as_percent)
    say()
    say(f"Means over {HANDS:,} random hands. A dot is a situation that it hardly ever reaches.")
    say(f"Each one's 95% interval is under {100 * THIN:.0f} points wide, unless it has a ~.")


def as_percent(chart: Chart, cell: tuple[int, ...]) -> str:
    return f"{'~' if chart.thin[cell] else ''}{100 * chart.chances[cell]:.0f}"


def as_fraction(chart: Chart, cell: tuple[int, ...]) -> str:
    return f"{chart.chances[cell] * chart.counts[cell]:.0f}/{chart.counts[cell]:.0f}"


def show_charts(
    rules: Rules, charts: Charts, title: str, written: Callable[[Chart, tuple[int, ...]], str]
) -> None:
    rounds = range(rounds_reached(*charts.values()))
    header = ["round", *(str(at + 1) for at in rounds)]
    for kind, chart in charts.items():
        for place in range(len(chart.chances)):
            rows = []
            for row, combination in enumerate(charted(rules)):
                cells = [(place, row, at) for at in rounds]
                texts = (
                    "." if math.isnan(chart.chances[it]) else written(chart, it) for it in cells
                )
                rows.append([short_name(combination), *texts])
            show_table(f"{title.format(kind)}, place {place}", header, rows[::-1])


def show_tournament(tournament: Tournament) -> None:
    ranking = tournament.ranking
    rows = [[str(it.rank), it.title, str(Estimate(it.mean, it.margin))] for it in ranking]
    title = f"Ranking at {describe_rules(tournament.rules)}: stakes per deal, with 95% intervals"
    show_table(title, ["rank", "agent", "mean over opponents"], rows, 2)
    for start in range(0, len(ranking), 4):  # so that any number of agents fits a terminal
        columns = slice(start, start + 4)
        rows = [
            [
                f"{it.rank} {it.agent}",
                *(
                    s.bounds.plus_minus(digits=3).replace(" ", "") if s else ""
                    for s in it.against[columns]
                ),
            ]
            for it in ranking
        ]
        header = ["agent", *(f"against {it.rank}" for it in ranking[columns])]
        show_table("Cross-table", header, rows)


def show_audit(agent: str, found: Audit) -> None:
    show_charts(found.rules, found.counted_charts(), "Times {} / times seen", as_fraction)
    say()
    say("A dot is a situation that did not come up.")
    rows = [
        [
            f"place {it.place}, round {it.round}, {short_name(it.combination)}",
            it.example,
            f"{verbs(it.answering)[it.should_declare]}, {it.times} times",
            Estimate(it.loss, it.margin).bounds.plus_minus(sign=""),
        ]
        for it in found.mistakes
    ]
    if rows:
        header = ["situation", "hands such as", "it wrongly chose to", "loss"]
        show_table("Clearest mistakes against nash, in stakes per deal", header, rows, 3)
    say()
    say(f"{agent} at {describe_game(found.rules)}, from {found.deals:,} deals against a prober:")
    if score := found.against_nash:
        say(f"Against nash, with the luck taken out: {score} a deal.")
    say(f"Exploitability: {found}. Perfect play has 0.", "bold")
    say("About 2,000 choices tell bad from fair, and 20,000 tell fair from good: see --choices.")


def show_regrets(agent: str, task: Task, regrets: Mapping[str, Regret]) -> None:
    def row(against: str, it: Regret) -> list[str]:
        ends = [short(it.by_deal[at], it.by_deal_margins[at]) for at in (0, -1)]
        exposure = "unknown" if it.exposure is None else short(it.exposure, it.exposure_margin or 0)
        return [against, it.bounds.plus_minus(sign=""), *ends, exposure, f"{it.unreadable:,}"]

    def short(mean: float, margin: float) -> str:
        return Estimate(mean, margin).bounds.plus_minus(digits=3, sign="")

    first = next(iter(regrets.values()))
    size = f"{first.episodes:,} series of {len(first.by_deal)} deals, with 95% intervals"
    title = f"{agent} at {task}, in {size}"
    header = ["against", "regret", "first deal", "last deal", "exposure", "unreadable"]
    show_table(title, header, [row(*it) for it in regrets.items()])
    say()
    say("Regret is the stakes per deal by which it falls short of one who knows the opponent.")
    say("Exposure is its exploitability, with its memory held as it was at the end of a series.")


def position(it: Explanation) -> str:
    facing = f", answering place {it.declarer}" if it.answering else ""
    where = f"place {it.place}, round {it.round}{facing}"
    return (
        f"{it.hand}: {combination_name(it.combination)}, in {where}, at {describe_rules(it.rules)}"
    )


def reasons(it: Explanation, agent: str, against: str, best_plays_on: bool = False) -> list[str]:
    yes, no = verbs(it.answering)
    lines = [
        f"With this hand, {agent} would {yes} {it.declares:.0%} and {no} {1 - it.declares:.0%}."
    ]
    if it.declare_value is None:
        lines = ["This hand has no combination, so it must pass."]
    elif it.equilibrium is not None and agent != "nash":
        lines.append(f"The equilibrium would {yes} {it.equilibrium:.0%}.")
    how = "simulated, with 95% intervals" if it.pass_value.simulated else "in stakes"
    who = "the best response" if best_plays_on else agent
    lines.append(f"Against {against}, with {who} playing on, each action is worth ({how}):")
    for verb, worth in ((yes, it.declare_value), (no, it.pass_value)):
        lines += [] if worth is None else [f"  {verb:<8}{worth!s}"]
    lines.append("Given the play so far, the chance of each holding is:")
    return lines + [f"  place {at}: {_holdings(chances)}" for at, chances in it.opponents.items()]


def _holdings(chances: Mapping[AnyCombination, float]) -> str:
    likeliest = sorted(chances, key=lambda combination: -chances[combination])
    return ", ".join(
        f"{short_name(it)} {chances[it]:.0%}" for it in likeliest if chances[it] >= 0.005
    )
