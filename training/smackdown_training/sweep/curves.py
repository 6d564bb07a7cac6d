"""A sweep's figures: its learning curves, and its results against a number."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from smackdown_agents.scripted import SCRIPTED
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds
from smackdown_env.solver.equilibria.generation import best_threshold
from smackdown_env.solver.limits import is_quick
from smackdown_training.evaluation.curve import by_one_method, grade, horizon_of
from smackdown_training.evaluation.held_out import held_out_from
from smackdown_training.reports.figures import (
    figure_files,
    label,
    plot_bounds,
    plot_level,
    scale_to,
    steps_label,
)
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.sweep.plan import GAME, label_of, number_of
from smackdown_training.sweep.summary import Group, main_metric, mean_and_margin, title_of

_UNITS = {"seconds": 1, "steps": 1e6}
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000")
_MARKERS = "osD^vP"
_MOST_NAMED = 60


def draw_curves(groups: Sequence[Group]) -> dict[str, bytes]:
    games = list(dict.fromkeys(group.game for group in groups))[:12]
    contenders = list(dict.fromkeys(group.contender for group in groups))
    names = [label(name, 80) for name in contenders[:_MOST_NAMED]]
    columns = max(1, min(len(names), 25 * max(2, len(games)) // (4 + max(map(len, names)))))
    shape = (1, 2) if len(games) == 1 else (2, len(games))
    size = 4.3 * shape[1], 0.8 + 3.3 * shape[0] + 0.22 * len(names) / columns
    files: dict[str, bytes] = {}
    levels: dict[str, Line2D] = {}
    bounded = False
    with figure_files(files, "curves", *size) as figure:
        grid = figure.subplots(*shape, squeeze=False, sharey="col" if len(games) > 1 else True)
        for game, panels in zip(games, grid.reshape(2, -1).T, strict=True):
            own = [group for group in groups if group.game == game]
            # A curve needs a metric that the runs have from their start.
            metric = main_metric({name for it in _rows_of(own) if not it["steps"] for name in it})
            for axes, along in zip(panels, _UNITS, strict=True):
                drawn = _draw_panel(axes, own, metric, along, contenders)
            if metric == "exploitability":
                baselines = _baselines(own, beside_curves=True)
                drawn += baselines.values()
                kind = "exact" if all(it.exact for it in drawn) else "bounds"
                bounded |= kind == "bounds"
                for axes in panels:
                    levels |= _draw_baselines(axes, baselines)
                    axes.set(ylabel=f"exploitability ({kind})\n{scale_to(axes, drawn)}")
        lines = [*(Line2D([], [], **_style(at)) for at in range(len(names))), *levels.values()]
        title = "Lines are means over seeds, and bands run from the lowest seed to the highest"
        if bounded:
            title += "\nBounds are two lines joined by bars: the true mean lies between them"
        if any("held_out" in it.finals[0] for it in groups):
            title += "\nFaint lines with no marks are for the unseen games of test"
        figure.legend(
            lines, [*names, *levels], loc="outside lower center", ncols=columns, title=title
        )
    return files


def _baselines(groups: Sequence[Group], beside_curves: bool) -> dict[str, Bounds]:
    """Where the groups share one game that is quick to grade, or one list of held-out games.

    They are graded as the loosest of the curves was, or else as deeply as a final report.
    """
    games = {held_out_from(it.settings.task) or it.settings.task for it in groups}
    if len(games) > 1 or not is_quick(*(shared := games.pop()).games):
        return {}
    own = [curve for it in groups for curve in it.curves if it.settings.task == shared]
    horizons = (horizon_of(it, shared) for it in (own if beside_curves and own else [[]]))
    where = " on test" if "held_out" in groups[0].finals[0] else ""
    levels = {f"random{where}": _random_at(shared, min(filter(None, horizons), default=None))}
    thresholds: Any = [best_threshold(it) for it in shared.games]
    if None not in thresholds:
        mean = float(np.mean(thresholds))
        levels[f"the best threshold rule{where}"] = Bounds(mean, mean)
    return levels


@lru_cache(maxsize=16)
def _random_at(task: Task, horizon: int | None) -> Bounds:
    return grade(task, SCRIPTED["random"], horizon)


def _draw_baselines(axes: Axes, levels: dict[str, Bounds]) -> dict[str, Line2D]:
    return {
        name: plot_level(axes, ends, color="grey", linestyle=dashes, label=name)
        for (name, ends), dashes in zip(levels.items(), ("--", ":"), strict=False)
    }


def draw_trend(groups: Sequence[Group], along: str) -> dict[str, bytes]:
    """Each group's final result against its number `along`. A line joins those that are alike."""
    known = set.intersection(*(set(it.finals[0]) for it in groups))
    metric = main_metric(known)
    places = [number_of(it.settings, along) for it in groups]
    moving = [key for key in groups[0].point if _moves(key, groups, places)]
    parts = {metric: "on the games that it learnt from", "held_out": "on the unseen games of test"}
    lines: dict[str, list[list[Any]]] = {}
    drawn: list[Bounds] = []
    for group, place in zip(groups, places, strict=True):
        point = {key: text for key, text in group.point.items() if key not in moving}
        for each, where in parts.items() if "held_out" in known else [(metric, None)]:
            name = label_of(point | {GAME: where} if where else point)
            mean, margin = map(float, mean_and_margin(group.final(each)))
            gap = float(np.mean(group.final("gap"))) if each == "exploitability" else 0
            drawn.append(Bounds(mean - gap, mean))
            lines.setdefault(name, []).append([group.game, place, mean, margin, mean - gap])
    rows: list[list[Any]] = [[name, *row[:-1]] for name, each in lines.items() for row in each]
    header = ["line", GAME, along, f"{metric}_mean", f"{metric}_margin"]
    files = {"trend.csv": as_csv([header, *rows]).encode()}
    with figure_files(files, "trend", 7.5, 4.8) as figure:
        axes = figure.subplots()
        for at, (name, points) in enumerate(list(lines.items())[:_MOST_NAMED]):
            x, mean, margin, lower = np.transpose(sorted(row[1:] for row in points))
            plot_bounds(axes, x, lower, mean, label(name, 60), **_style(at))
            spread, colour = [margin + mean - lower, margin], _style(at)["color"]
            axes.errorbar(x, mean, spread, fmt="none", ecolor=colour, capsize=3)
        baselines = _baselines(groups, beside_curves=False) if metric == "exploitability" else {}
        _draw_baselines(axes, baselines)
        exact = all(it.exact for it in drawn)
        ylabel = title_of(metric, groups) if exact else "exploitability (bounds)"
        axes.set(xlabel=along.replace("_", " "), ylabel=ylabel)
        if min(places) > 0 and max(places) > 20 * min(places):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.10g}")
            axes.xaxis.set_minor_formatter("")
        if metric != "vs_eager" and (least := min(it.lower for it in drawn)) >= 0:
            scale = scale_to(axes, [*drawn, *baselines.values()], bottom=least / 3)
            axes.set(ylabel=f"{ylabel}\n{scale}")
        if along == "games":
            axes.set(xlabel="games learnt from")
        elif GAME in moving:
            games = {place: label(it.game, 20) for it, place in zip(groups, places, strict=True)}
            axes.secondary_xaxis("top").set_xticks(list(games), games.values(), rotation=30)
        axes.grid(alpha=0.2)
        about = "Means over seeds, with 95% intervals"
        figure.legend(loc="outside lower center", ncols=2, title=about)
    return files


