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
from smackdown_agents.scripted import HABITS, cautious, eager_is_perfect
from smackdown_agents.specs import load
from smackdown_env.game.naming import describe_rules
from smackdown_env.game.rules import Rules
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds
from smackdown_env.policies.policy import EAGER, PlainPolicy, as_plain_policy, in_a_first_deal
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.limits import is_quick, why_no_quick_equilibrium
from smackdown_training.evaluation.curve import (
    DEALS,
    bounds_in,
    by_one_method,
    grade,
    held_out_in,
    horizon_of,
)
from smackdown_training.evaluation.habits import (
    THIN,
    Charts,
    charted,
    rounds_reached,
    short_name,
    strategy_charts,
)
from smackdown_training.evaluation.regret import Regret
from smackdown_training.evaluation.results import ListGrade
from smackdown_training.evaluation.sample import name_of, sample_of, sample_size_in
from smackdown_training.evaluation.tournament import Tournament
from smackdown_training.matches import play_match
from smackdown_training.reports.figures import (
    free_path,
    label,
    picture,
    plot_bounds,
    plot_level,
    scale_to,
    steps_label,
)
from smackdown_training.reports.text import as_fraction, as_percent

_WIDEST = 12  # inches of heat map; with more agents the cells shrink, and lose their figures


def draw_agent(
    folder: Path, name: str, agent: Agent, task: Task, *, keep_others: bool
) -> list[Path]:
    """The strategy chart of one game, and for a trained agent its learning curve.

    With `keep_others`, the folder may hold files of those names that are not ours to replace.
    """
    where, drawn = free_path if keep_others else Path, []
    if rules := task.game:
        policy = as_plain_policy(agent.policy).at(rules)
        memory = ", in the first deal of a series, with an empty memory"
        memory *= bool(policy.encoding.series)
        drawn.append(where(folder / "strategy.png"))
        draw_strategy(
            drawn[0], name, strategy_charts(rules, in_a_first_deal(policy)), rules, memory
        )
    if agent.curve and agent.task:
        drawn.append(where(folder / "learning_curve.png"))
        draw_learning_curve(drawn[-1], name, agent.curve, agent.task, agent.policy)
    return drawn


def draw_learning_curve(
    path: Path, name: str, curve: Curve, task: Task, policy: PlainPolicy = EAGER
) -> None:
    """The simple agents are measured as the rows were. In the CSV, bounds have no `value`."""
    curve, whole = by_one_method(curve, task), task
    task = sample_of(whole, size := sample_size_in(curve))
    numbers: list[list[object]] = [["line", "metric", "steps", "value", "lower", "upper"]]
    solved = sum("exploitability" in row for row in curve) > 1
    with picture(path, 11 if solved else 7.5, 5, numbers) as figure:
        figure.suptitle(f"{label(name)}, as it learnt {label(whole.title, 60)}")
        panels = figure.subplots(1, 1 + solved, sharex=True, squeeze=False)[0]
        for axes in panels:
            axes.set(xlabel=steps_label(curve), ylabel="stakes per deal")
            axes.grid(alpha=0.2)
        if "regret" in curve[0]:
            numbers += _plot_sampled(panels[0], name, curve, "regret")
            panels[0].set(title="Regret against its opponents, with 95% bands", ylim=(0, None))
            return
        numbers += _plot_sampled(panels[0], name, curve, "vs_eager")
        panels[0].set(title="Winnings against eager: higher is better\nSimulated, with 95% bands")
        for spec, style in _simple_agents(task).items():
            score = play_match(task, load(spec, task.rules), EAGER, deals=DEALS).overall
            panels[0].axhline(score.mean, linewidth=1.2, **style)
            panels[0].axhspan(*score.bounds, color=style["color"], alpha=0.2, linewidth=0)
            numbers.append([spec, "vs_eager", None, score.mean, *score.bounds])
        if solved:
            numbers += _plot_solved(panels[1], name, curve, whole, policy)
        if not whole.game:
            numbers[0].append("games")
            for row in numbers[1:]:
                row.append(held_out_in(curve) if row[1] == "held_out" else name_of(whole, size))
        named = panels[-1] if is_quick(*task.games) else panels[0]
        about = f"Winnings and dashed lines are on {name_of(whole, size)}" * (not whole.game)
        lines = named.get_legend_handles_labels()
        figure.legend(*lines, loc="outside lower center", ncols=2, title=about)


