"""Terminal output. Nothing printed here is read as markup, so users' text stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import Progress, ProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text


def printable(text: str) -> str:
    """`text` with control characters, which a terminal would obey, written out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not stderr:
        console.width = 200  # a file has no edge to wrap at
    return console


def say(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def note(text: str) -> None:
    """A remark on the side, kept out of results that may be piped."""
    _console(stderr=True).print(Text(printable(text), "yellow"), soft_wrap=True)


def show_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """The first `text_columns` are set to the left, and the rest, figures, to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, name in enumerate(header):
        justify = "left" if at < text_columns else "right"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say()
    say(title, "bold")
    _console().print(table)


def progress_display(*columns: ProgressColumn, quiet: bool = False) -> Progress:
    """On stderr: the task's description, `columns`, the time taken and the task's `status`."""
    description, status = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[status]}")
    )
    return Progress(
        description,
        *columns,
        TimeElapsedColumn(),
        status,
        console=_console(stderr=True),
        disable=quiet,
        refresh_per_second=4,
    )