def _moves(key: str, groups: Sequence[Group], places: Sequence[float]) -> bool:
    """Whether two groups that differ only in `key` can stand at different places."""
    seen: dict[str, set[float]] = {}
    for group, place in zip(groups, places, strict=True):
        seen.setdefault(label_of(group.point | {key: ""}), set()).add(place)
    return any(len(it) > 1 for it in seen.values())


def _style(at: int) -> dict[str, Any]:
    dashes = ["-", "--", ":", "-."][at // len(_COLOURS) % 4]
    return {
        "color": _COLOURS[at % len(_COLOURS)],
        "marker": _MARKERS[at % len(_MARKERS)],
        "linestyle": dashes,
    }


def _rows_of(groups: Sequence[Group]) -> list[dict[str, float]]:
    return [row for group in groups for curve in group.curves for row in curve]


def _draw_panel(
    axes: Axes, groups: Sequence[Group], metric: str, along: str, contenders: list[str]
) -> list[Bounds]:
    """Returns the means that it drew."""
    drawn: list[Bounds] = []
    for group in groups:
        style = _style(contenders.index(group.contender)) | {"linewidth": 1.8, "markersize": 4}
        faint = style | {"marker": None, "alpha": 0.45}
        curves = [by_one_method(it, group.settings.task) for it in group.curves]
        for each, its_style in ((metric, style), ("held_out", faint)):
            points = (
                [
                    (row[along] / _UNITS[along], row.get(f"{each}_lower", row[each]), row[each])
                    for row in curve
                    if each in row
                ]
                for curve in curves
            )
            if seeds := [np.transpose(it) for it in points if it]:
                (x, lower, upper), by_seed = mean_by_report(seeds), _by_report(seeds)
                band = by_seed[:, 1].min(0), by_seed[:, 2].max(0)
                axes.fill_between(x, *band, color=style["color"], alpha=0.18, lw=0)
                plot_bounds(axes, x, lower, upper, **its_style)
                drawn += map(Bounds, lower, upper)
    xlabel = "seconds of learning" if along == "seconds" else steps_label(_rows_of(groups))
    ylabel = "regret" if metric == "regret" else "stakes per deal against eager"
    axes.set(title=label(groups[0].game), xlabel=xlabel, ylabel=ylabel)
    axes.grid(alpha=0.2)
    return drawn


def mean_by_report(seeds: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """The mean place and heights of the seeds' first reports, of their second, and so on. If some
    have more reports than others, their last ones still go together, as in the summary."""
    return np.asarray(_by_report(seeds).mean(axis=0))


def _by_report(seeds: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """`[seed, place or height, report]`."""
    shared = min(seed.shape[1] for seed in seeds)
    return np.array([seed[:, [*range(shared - 1), -1]] for seed in seeds])
