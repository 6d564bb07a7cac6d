"""A sweep's headline table, with its caption, in Markdown and in LaTeX."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from smackdown_training.console import printable
from smackdown_training.sweep.summary import (
    METRICS,
    Group,
    in_words,
    main_metric,
    overlaps_with_test,
)

_FOR_LATEX = {it: f"\\{it}" for it in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, a bracket or a star would be read as an option
    "*": "{*}",
    "±": r"$\pm$",
}


class Headline(NamedTuple):
    """A row for each contender, and a column for each game."""

    header: list[str]
    rows: list[list[str]]
    caption: str


def headline(groups: Sequence[Group]) -> Headline:
    cells: dict[str, dict[str, str]] = {}
    titles: dict[tuple[str, str], None] = {}
    for group in groups:
        known = group.finals[0]
        for metric in [main_metric(known), *(known.keys() & {"held_out"})]:
            title = _column_title(group.game, metric)
            titles[title, metric] = None
            is_upper = metric == "exploitability" and not group.exact
            bound = "at least " if metric == "exploiter_bound" else "at most " * is_upper
            cells.setdefault(group.contender, {})[title] = bound + in_words(group, metric)
    columns = list(dict.fromkeys(title for title, _ in titles))
    rows = [[name, *(row.get(it, "") for it in columns)] for name, row in cells.items()]
    return Headline(["", *columns], rows, _caption(groups, {metric for _, metric in titles}))


def _column_title(game: str, metric: str) -> str:
    if metric in ("exploitability", "exploiter_bound"):
        return game or "exploitability"
    title = METRICS[metric].title or metric
    return f"{game} ({title})" if game else title


def _caption(groups: Sequence[Group], metrics: set[str]) -> str:
    games = "; ".join(map(str, dict.fromkeys(it.settings.task.per_deal() for it in groups)))
    seeds = sorted({seed for it in groups for seed in it.seeds})
    over = f"Each figure is from seed {seeds[0]} alone."
    if len(seeds) > 1:
        whole = all(len(it.seeds) == len(seeds) for it in groups)
        over = (
            f"Each figure is the mean over {'the' if whole else 'those that finished of the'} "
            f"seeds {', '.join(map(str, seeds))}, and ± is half the width of its 95% interval, "
            "by Student's t."
        )
    what = f"Stakes per deal after training, at {games}."
    meanings = (METRICS[it].meaning for it in METRICS if it in metrics)
    return " ".join([what, over, *meanings, *overlaps_with_test(groups)])


def as_markdown(table: Headline) -> bytes:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", printable(cell))

    header, *rows = ([text(cell) for cell in row] for row in (table.header, *table.rows))
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([*lines, "", text(table.caption), ""]).encode()


def as_latex(table: Headline) -> bytes:
    """It needs no package."""

    def text(cell: str) -> str:
        return printable(cell).translate(str.maketrans(_FOR_LATEX))

    header, *rows = (
        f"    {' & '.join(map(text, row))} \\\\" for row in (table.header, *table.rows)
    )
    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{text(table.caption)}}}",
        rf"  \begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"    \hline", header, r"    \hline", *rows, r"    \hline"),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""]).encode()
