"""Terminal output. Nothing printed here is read as markup, so users' text stays text."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Table
from rich.text import Text


def printable(text: str) -> str:
    """`text` with control characters, which a terminal would obey, written out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def as_typed(*words: object) -> str:
    """A command, quoted for this system's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The reader has had enough, as `head` does. The work goes on, and is still saved."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
        del self._buffer[:]


def _console(stderr: bool = False) -> Console:
    console = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and not stderr:
        console.width = 200  # a file has no edge to wrap at
    return console


def say(text: str = "", style: str = "") -> None:
    _console().print(Text(printable(text), style), soft_wrap=True)


def say_verbatim(text: str) -> None:
    """For JSON, which has no control characters but its newlines."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        _console().on_broken_pipe()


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


Advance = Callable[..., None]
"""A `Progress` that may also be given a `status`, to show beside the bar."""


def unwatched(share: float | None = None, **status: Any) -> None:
    """An `Advance` with no bar."""


@contextmanager
def progress_bar(title: str, quiet: bool = False, measured: bool = True) -> Iterator[Advance]:
    """On stderr. Work that is not `measured` gets a bar that only shows that it is going on."""
    title_column, status = (
        TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[status]}")
    )
    columns: list[ProgressColumn] = [title_column, BarColumn(bar_width=24), TaskProgressColumn()]
    display = Progress(
        *columns,
        TimeElapsedColumn(),
        status,
        console=_console(stderr=True),
        disable=quiet,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = display.add_task(printable(title), total=1 if measured else None, status="")

    def advance(share: float | None = None, **status: Any) -> None:
        display.update(task, completed=share, **status)

    with display:
        yield advance
        display.update(task, total=1, completed=1)
