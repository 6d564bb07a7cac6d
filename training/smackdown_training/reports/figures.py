"""What all our Matplotlib pictures share."""

import io
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import ArrayLike

from smackdown_env.intervals import Bounds
from smackdown_env.storage import write_atomically
from smackdown_training.console import printable
from smackdown_training.reports.spreadsheets import write_csv

_MAKER = "Smackdown"
_ZERO = 1e-9  # an exploitability below this is rounding
_STYLE = {
    "text.parse_math": False,  # a name with dollar signs in it is text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # which journals accept
}


@contextmanager
def figure_files(
    files: dict[str, bytes], stem: str, width: float, height: float
) -> Iterator[Figure]:
    """A figure, in inches, that is added to `files` as a PNG and a PDF when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
        yield figure
        for form, maker in (("png", "Software"), ("pdf", "Creator")):
            content = io.BytesIO()
            figure.savefig(content, format=form, metadata={maker: _MAKER})
            files[f"{stem}.{form}"] = content.getvalue()
            figure.set_layout_engine("none")  # the slow part, and once is enough


@contextmanager
def picture(
    path: Path, width: float, height: float, numbers: Iterable[Sequence[object]]
) -> Iterator[Figure]:
    """When the block ends, it is saved at `path`, with a PDF and a CSV of its `numbers` beside."""
    files: dict[str, bytes] = {}
    with figure_files(files, path.stem, width, height) as figure:
        yield figure
    write_csv(path.with_suffix(".csv"), numbers)
    for name, content in files.items():
        write_atomically(path.with_name(name), content)


def free_path(path: Path) -> Path:
    """`path`, or the next such name, numbered, that no picture or report has in any form."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    forms = ".png", ".pdf", ".csv", ".json"
    names = itertools.chain([path], numbered)
    return next(it for it in names if not any(it.with_suffix(form).exists() for form in forms))


def label(name: str, longest: int = 40) -> str:
    """A user's name for something. If it is long, its end is kept, as paths differ there."""
    text = printable(name)
    return text if len(text) <= longest else f"…{text[-longest:]}"


def plot_bounds(
    axes: Axes, x: ArrayLike, lower: Any, upper: Any, name: str | None = None, **style: Any
) -> None:
    """Exact figures are a line. Bounds are two, with a bar from one to the other at each `x`."""
    if not np.array_equal(lower, upper, equal_nan=True):
        style |= {"linewidth": 1, "markersize": 3}
        axes.fill_between(x, lower, upper, color=style["color"], alpha=0.2, linewidth=0)
        axes.vlines(x, lower, upper, color=style["color"], linewidth=2, alpha=style.get("alpha"))
        axes.plot(x, lower, **style)
    axes.plot(x, upper, label=name, **style)


def plot_level(axes: Axes, ends: Bounds, **style: Any) -> Line2D:
    """Right across the plot: a line at each end, with shading between."""
    if not ends.exact:
        axes.axhspan(*ends, color=style["color"], alpha=0.2, linewidth=0)
        axes.axhline(ends.lower, linewidth=1.2, **style).set_label(None)
    return axes.axhline(ends.upper, linewidth=1.2, **style)


def scale_to(axes: Axes, drawn: Sequence[Bounds], bottom: float | None = None) -> str:
    """Give a finished plot of exploitability its y axis, and say in words what kind that is.

    A logarithmic axis has no room for 0, and would make a cliff of a lower bound that is near 0.
    So it turns linear at the height where bounds no longer fix a figure to within a factor of two.
    """
    vague = [it.upper for it in drawn if it.upper > 2 * it.lower or it.upper < _ZERO]
    if not vague:
        make_logarithmic(axes, bottom)
        return "log scale"
    least = min((it.upper for it in drawn if it.upper >= _ZERO), default=1)
    turn = 10.0 ** math.ceil(math.log10(max(*vague, least / 10)))
    if turn >= (top := max(least, axes.dataLim.y1)):
        axes.set_ylim(-0.03 * top, 1.05 * top)
        return "linear scale"
    axes.set_yscale("symlog", linthresh=turn)
    axes.set_ylim(-0.08 * turn, 1.5 * top)
    decades = turn * 10.0 ** np.arange(math.floor(math.log10(1.5 * top / turn)) + 1)
    axes.set_yticks([0, turn / 2, *decades], minor=False)
    axes.set_yticks([], minor=True)
    axes.yaxis.set_major_formatter(lambda y, _: f"{y:.10f}".rstrip("0").rstrip("."))
    return f"log scale above {axes.yaxis.get_major_formatter()(turn)}"


def make_logarithmic(axes: Axes, bottom: float | None = None) -> None:
    """With numbers on the axis, however little it spans."""
    axes.set_yscale("log")
    low, high = axes.set_ylim(bottom=bottom)
    if high / low > 300:
        axes.yaxis.set_major_locator(LogLocator(numticks=9))
    elif high / low > 8:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axes.yaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def steps_label(rows: Iterable[Mapping[str, float]]) -> str:
    """Only `psro` has a population, and it plays matches that it does not learn from."""
    has_matches = any("population" in it for it in rows)
    return "million steps (psro's matches not counted)" if has_matches else "million steps"
