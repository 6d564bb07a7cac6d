"""The learning curve, the strategy chart and the tournament's heat map."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from smackdown_agents.files import Agent, Curve
from smackdown_agents.nash import has_quick_equilibrium, nash
from smackdown_agents.scripted import SCRIPTED, THRESHOLDS
from smackdown_env.combinations import DECLARABLE
from smackdown_env.policy import EAGER, Policy
from smackdown_env.rules import Rules, describe_rules
from smackdown_training.evaluation.figures import label, picture
from smackdown_training.evaluation.grades import exploitability_in_passing
from smackdown_training.evaluation.habits import declaring_chances, place_name, rounds_reached
from smackdown_training.evaluation.tournament import Tournament
from smackdown_training.matches import play_match

_BASELINES: dict[str, Policy] = {
    "random": SCRIPTED["random"],
    "eager": EAGER,
    "threshold:Q-K": THRESHOLDS["threshold:Q-K"],
}


def draw_agent(folder: Path, name: str, agent: Agent, rules: Rules) -> list[Path]:
    """The strategy chart, and for a trained agent its learning curve."""
    drawn = [folder / "strategy.png"]
    draw_strategy(drawn[0], name, agent.policy, rules)
    if agent.curve and agent.rules:
        drawn.append(folder / "learning_curve.png")
        draw_learning_curve(drawn[1], name, agent.curve, agent.rules)
    return drawn


def draw_learning_curve(path: Path, name: str, curve: Curve, rules: Rules) -> None:
    def series(metric: str) -> NDArray[np.float64]:
        return np.array([row.get(metric, np.nan) for row in curve])

    steps, solved = series("steps") / 1e6, rules.num_players == 2
    with picture(path, 10 if solved else 6.5, 4.2) as figure:
        figure.suptitle(f"{label(name)} learning {describe_rules(rules)}")
        play, *others = figure.subplots(1, 1 + solved, squeeze=False)[0]
        play.plot(steps, series("vs_eager"), marker=".", label="the agent")
        for at, (baseline, policy) in enumerate(_BASELINES.items(), start=1):
            score = play_match(rules, policy, EAGER).overall.mean
            play.axhline(score, color=f"C{at}", linestyle="--", label=baseline)
        play.set(title="Against eager", xlabel="million steps", ylabel="stakes per deal")
        figure.legend(loc="outside lower center", ncols=4)
        for grade in others:
            upper = series("exploitability")
            exact = np.array_equal(upper, series("exploitability_lower"))
            grade.plot(steps, upper, marker=".")
            grade.fill_between(steps, series("exploitability_lower"), upper, alpha=0.2)
            for at, policy in enumerate(_BASELINES.values(), start=1):
                bounds = exploitability_in_passing(rules, policy)
                grade.axhline(bounds.upper, color=f"C{at}", linestyle="--")
            title = "Exploitability" if exact else "Exploitability: upper bounds, and the gap below"
            grade.set(title=title, xlabel="million steps", yscale="log")
            grade.set_ylim(bottom=max(upper.min() / 4, 1e-6))
            grade.yaxis.set_major_formatter("{x:g}")
            grade.yaxis.set_minor_formatter("")


def draw_strategy(path: Path, name: str, policy: Policy, rules: Rules) -> None:
    charts = [(label(name, 28), declaring_chances(rules, policy))]
    if has_quick_equilibrium(rules):
        charts.append(("equilibrium", declaring_chances(rules, nash(rules))))
    rounds = rounds_reached(*(chances for _, chances in charts))
    panels = [
        (f"{who}, {place_name(place)}", chances[place, ::-1, :rounds])
        for place in range(len(charts[0][1]))
        for who, chances in charts
    ]
    rows = -(-len(panels) // 2)
    with picture(path, 1 + 2 * max(4, 1 + 0.36 * rounds), 0.6 + 2.8 * rows) as figure:
        figure.suptitle(
            f"Chance of declaring at {describe_rules(rules)} (blank: hardly ever reached)"
        )
        grid = figure.subplots(rows, 2, squeeze=False).ravel()
        for axes, (title, table) in zip(grid, panels, strict=False):
            image = _shade(axes, 100 * table, "YlGnBu", 0, 100, "{:.0f}")
            axes.set(title=title, xlabel="round")
            axes.set_xticks(range(rounds), [str(at + 1) for at in range(rounds)])
            axes.set_yticks(range(len(DECLARABLE)), [each.cards for each in DECLARABLE[::-1]])
        for spare in grid[len(panels) :]:
            spare.set_axis_off()
        figure.colorbar(image, ax=list(grid), label="%", shrink=0.6, aspect=30)


def draw_heat_map(path: Path, tournament: Tournament) -> None:
    names = [f"{it.rank} {label(it.agent)}" for it in tournament.ranking]
    means = np.array([[s.mean if s else np.nan for s in it.against] for it in tournament.ranking])
    reach, side = max(float(np.nanmax(np.abs(means))), 1e-3), 0.7 * len(names)
    margin = 0.08 * max(map(len, names))
    with picture(path, 3.5 + side + margin, 2 + side + margin / 2) as figure:
        axes = figure.subplots()
        image = _shade(axes, means, "RdBu", -reach, reach, "{:+.3f}")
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
        if not np.isnan(value):
            ink = "white" if abs(value) > 0.55 * high else "black"
            axes.text(column, row, form.format(value), ha="center", va="center", color=ink, size=9)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return image
