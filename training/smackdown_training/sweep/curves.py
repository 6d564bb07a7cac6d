"""A sweep's learning curves, and the final results beside them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from smackdown_env.intervals import Bounds
from smackdown_env.solver.core.lattice import Floats
from smackdown_training.evaluation.curve import by_one_method
from smackdown_training.reports.figures import (
    figure_files,
    label,
    plot_bounds,
    scale_to,
    steps_label,
)
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.key import FAINT, Key, shared_levels
from smackdown_training.sweep.plan import VARIANT
from smackdown_training.sweep.summary import Group, lists_of, main_metric, mean_and_margin

_UNITS = {"seconds": 1, "steps": 1e6}
_MOST_GAMES = 12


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
        key, columns = Key(groups), 2 if len(panels) in (2, 4) else 3
        rows, width = -(-len(panels) // columns), 4.3 * columns
        with figure_files(files, stem, width, 3.3 * rows + key.height(width)) as figure:
            for at, (own, along) in enumerate(panels, start=1):
                _draw_panel(figure.add_subplot(rows, columns, at), own, along, baselines, key)
            key.add_to(figure)
    return files


def draw_final(chosen: Sequence[Group], baselines: Baselines) -> dict[str, bytes]:
    """For each game, how the chosen settings learnt, and then their figures on the final list."""
    games, key = _panels(chosen, lambda it: (it.game, it.final_list)), Key(chosen)
    files: dict[str, bytes] = {}
    with figure_files(files, "final", 8.6, 3.3 * len(games) + key.height(8.6)) as figure:
        grid = figure.subplots(len(games), 2, squeeze=False, width_ratios=[3, 2])
        for own, (learning, axes) in zip(games, grid, strict=True):
            _draw_panel(learning, own, "steps", baselines, key, faint=False)
            for at, group in enumerate(own):
                seeds, style = group.final("final"), key.style(group) | {"linestyle": "none"}
                axes.errorbar(at, *mean_and_margin(seeds), capsize=4, **style)
                axes.plot([at + 0.12] * len(seeds), seeds, ".", color=style["color"], alpha=0.6)
            levels = shared_levels(own, "final", baselines)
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


def _rows_of(groups: Sequence[Group]) -> list[dict[str, float]]:
    return [row for group in groups for curve in group.curves for row in curve]


def _draw_panel(
    axes: Axes,
    groups: Sequence[Group],
    along: str,
    baselines: Baselines,
    key: Key,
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
            style |= FAINT
            drawn += _draw_mean(axes, group, "exploitability", along, style, band=False)
            sampled = ", or a sample of a long one" * key.sampled
            key.remarks.append(f"Faint lines are on the training list{sampled}")
    xlabel = "seconds of learning" if along == "seconds" else steps_label(_rows_of(groups))
    ylabel = "regret" if metric == "regret" else "stakes per deal against eager\nhigher is better"
    axes.set(title=label(groups[0].game), xlabel=xlabel, ylabel=ylabel)
    axes.grid(alpha=0.2)
    axes.locator_params("x", nbins=5)
    if metric in ("exploitability", "held_out"):
        key.draw_levels(axes, levels := shared_levels(groups, metric, baselines, True))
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
