"""A sweep's figures: its learning curves, its final results, and its results against a number."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from smackdown_env.intervals import Bounds
from smackdown_env.solver.core.lattice import Floats
from smackdown_training.evaluation.curve import by_one_method, horizon_of
from smackdown_training.reports.figures import (
    figure_files,
    label,
    plot_bounds,
    plot_level,
    scale_to,
    steps_label,
)
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.sweep.baselines import RANDOM, THRESHOLD, Baselines, Levels
from smackdown_training.sweep.plan import GAME, VARIANT, label_of, number_of
from smackdown_training.sweep.summary import (
    Group,
    ceilings,
    intervals_of,
    lists_of,
    main_metric,
    mean_and_margin,
    title_of,
)

_UNITS = {"seconds": 1, "steps": 1e6}
# Okabe and Ito's, which colour-blind readers can tell apart, with an olive for their pale yellow.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#8c8c00")
_MARKERS = "osD^vP"
_DASHES = ("--", ":", "-.", "-", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)))  # of the baselines
_FAINT = {"marker": None, "linewidth": 1, "alpha": 0.45}  # on the games that were learnt from
_MOST_NAMED = 60
_MOST_GAMES = 12
_MOST_TICKS = 6


class _Key:
    """What a figure's legend must explain. Each name keeps one style in all the panels."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.contenders = list(dict.fromkeys(it.contender for it in groups))
        self.names = [label(name, 80) for name in self.contenders[:_MOST_NAMED]]
        self.sampled = any(it.sample_size for it in groups)
        self.levels: dict[str, Line2D] = {}
        self.remarks = [f"Means over seeds{intervals_of(groups)}"]
        self.remarks += [label(it, 120) for it in ceilings(groups)]

    def style(self, group: Group) -> dict[str, Any]:
        return _style(self.contenders.index(group.contender))

    def draw_levels(self, axes: Axes, levels: Levels) -> None:
        for name, ends in levels.items():
            at = list(dict.fromkeys([RANDOM, THRESHOLD, *self.levels, name])).index(name)
            style = {
                "color": "grey" if at < 2 else "black",
                "linestyle": _DASHES[at % len(_DASHES)],
            }
            self.levels[name] = plot_level(axes, ends, **style)

    def columns(self, inches: float) -> int:
        longest = max(map(len, [*self.names, THRESHOLD]))
        return max(1, int(10 * inches) // (8 + longest))

    def height(self, inches: float) -> float:
        return 0.4 + 0.2 * len(self.remarks) + 0.22 * (len(self.names) + 3) / self.columns(inches)

    def add_to(self, figure: Figure) -> None:
        lines = [Line2D([], [], **_style(at)) for at in range(len(self.names))]
        legend = figure.legend(
            [*lines, *self.levels.values()],
            [*self.names, *map(label, self.levels)],
            loc="outside lower center",
            ncols=self.columns(figure.get_figwidth()),
        )
        self.entitle(legend)

    def entitle(self, legend: Legend) -> None:
        legend.set_title("\n".join(dict.fromkeys(self.remarks)))
        legend.get_title().set_multialignment("center")


def _panels(groups: Sequence[Group], place: Callable[[Group], object]) -> list[list[Group]]:
    places = list(dict.fromkeys(map(place, groups)))[:_MOST_GAMES]
    return [[it for it in groups if place(it) == each] for each in places]


def draw_curves(groups: Sequence[Group], baselines: Baselines) -> dict[str, bytes]:
    """One game has a panel for seconds and one for steps. Several have a figure for each."""
    games = _panels(groups, lambda it: it.game)
    figures = {"curves": [(games[0], along) for along in _UNITS]}
    if len(games) > 1:
        stems = zip(("curves", "curves_by_steps"), _UNITS, strict=True)
        figures = {stem: [(own, along) for own in games] for stem, along in stems}
    files: dict[str, bytes] = {}
    for stem, panels in figures.items():
        key, columns = _Key(groups), 2 if len(panels) in (2, 4) else 3
        rows, width = -(-len(panels) // columns), 4.3 * columns
        with figure_files(files, stem, width, 3.3 * rows + key.height(width)) as figure:
            for at, (own, along) in enumerate(panels, start=1):
                _draw_panel(figure.add_subplot(rows, columns, at), own, along, baselines, key)
            key.add_to(figure)
    return files


def draw_final(chosen: Sequence[Group], baselines: Baselines) -> dict[str, bytes]:
    """For each game, how the chosen settings learnt, and then their figures on the final list."""
    games, key = _panels(chosen, lambda it: (it.game, it.final_list)), _Key(chosen)
    files: dict[str, bytes] = {}
    with figure_files(files, "final", 8.6, 3.3 * len(games) + key.height(8.6)) as figure:
        grid = figure.subplots(len(games), 2, squeeze=False, width_ratios=[3, 2])
        for own, (learning, axes) in zip(games, grid, strict=True):
            _draw_panel(learning, own, "steps", baselines, key, faint=False)
            for at, group in enumerate(own):
                seeds, style = group.final("final"), key.style(group) | {"linestyle": "none"}
                axes.errorbar(at, *mean_and_margin(seeds), capsize=4, **style)
                axes.plot([at + 0.12] * len(seeds), seeds, ".", color=style["color"], alpha=0.6)
            levels = _shared_levels(own, "final", baselines)
            key.draw_levels(axes, levels)
            key.remarks += _not_unseen(own, "final", baselines)
            drawn = [Bounds(it, it) for group in own for it in group.final("final")]
            kind = "exact" if all(it.exact for it in own) else "upper bound"
            _label_y(axes, f"on {lists_of(own, 'final')} ({kind})", [*drawn, *levels.values()])
            names = [label(it.point.get(VARIANT) or it.contender, 48 // len(own)) for it in own]
            axes.set_xticks(range(len(own)), names)
            axes.set(title=label(own[0].game), xlim=(-0.6, len(own) - 0.4))
            axes.grid(axis="y", alpha=0.2)
        key.remarks.append("Small dots are single seeds")
        key.add_to(figure)
    return files


def _shared_levels(
    groups: Sequence[Group], metric: str, baselines: Baselines, beside_curves: bool = False
) -> Levels:
    """Where the groups were graded on the same games. Beside curves, the baselines are graded as
    the loosest of those was."""
    task, *others = {it.graded_at(metric) for it in groups}
    if others or not task:
        return {}
    curves = [it for group in groups for it in group.curves]
    horizons = [horizon_of(it, task) for it in curves if beside_curves and metric != "held_out"]
    return baselines.at(task, min(filter(None, horizons), default=None))


def _not_unseen(groups: Sequence[Group], metric: str, baselines: Baselines) -> list[str]:
    tasks = filter(None, (it.graded_at(metric) for it in groups))
    specs = (spec for task in tasks for spec in baselines.that_learnt_from(task))
    return [f"{label(it)} learnt from games of {lists_of(groups, metric)}" for it in specs]


def _label_y(axes: Axes, which: str, drawn: Sequence[Bounds]) -> None:
    """The interval of a few seeds can reach down to 0, and is then cut off."""
    least = min(it.lower for it in drawn)
    bottom = max(least / 3, 0.85 * min(least, axes.dataLim.y0)) if least > 0 else None
    axes.set(ylabel=f"exploitability {which}\n{scale_to(axes, drawn, bottom)}")
    # On a log scale, one such corner would pull the whole of a band's edge out of sight.
    for band in (it for it in axes.collections if isinstance(it, PolyCollection)):
        corners = [np.array(it.vertices) for it in band.get_paths()]
        band.set_verts([np.maximum(it, [-np.inf, axes.get_ylim()[0]]) for it in corners])


def draw_trend(groups: Sequence[Group], along: str, baselines: Baselines) -> dict[str, bytes]:
    """Each group's final result against its number `along`. A line joins those that are alike."""
    known = set.intersection(*(set(it.finals[0]) for it in groups))
    metric = main_metric(known)
    places = [number_of(it.settings, along) for it in groups]
    moving = [key for key in groups[0].point if _moves(key, groups, places)]
    sampled = ", or a sample" * any(it.sample_size for it in groups)
    parts = {
        metric: f"on the games that it learnt from{sampled}",
        "held_out": f"on the unseen games of {lists_of(groups, 'held_out')}",
    }
    lines: dict[str, list[list[Any]]] = {}
    styles: dict[str, dict[str, Any]] = {}
    alike: dict[str, int] = {}
    drawn: list[Bounds] = []
    for group, place in zip(groups, places, strict=True):
        point = {key: text for key, text in group.point.items() if key not in moving}
        style = _style(alike.setdefault(label_of(point), len(alike)))
        for each, where in parts.items() if "held_out" in known else [(metric, None)]:
            name = label_of(point | {GAME: where} if where else point)
            styles[name] = style | _FAINT if where and each == metric else style
            mean, margin = map(float, mean_and_margin(group.final(each)))
            gap = float(np.mean(group.final("gap"))) if each == "exploitability" else 0
            drawn.append(Bounds(mean - gap, mean))
            lines.setdefault(name, []).append([group.game, place, mean, margin, mean - gap])
    rows: list[list[Any]] = [[name, *row[:-1]] for name, each in lines.items() for row in each]
    header = ["line", GAME, along, f"{metric}_mean", f"{metric}_margin"]
    files = {"trend.csv": as_csv([header, *rows]).encode()}
    with figure_files(files, "trend", 7.5, 4.8) as figure:
        axes = figure.subplots()
        for name, points in list(lines.items())[:_MOST_NAMED]:
            x, mean, margin, lower = np.transpose(sorted(row[1:] for row in points))
            plot_bounds(axes, x, lower, mean, label(name, 60), **styles[name])
            spread = [margin + mean - lower, margin]
            ink = {"ecolor": styles[name]["color"], "alpha": styles[name].get("alpha")}
            axes.errorbar(x, mean, spread, fmt="none", capsize=3, **ink)
        beside = "held_out" if "held_out" in known else metric
        levels, key = _shared_levels(groups, beside, baselines), _Key(groups)
        key.draw_levels(axes, levels)
        for name, line in key.levels.items():
            line.set_label(f"{label(name)} on {on}" if (on := lists_of(groups, beside)) else name)
        exact = all(it.exact for it in drawn)
        ylabel = title_of(metric, groups) if exact else "exploitability (bounds)"
        axes.set(xlabel=along.replace("_", " "), ylabel=ylabel)
        if min(places) > 0 and max(places) > 20 * min(places):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.10g}")
            axes.xaxis.set_minor_formatter("")
            if len(set(places)) <= _MOST_TICKS:
                axes.set_xticks(sorted(set(places)))
        if metric != "vs_eager" and (least := min(it.lower for it in drawn)) >= 0:
            # A faint line near 0 would squash the strong ones, so it may leave the plot.
            unseen = min(min(it.final(beside)) for it in groups) if beside == "held_out" else 0
            lowest = max(least, unseen / 4)
            scale = scale_to(axes, [*drawn, *levels.values()], bottom=lowest / 3)
            axes.set(ylabel=f"{ylabel}\n{scale}")
        if along == "games":
            axes.set(xlabel="games learnt from")
        elif GAME in moving:
            games = {place: label(it.game, 20) for it, place in zip(groups, places, strict=True)}
            axes.secondary_xaxis("top").set_xticks(list(games), games.values(), rotation=30)
        axes.grid(alpha=0.2)
        key.entitle(figure.legend(loc="outside lower center", ncols=2))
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
    axes: Axes,
    groups: Sequence[Group],
    along: str,
    baselines: Baselines,
    key: _Key,
    faint: bool = True,
) -> None:
    """If every run has a held-out curve, that is the strong line, and its training list's is
    `faint`."""
    # A curve needs a metric that the runs have from their start.
    metric = main_metric({name for it in _rows_of(groups) if not it["steps"] for name in it})
    if all("held_out" in curve[0] for it in groups for curve in it.curves):
        metric = "held_out"
    drawn: list[Bounds] = []
    for group in groups:
        style = key.style(group) | {"linewidth": 1.8, "markersize": 4}
        drawn += _draw_mean(axes, group, metric, along, style, band=True)
        if faint and metric == "held_out":
            style |= _FAINT
            drawn += _draw_mean(axes, group, "exploitability", along, style, band=False)
            sampled = ", or a sample of a long one" * key.sampled
            key.remarks.append(f"Faint lines are on the training list{sampled}")
    xlabel = "seconds of learning" if along == "seconds" else steps_label(_rows_of(groups))
    ylabel = "regret" if metric == "regret" else "stakes per deal against eager\nhigher is better"
    axes.set(title=label(groups[0].game), xlabel=xlabel, ylabel=ylabel)
    axes.grid(alpha=0.2)
    axes.locator_params("x", nbins=5)
    if metric in ("exploitability", "held_out"):
        key.draw_levels(axes, levels := _shared_levels(groups, metric, baselines, True))
        key.remarks += _not_unseen(groups, metric, baselines) if metric == "held_out" else []
        drawn += levels.values()
        kind = "exact" if all(it.exact for it in drawn) else "bounds"
        if kind == "bounds":
            key.remarks.append("Bounds are two lines joined by bars: the true mean lies between")
        games = " or ".join(dict.fromkeys(it.list_of(metric) for it in groups))
        _label_y(axes, f"on {label(games)} ({kind})" if games else f"({kind})", drawn)


def _draw_mean(
    axes: Axes, group: Group, metric: str, along: str, style: dict[str, Any], band: bool
) -> list[Bounds]:
    """Returns the means that it drew."""
    points = (
        [
            (row[along] / _UNITS[along], row.get(f"{metric}_lower", row[metric]), row[metric])
            for row in by_one_method(curve, group.settings.task)
            if metric in row
        ]
        for curve in group.curves
    )
    if not (seeds := [np.transpose(it) for it in points if it]):
        return []
    (x, lower, upper), (_, below, above) = mean_by_report(seeds)
    if band and len(seeds) > 1:
        axes.fill_between(x, lower - below, upper + above, color=style["color"], alpha=0.18, lw=0)
    plot_bounds(axes, x, lower, upper, **style)
    return list(map(Bounds, lower, upper))


def mean_by_report(seeds: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The mean place and heights of the seeds' first reports, of their second, and so on, and their
    margins. If some have more reports than others, their last ones still go together, as in the
    summary."""
    shared = min(seed.shape[1] for seed in seeds)
    return mean_and_margin([seed[:, [*range(shared - 1), -1]] for seed in seeds])
