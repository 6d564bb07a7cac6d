"""The learning curve, the strategy chart and the tournament's heat map."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from smackdown_agents.files import Agent, Curve
from smackdown_agents.scripted import cautious
from smackdown_agents.specs import load
from smackdown_env.game.rules import Rules, describe_rules
from smackdown_env.policies.policy import EAGER
from smackdown_env.solver.equilibria.nash import quick_equilibrium
from smackdown_env.solver.grading.figures import exploitability_in_passing
from smackdown_env.solver.limits import why_no_quick_equilibrium
from smackdown_training.evaluation.habits import (
    charted,
    place_name,
    rounds_reached,
    short_name,
    strategy_charts,
)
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

_WIDEST = 12  # inches of heat map; with more agents the cells shrink, and lose their figures


def draw_agent(
    folder: Path, name: str, agent: Agent, rules: Rules, keep_others: bool = False
) -> list[Path]:
    """The strategy chart, and for a trained agent its learning curve.

    With `keep_others`, the folder may hold files of those names that are not ours to replace.
    """
    where = free_path if keep_others else Path
    drawn = [where(folder / "strategy.png")]
    draw_strategy(drawn[0], name, strategy_charts(rules, agent.policy), rules)
    if agent.curve and agent.rules:
        drawn.append(where(folder / "learning_curve.png"))
        draw_learning_curve(drawn[1], name, agent.curve, agent.rules)
    return drawn


def draw_learning_curve(path: Path, name: str, curve: Curve, rules: Rules) -> None:
    def series(metric: str) -> NDArray[np.float64]:
        return np.array([row.get(metric, np.nan) for row in curve])

    baselines = {spec: load(spec, rules) for spec in ("random", "eager", cautious(rules.deck))}
    steps, solved = series("steps") / 1e6, np.isfinite(series("exploitability")).sum() > 1
    with picture(path, 10 if solved else 6.5, 4.2) as figure:
        figure.suptitle(f"{label(name)} learning {describe_rules(rules)}")
        play, *others = figure.subplots(1, 1 + solved, squeeze=False)[0]
        if "regret" in curve[0]:
            play.plot(steps, series("regret"), marker=".")
            play.set(title="Regret against its opponents", ylim=(0, None))
            play.set(xlabel="million steps", ylabel="stakes per deal")
            return
        play.plot(steps, series("vs_eager"), marker=".", label="the agent")
        for at, (baseline, policy) in enumerate(baselines.items(), start=1):
            score = play_match(rules, policy, EAGER).overall.mean
            play.axhline(score, color=f"C{at}", linestyle="--", label=baseline)
        play.set(title="Against eager", xlabel=steps_label(curve), ylabel="stakes per deal")
        figure.legend(loc="outside lower center", ncols=4)
        for grade in others:
            upper = series("exploitability")
            exact = np.array_equal(upper, series("exploitability_lower"), equal_nan=True)
            grade.plot(steps, upper, marker=".")
            grade.fill_between(steps, series("exploitability_lower"), upper, alpha=0.2)
            if rules.num_players == 2:
                for at, policy in enumerate(baselines.values(), start=1):
                    bounds = exploitability_in_passing(rules, policy)
                    grade.axhline(bounds.upper, color=f"C{at}", linestyle="--")
            title = (
                "Exploitability (exact)"
                if exact
                else "Exploitability: upper bounds, and the gap below"
            )
            grade.set(title=title, xlabel=steps_label(curve))
            make_logarithmic(grade, bottom=max(np.nanmin(upper) / 4, 1e-6))


def draw_strategy(path: Path, name: str, own: dict[str, NDArray[np.float64]], rules: Rules) -> None:
    agents = {label(name, 28): own}
    if not why_no_quick_equilibrium(rules):
        agents["the equilibrium"] = strategy_charts(rules, quick_equilibrium(rules).policy)
    rounds = rounds_reached(*(it for charts in agents.values() for it in charts.values()))
    rounds = min(rounds, own["declaring"].shape[-1])  # an audit may stop short of the last
    panels = [
        (
            f"{who}, {place_name(place)}" + f", {kind}" * (len(own) > 1),
            charts[kind][place, ::-1, :rounds],
        )
        for place in range(len(own["declaring"]))
        for kind in own
        for who, charts in agents.items()
    ]
    columns = 4 if len(panels) > 4 else 2
    rows, names = -(-len(panels) // columns), [short_name(it) for it in charted(rules)[::-1]]
    with picture(path, 1 + columns * max(4, 1 + 0.36 * rounds), 0.6 + 2.8 * rows) as figure:
        what = "declaring, and of calling the player on the right," if rules.wager else "declaring"
        figure.suptitle(f"Chance of {what} at {describe_rules(rules)} (blank: hardly ever reached)")
        grid = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, (title, table) in zip(grid, panels, strict=False):
            image = _shade(axes, 100 * table, "YlGnBu", 0, 100, "{:.0f}")
            axes.set(title=title, xlabel="round")
            axes.set_xticks(range(rounds), [str(at + 1) for at in range(rounds)])
            axes.set_yticks(range(len(names)), names)
        for spare in grid[len(panels) :]:
            spare.set_axis_off()
        figure.colorbar(image, ax=list(grid), label="%", shrink=0.6, aspect=30)


def draw_regrets(path: Path, name: str, rules: Rules, regrets: Mapping[str, Regret]) -> None:
    with picture(path, 6.5, 4.2) as figure:
        axes = figure.subplots()
        for against, it in regrets.items():
            deals = range(1, len(it.by_deal) + 1)
            axes.plot(
                deals, it.by_deal, marker=".", label=f"against {label(against)}: {it.mean:.3f}"
            )
        title = f"Regret of {label(name, 28)} at {describe_rules(rules)}"
        axes.set(title=title, xlabel="deal of the series", ylabel="stakes per deal", ylim=(0, None))
        axes.legend()


def draw_heat_map(path: Path, tournament: Tournament) -> None:
    names = [f"{it.rank} {label(it.agent)}" for it in tournament.ranking]
    means = np.array([[s.mean if s else np.nan for s in it.against] for it in tournament.ranking])
    reach, side = max(float(np.nanmax(np.abs(means))), 1e-3), min(0.7 * len(names), _WIDEST)
    margin = 0.08 * max(map(len, names))
    with picture(path, 3.5 + side + margin, 2 + side + margin / 2) as figure:
        axes = figure.subplots()
        image = _shade(
            axes, means, "RdBu", -reach, reach, "{:+z.3f}" if 0.7 * len(names) <= _WIDEST else ""
        )
        axes.set_xticks(range(len(names)), names, rotation=30, horizontalalignment="right")
        axes.set_yticks(range(len(names)), names)
        axes.set(
            title=f"What each row wins at {describe_rules(tournament.rules)}", xlabel="against"
        )
        figure.colorbar(image, label="stakes per deal")


def _shade(
    axes: Axes, table: NDArray[np.float64], colours: str, low: float, high: float, form: str
) -> AxesImage:
    image = axes.imshow(table, cmap=colours, vmin=low, vmax=high, aspect="auto")
    for (row, column), value in np.ndenumerate(table):
        if form and not np.isnan(value):
            ink = "white" if abs(value) > 0.55 * high else "black"
            axes.text(column, row, form.format(value), ha="center", va="center", color=ink, size=9)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return image
