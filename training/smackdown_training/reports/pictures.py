"""The learning curve, the strategy chart, regret by deal and the tournament's heat map."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from smackdown_agents.files import Agent, Curve
from smackdown_agents.scripted import cautious
from smackdown_agents.specs import load
from smackdown_env.game import Games, Rules, describe_rules
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import EAGER, as_plain_policy, in_a_first_deal
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.figures import exploitability_in_passing
from smackdown_env.solver.limits import is_quick, why_no_quick_equilibrium
from smackdown_training.evaluation.habits import (
    THIN,
    Charts,
    charted,
    rounds_reached,
    short_name,
    strategy_charts,
)
from smackdown_training.evaluation.lists import ListGrade
from smackdown_training.evaluation.regret import Regret
from smackdown_training.evaluation.tournament import Tournament
from smackdown_training.matches import play_match
from smackdown_training.reports.figures import (
    free_path,
    label,
    make_logarithmic,
    picture,
    steps_label,
)
from smackdown_training.reports.text import as_fraction, as_percent

_WIDEST = 12  # inches of heat map; with more agents the cells shrink, and lose their figures


def draw_agent(
    folder: Path, name: str, agent: Agent, games: Games, *, keep_others: bool
) -> list[Path]:
    """The strategy chart of one game, and for a trained agent its learning curve.

    With `keep_others`, the folder may hold files of those names that are not ours to replace.
    """
    where, drawn = free_path if keep_others else Path, []
    if isinstance(games, Rules):
        policy = as_plain_policy(agent.policy).at(games)
        memory = ", in the first deal of a series, with an empty memory" if policy.series else ""
        drawn.append(where(folder / "strategy.png"))
        draw_strategy(
            drawn[0], name, strategy_charts(games, in_a_first_deal(policy)), games, memory
        )
    if agent.curve and agent.rules:
        drawn.append(where(folder / "learning_curve.png"))
        draw_learning_curve(drawn[-1], name, agent.curve, agent.rules)
    return drawn


def draw_learning_curve(path: Path, name: str, curve: Curve, rules: Games) -> None:
    numbers: list[list[object]] = [["line", "metric", "steps", "value", "lower", "upper"]]

    def series(metric: str) -> NDArray[np.float64]:
        return np.array([row.get(metric, np.nan) for row in curve])

    def plot(axes: Axes, metric: str, line: str = "the agent", colour: str = "C0") -> None:
        steps, value, margin = series("steps"), series(metric), series(f"{metric}_margin")
        ends = value - margin, value + margin
        if metric in ("exploitability", "held_out"):
            ends = series(f"{metric}_lower"), value
        axes.plot(steps / 1e6, value, marker=".", label=line, color=colour)
        axes.fill_between(steps / 1e6, *ends, alpha=0.2, color=colour, linewidth=0)
        axes.set(xlabel=steps_label(curve), ylabel="stakes per deal")
        numbers.extend([name, metric, *row] for row in np.transpose([steps, value, *ends]).tolist())

    def level(axes: Axes, metric: str, at: int, spec: str, value: float, ends: Bounds) -> None:
        axes.axhline(value, color=f"C{at}", linestyle="--", label=spec)
        axes.axhspan(*ends, color=f"C{at}", alpha=0.2, linewidth=0)
        numbers.append([spec, metric, None, value, *ends])

    solved = np.isfinite(series("exploitability")).sum() > 1
    with picture(path, 10 if solved else 6.5, 4.2, numbers) as figure:
        figure.suptitle(f"{label(name)}, as it learnt {label(describe_rules(rules), 60)}")
        first, *others = figure.subplots(1, 1 + solved, squeeze=False)[0]
        if "regret" in curve[0]:
            plot(first, "regret")
            first.set(title="Regret against its opponents, with 95% bands", ylim=(0, None))
            return
        plot(first, "vs_eager")
        first.set(title="Against eager, with 95% bands")
        for grade in others:
            plot(grade, "exploitability")
            if "held_out" in curve[-1]:
                plot(grade, "held_out", "the agent, on the unseen games of test", "C4")
        simple = ["random", "eager", *([cautious(rules.deck)] if isinstance(rules, Rules) else [])]
        for at, spec in enumerate(simple, start=1):
            score = play_match(rules, policy := load(spec, rules), EAGER).overall
            level(first, "vs_eager", at, spec, score.mean, score.bounds)
            for grade in others if is_quick(rules) else ():
                bounds = exploitability_in_passing(rules, policy)
                level(grade, "exploitability", at, spec, bounds.upper, bounds)
        named = others[0] if others and is_quick(rules) else first
        figure.legend(*named.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        for grade in others:
            upper = series("exploitability")
            exact = np.array_equal(upper, series("exploitability_lower"), equal_nan=True)
            grade.set(title=f"Exploitability ({'exact' if exact else 'upper bound, and its gap'})")
            make_logarithmic(grade, bottom=max(np.nanmin(upper) / 4, 1e-6))


def draw_list(path: Path, name: str, games: Games, grade: ListGrade) -> None:
    """The agent's figure at each game, from its best to its worst, beside the baselines'."""
    ranked = sorted(grade.games, key=lambda it: it.exploitability.upper)
    lines = {
        label(name, 28): [it.exploitability.upper for it in ranked],
        "random": [it.random and it.random.upper for it in ranked],
        "the best threshold rule": [it.threshold for it in ranked],
    }
    rows = zip((it.name for it in ranked), *lines.values(), strict=True)
    with picture(path, 7.5, 4.4, [["game", *lines], *rows]) as figure:
        axes = figure.subplots()
        for line, figures in lines.items():
            axes.plot(range(1, len(ranked) + 1), np.array(figures, float), ".", label=line)
        axes.set(title=f"Exploitability at each game of {label(describe_rules(games), 60)}")
        axes.set(
            xlabel="games, from the agent's best to its worst",
            ylabel="stakes per deal",
            ylim=(0, None),
        )
        axes.locator_params("x", integer=True)
        figure.legend(loc="outside lower center", ncols=3)


def draw_strategy(
    path: Path, name: str, own: Charts, rules: Rules, when: str = "", audited: bool = False
) -> None:
    """The charts of an agent that was `audited` show their counts."""
    agents = {label(name, 28): own}
    if not why_no_quick_equilibrium(rules):
        agents["the equilibrium"] = strategy_charts(rules, quick_equilibrium(rules).policy)
    places, _, most_rounds = own["declaring"].chances.shape  # an audit may stop short of the last
    rounds = min(most_rounds, rounds_reached(*(c for it in agents.values() for c in it.values())))
    panels = list(itertools.product(range(places), own, agents))
    columns = 4 if len(panels) > 4 else 2
    rows, names = -(-len(panels) // columns), [short_name(it) for it in charted(rules)]
    width = 1 + columns * max(4, 1 + (0.6 if audited else 0.4) * rounds)
    with picture(path, width, 0.9 + 2.8 * rows, _cells_of(agents, names)) as figure:
        what = "declaring, and of calling the player on the right," if rules.wager else "declaring"
        figure.suptitle(
            f"Chance of {what} at {label(describe_rules(rules), 60)}{when}\nBlank: hardly ever "
            f"reached. Faint: few samples, so its 95% interval is over {100 * THIN:.0f} points wide"
        )
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, (place, kind, who) in zip(grid, panels, strict=False):
            chart = agents[who][kind]
            written = as_fraction if audited and agents[who] is own else as_percent
            table, thin = (it[place, :, :rounds] for it in (100 * chart.chances, chart.thin))
            texts = {at: written(chart, (place, *at)) for at in np.ndindex(table.shape)}
            image = _shade(axes, table, "YlGnBu", (0, 100), texts, faint=thin)
            axes.invert_yaxis()
            axes.set(title=f"{who}, place {place}" + f", {kind}" * (len(own) > 1), xlabel="round")
            axes.set_xticks(range(rounds), [str(at + 1) for at in range(rounds)])
            axes.set_yticks(range(len(names)), names)
        for spare in grid[len(panels) :]:
            spare.set_axis_off()
        figure.colorbar(image, ax=list(grid), label="%", shrink=0.6, aspect=30)


def _cells_of(agents: Mapping[str, Charts], names: list[str]) -> Iterator[list[object]]:
    yield ["agent", "choice", "place", "combination", "round", "chance", "lower", "upper", "count"]
    for who, charts in agents.items():
        for kind, chart in charts.items():
            figures = np.stack([chart.chances, *chart.interval, chart.counts], axis=-1)
            for place, row, at in np.argwhere(~np.isnan(chart.chances)).tolist():
                yield [who, kind, place, names[row], at + 1, *figures[place, row, at].tolist()]


def draw_regrets(path: Path, rules: Rules, regrets: Mapping[str, Mapping[str, Regret]]) -> None:
    """`regrets` are by opponent, and then by agent."""
    numbers: list[list[object]] = [["against", "agent", "deal", "regret", "margin"]]
    with picture(path, 1.5 + 4.5 * len(regrets), 4.4, numbers) as figure:
        figure.suptitle(f"Regret at {label(describe_rules(rules), 60)}, with 95% bands")
        panels = figure.subplots(1, len(regrets), sharey=True, squeeze=False)[0]
        for axes, (against, by_agent) in zip(panels, regrets.items(), strict=True):
            for name, it in by_agent.items():
                deals = range(1, len(it.by_deal) + 1)
                mean, margin = np.array(it.by_deal), np.array(it.by_deal_margins)
                overall = it.bounds.plus_minus(digits=3, sign="")
                axes.plot(deals, mean, marker=".", label=f"{label(name, 28)}: {overall}")
                axes.fill_between(deals, mean - margin, mean + margin, alpha=0.2)
                by_deal = zip(deals, it.by_deal, it.by_deal_margins, strict=True)
                numbers.extend([against, name, *row] for row in by_deal)
            axes.set(title=f"Against {label(against)}", xlabel="deal of the series")
            axes.locator_params("x", integer=True)
            axes.legend()
        panels[0].set(ylabel="stakes per deal", ylim=(0, None))


def draw_heat_map(path: Path, tournament: Tournament) -> None:
    names = [f"{it.rank} {label(it.agent)}" for it in tournament.ranking]
    scores = [it.against for it in tournament.ranking]
    means = np.array([[it.mean if it else np.nan for it in row] for row in scores])
    texts = {
        (row, column): it.bounds.plus_minus(digits=3).replace(" ", "\n", 1)
        for row, each in enumerate(scores)
        for column, it in enumerate(each)
        if it and 0.7 * len(names) <= _WIDEST
    }
    reach, side = max(float(np.nanmax(np.abs(means))), 1e-3), min(0.7 * len(names), _WIDEST)
    margin = 0.08 * max(map(len, names))
    size = 3.5 + side + margin, 2 + side + margin / 2
    with picture(path, *size, tournament.to_rows()) as figure:
        axes = figure.subplots()
        image = _shade(axes, means, "RdBu", (-reach, reach), texts)
        axes.set_xticks(range(len(names)), names, rotation=30, horizontalalignment="right")
        axes.set_yticks(range(len(names)), names)
        game = label(describe_rules(tournament.rules), 60)
        axes.set(title=f"What each row wins at {game}", xlabel="against")
        figure.colorbar(image, label="stakes per deal, with 95% intervals")


def _shade(
    axes: Axes,
    table: NDArray[np.float64],
    colours: str,
    ends: tuple[float, float],
    texts: Mapping[Any, str],
    faint: Any = False,
) -> AxesImage:
    faint = np.broadcast_to(faint, table.shape)
    strength = np.where(faint, 0.25, 1.0)
    image = axes.imshow(table, colours, vmin=ends[0], vmax=ends[1], aspect="auto", alpha=strength)
    for (row, column), value in np.ndenumerate(table):
        if (row, column) in texts and not np.isnan(value):
            ink = "white" if abs(value) > 0.55 * ends[1] else "black"
            style = {"color": "dimgrey" if faint[row, column] else ink, "size": 9}
            axes.text(column, row, texts[row, column], style, ha="center", va="center")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return image
