"""What all our Matplotlib pictures share."""

import io
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from smackdown_env.storage import write_atomically
from smackdown_training.console import printable
from smackdown_training.reports.spreadsheets import write_csv

_MAKER = "Smackdown"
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


def make_logarithmic(axes: Axes, bottom: float | None = None) -> None:
    """Give a finished plot a logarithmic y axis, with numbers on it however little it spans."""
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