def _simple_agents(task: Task) -> dict[str, dict[str, Any]]:
    """The style of each one's line, by its spec."""
    habits = {spec: HABITS[spec] for spec in ("eager", "random")}
    if task.game:
        habits[cautious(task.game.deck)] = "waits for a strong hand"
    return {
        spec: {"label": f"{spec}, which {habit}", "color": f"C{at}", "linestyle": "--"}
        for at, (spec, habit) in enumerate(habits.items(), start=1)
    }


def _column(curve: Curve, metric: str) -> NDArray[np.float64]:
    return np.array([row.get(metric, np.nan) for row in curve])


def _plot_sampled(axes: Axes, name: str, curve: Curve, metric: str) -> list[list[object]]:
    steps, mean, margin = (_column(curve, it) for it in ("steps", metric, f"{metric}_margin"))
    ends = mean - margin, mean + margin
    axes.plot(steps / 1e6, mean, marker=".", label="the agent", color="C0")
    axes.fill_between(steps / 1e6, *ends, alpha=0.2, color="C0", linewidth=0)
    return [[name, metric, *row] for row in np.transpose([steps, mean, *ends]).tolist()]


def _plot_solved(
    axes: Axes, name: str, curve: Curve, whole: Task, policy: PlainPolicy
) -> list[list[object]]:
    task, unseen = sample_of(whole, size := sample_size_in(curve)), held_out_in(curve)
    lines = {
        "exploitability": "the agent" if whole.game else f"the agent, on {name_of(whole, size)}",
        "held_out": f"the agent, on the unseen games of {unseen}",
    }
    drawn: list[tuple[str, str, float | None, Bounds]] = []
    for (metric, line), colour in zip(lines.items(), ("C0", "C4"), strict=True):
        if rows := [row for row in curve if metric in row]:
            steps, lower, upper = (
                _column(curve, it) for it in ("steps", f"{metric}_lower", metric)
            )
            plot_bounds(axes, steps / 1e6, lower, upper, line, color=colour, marker=".", zorder=3)
            drawn += [(name, metric, row["steps"], bounds_in(row, metric)) for row in rows]
    horizon = horizon_of(curve, task, policy)
    for spec, style in _simple_agents(task).items() if is_quick(*task.games) else ():
        plot_level(axes, bounds := grade(task, load(spec, task.rules), horizon), **style)
        drawn.append((spec, "exploitability", None, bounds))
    every = [bounds for *_, bounds in drawn]
    exact = all(it.exact for it in every)
    axes.set(
        title="Exploitability: lower is better, and 0 is perfect play\n"
        + (
            "Exact" + ", for the games that were graded" * bool(size)
            if exact
            else "Bounds: each true figure lies within its bar or band"
        ),
        ylabel=f"stakes per deal that a best response wins\n({scale_to(axes, every)})",
    )
    return [[*where, it.upper if it.exact else None, *it] for *where, it in drawn]


def draw_list(path: Path, name: str, task: Task, grade: ListGrade) -> None:
    """The agent's figure at each game, from its best to its worst, beside the baselines'."""
    ranked = sorted(grade.games, key=lambda it: it.exploitability.upper)
    lines: dict[str, list[Bounds | None]] = {
        label(name, 28): [it.exploitability for it in ranked],
        "random": [it.random for it in ranked],
        "the best threshold rule": [
            None if it.threshold is None else Bounds(it.threshold, it.threshold) for it in ranked
        ],
    }
    columns: dict[str, list[Any]] = {"game": [it.name for it in ranked]}
    for line, figures in lines.items():
        columns[line] = [it and it.upper for it in figures]
        if not all(it.exact for it in figures if it):
            columns[f"{line}, lower"] = [it and it.lower for it in figures]
    with picture(path, 7.5, 4.4, [list(columns), *zip(*columns.values(), strict=True)]) as figure:
        axes, places = figure.subplots(), range(1, len(ranked) + 1)
        for at, (line, figures) in enumerate(lines.items()):
            lower, upper = np.transpose([it or (np.nan, np.nan) for it in figures])
            axes.plot(np.tile(places, 2), [*lower, *upper], ".", color=f"C{at}", label=line)
            axes.vlines(places, lower, upper, color=f"C{at}")
        axes.set(title=f"Exploitability at each game of {label(task.title, 60)}")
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
        title = [
            f"Chance of {what} in % at {label(describe_rules(rules), 60)}{when}",
            "Place 0 moves first. Blank: hardly ever reached. "
            f"Faint: its 95% interval is over {100 * THIN:.0f} points wide",
        ]
        if eager_is_perfect(rules):
            title.append("100 is right: here perfect play declares at once. Timing matters at trap")
        figure.suptitle("\n".join(title))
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
    names = [f"{it.rank} {label(it.title)}" for it in tournament.ranking]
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
