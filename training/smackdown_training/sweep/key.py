"""What a sweep's figures share: each line's style, the baselines' levels, and the legend."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from smackdown_agents.files import A_CEILING
from smackdown_training.evaluation.curve import horizon_of
from smackdown_training.reports.figures import label, plot_level
from smackdown_training.sweep.baselines import RANDOM, THRESHOLD, Baselines, Levels
from smackdown_training.sweep.summary import Group, ceilings, intervals_of

# Okabe and Ito's, which colour-blind readers can tell apart, with an olive for their pale yellow.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#8c8c00")
_MARKERS = "osD^vP"
_DASHES = ("--", ":", "-.", "-", (0, (8, 2)), (0, (5, 1, 1, 1, 1, 1)))  # of the baselines
FAINT = {"marker": None, "linewidth": 1, "alpha": 0.45}  # on the games that were learnt from
MOST_NAMED = 60


class Key:
    """What a figure's legend must explain. Each name keeps one style in all the panels."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.contenders = list(dict.fromkeys(it.contender for it in groups))
        self.names = [label(name, 80) for name in self.contenders[:MOST_NAMED]]
        self.sampled = any(it.sample_size for it in groups)
        self.levels: dict[str, Line2D] = {}
        self.remarks = [f"Means over seeds{intervals_of(groups)}"]
        self.remarks += [label(it, 120) for it in ceilings(groups)]

    def style(self, group: Group) -> dict[str, Any]:
        return style_of(self.contenders.index(group.contender))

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
        lines = [Line2D([], [], **style_of(at)) for at in range(len(self.names))]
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


def shared_levels(
    groups: Sequence[Group], metric: str, baselines: Baselines, beside_curves: bool = False
) -> Levels:
    """Where the groups were graded on the same games. Beside curves, the baselines are graded as
    the loosest of those was."""
    task, *others = {it.graded_at(metric) for it in groups}
    if others or not task:
        return {}
    curves = [it for group in groups for it in group.curves]
    horizons = [horizon_of(it, task) for it in curves if beside_curves and metric != "held_out"]
    levels = baselines.at(task, min(filter(None, horizons), default=None))
    marked = baselines.ceilings(task)
    return {name + A_CEILING * (name in marked): ends for name, ends in levels.items()}


def style_of(at: int) -> dict[str, Any]:
    dashes = ["-", "--", ":", "-."][at // len(_COLOURS) % 4]
    return {
        "color": _COLOURS[at % len(_COLOURS)],
        "marker": _MARKERS[at % len(_MARKERS)],
        "linestyle": dashes,
    }
