"""What all our Matplotlib pictures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from smackdown_agents.storage import write_atomically
from smackdown_training.console import printable

_STYLE = {
    "text.parse_math": False,  # a name with dollar signs in it is text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
}


@contextmanager
def picture(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure, in inches, that is saved as a PNG when the block ends. It needs no display."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format="png")
    write_atomically(path, content.getvalue())


def label(name: str, longest: int = 40) -> str:
    """A user's name for something. If it is long, its end is kept, as paths differ there."""
    text = printable(name)
    return text if len(text) <= longest else f"…{text[-longest:]}"
