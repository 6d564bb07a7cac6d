"""A sweep's headline table, with its caption, in Markdown and in LaTeX."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from smackdown_training.console import printable
from smackdown_training.sweep.summary import Group, in_words, overlaps_with_test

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
_MEANINGS = {
    "exploitability": "Exploitability is exact unless it says otherwise, and perfect play has 0.",
    "held_out": "A figure on test is of runs that never played those games.",
    "exploiter_bound": "Where the solver has no figure, 'at least' is what an exploiter won.",
    "regret": "Regret is against the opponents of training.",
    "vs_eager": "Against eager, higher is better.",
}


class Headline(NamedTuple):
    """A row for each contender, and a column for each game."""

    header: list[str]
    rows: list[list[str]]
    caption: str


def headline(groups: Sequence[Group]) -> Headline:
    cells: dict[str, dict[str, str]] = {}
    titles: dict[str, str] = {}
    for group in groups:
        known = group.finals[0]
        main = next(
            it for it in ("regret", "exploitability", "exploiter_bound", "vs_eager") if it in known
        )
        for metric in [main, *(["held_out"] if "held_out" in known else [])]:
            name = {"held_out": "on test", "exploiter_bound": "exploitability"}.get(metric, metric)
            title = group.game if name == "exploitability" else f"{group.game} ({name})"
            titles[title := title if group.game else name] = metric
            bound = (
                "at least " if metric == "exploiter_bound" else "" if group.exact else "at most "
            )
            cells.setdefault(group.contender, {})[title] = bound + in_words(group, metric)
    rows = [[name, *(row.get(it, "") for it in titles)] for name, row in cells.items()]
    return Headline(["", *titles], rows, _caption(groups, set(titles.values())))


def _caption(groups: Sequence[Group], metrics: set[str]) -> str:
    games = "; ".join(dict.fromkeys(str(it.settings.task) for it in groups))
    seeds = sorted({seed for it in groups for seed in it.seeds})
    over = f"Each figure is from seed {seeds[0]} alone."
    if len(seeds) > 1:
        whole = all(len(it.seeds) == len(seeds) for it in groups)
        over = (
            f"Each figure is the mean over {'the' if whole else 'those that finished of the'} "
            f"seeds {', '.join(map(str, seeds))}, and ± is half the width of its 95% interval, "
            "by Student's t."
        )
    meanings = (text for metric, text in _MEANINGS.items() if metric in metrics)
    return " ".join(
        [
            f"Stakes per deal after training, at {games}.",
            over,
            *meanings,
            *overlaps_with_test(groups),
        ]
    )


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
