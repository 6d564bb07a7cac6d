"""A sweep's figure: a column for each game, against steps and against seconds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from smackdown_training.reports.figures import figure_files, label
from smackdown_training.sweep.summary import Group

_AXES = {"seconds": ("seconds of learning", 1), "steps": ("million steps", 1e6)}
_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#000000",
)  # Okabe-Ito
_MARKERS = "osD^vP"
_MOST_NAMED = 60


def draw_curves(groups: Sequence[Group]) -> dict[str, bytes]:
    games = list(dict.fromkeys(group.game for group in groups))[:12]
    contenders = list(dict.fromkeys(group.contender for group in groups))
    names = [label(name, 80) for name in contenders[:_MOST_NAMED]]
    columns = max(1, min(len(names), 25 * max(2, len(games)) // (4 + max(map(len, names)))))
    shape = (1, 2) if len(games) == 1 else (2, len(games))
    size = 4.3 * shape[1], 0.6 + 3.3 * shape[0] + 0.22 * len(names) / columns
    files: dict[str, bytes] = {}
    with figure_files(files, "curves", ("png", "pdf"), *size) as figure:
        grid = figure.subplots(*shape, squeeze=False, sharey="col" if len(games) > 1 else True)
        for game, panels in zip(games, grid.reshape(2, -1).T, strict=True):
            own = [group for group in groups if group.game == game]
            for axes, along in zip(panels, _AXES, strict=True):
                _draw_panel(axes, own, along, contenders)
        lines = [Line2D([], [], **_style(at)) for at in range(len(names))]
        title = "Thick lines are means over seeds, and thin lines are the seeds"
        figure.legend(lines, names, loc="outside lower center", ncols=columns, title=title)
    return files


def _style(at: int) -> dict[str, Any]:
    dashes = ["-", "--", ":", "-."][at // len(_COLOURS) % 4]
    return {
        "color": _COLOURS[at % len(_COLOURS)],
        "marker": _MARKERS[at % len(_MARKERS)],
        "linestyle": dashes,
    }


def _draw_panel(axes: Axes, groups: Sequence[Group], along: str, contenders: list[str]) -> None:
    rows = [row for group in groups for curve in group.curves for row in curve]
    graded = [row for row in rows if "exploitability" in row and row["steps"] > 0]
    metric = (
        "exploitability"
        if any("exploitability" in row for row in rows if not row["steps"])
        else "vs_eager"
    )
    for group in groups:
        style = _style(contenders.index(group.contender))
        seeds = [
            np.array(
                [(row[along] / _AXES[along][1], row[metric]) for row in curve if metric in row]
            ).T
            for curve in group.curves
            if any(metric in row for row in curve)
        ]
        for x, y in seeds:
            axes.plot(x, y, color=style["color"], linewidth=0.6, alpha=0.45)
        if seeds:
            axes.plot(*_mean_of(seeds), linewidth=1.8, markersize=4, **style)
    axes.set(
        title=label(groups[0].game), xlabel=_AXES[along][0], ylabel="stakes per deal against eager"
    )
    axes.grid(alpha=0.2)
    if metric == "exploitability":
        exact = all(row["exploitability"] == row["exploitability_lower"] for row in graded)
        axes.set(yscale="log", ylabel=f"exploitability ({'exact' if exact else 'upper bound'})")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")


def _mean_of(seeds: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Seeds report at slightly different points, so each is read at the same shares of its run."""
    longest = max(seeds, key=lambda seed: seed.shape[1])
    shares = longest[0] / max(longest[0, -1], 1e-9)
    heights = [np.interp(shares * x[-1], x, y) if len(x) < len(shares) else y for x, y in seeds]
    return np.array([shares * np.mean([x[-1] for x, _ in seeds]), np.mean(heights, axis=0)])
