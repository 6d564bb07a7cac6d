"""A sweep's headline table, with its caption, in Markdown and in LaTeX."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds
from smackdown_training.console import printable
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.summary import (
    METRICS,
    ON_A_LIST,
    Group,
    in_words,
    lists_of,
    main_metric,
    remarks,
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
    """A row for each contender and then for each baseline, and a column for each game and list."""

    header: list[str]
    rows: list[list[str]]
    baselines: list[list[str]]
    caption: str


class _Column(NamedTuple):
    title: str
    metric: str


def _columns(groups: Sequence[Group], metrics: Collection[str]) -> dict[_Column, list[Group]]:
    columns: dict[_Column, list[Group]] = {}
    for group in groups:
        known = group.finals[0]
        for metric in (main_metric(known), *ON_A_LIST):
            if metric in known and metric in metrics:
                columns.setdefault(_Column(_title(group, metric), metric), []).append(group)
    games, order = [it.game for it in groups], list(METRICS)
    places = {it: (games.index(columns[it][0].game), order.index(it.metric)) for it in columns}
    return {it: columns[it] for it in sorted(columns, key=places.__getitem__)}


def _title(group: Group, metric: str) -> str:
    games = group.list_of(metric)
    if games and (metric in ON_A_LIST or group.sample_size or not group.game):
        title = f"on {games}"
    elif metric in ("exploitability", "exploiter_bound"):
        return group.game or "exploitability"
    else:
        title = METRICS[metric].title or metric
    return f"{group.game} ({title})" if group.game else title


def _tasks_of(column: _Column, groups: Sequence[Group]) -> list[Task]:
    """Usually one, but a grid may vary a house rule."""
    return list(dict.fromkeys(filter(None, (it.graded_at(column.metric) for it in groups))))


def _levels(
    columns: Mapping[_Column, Sequence[Group]], baselines: Baselines
) -> Iterator[tuple[str, _Column, Task, Bounds, bool]]:
    """Each baseline's name, where it was graded, its figure, and whether it is a ceiling."""
    for column, groups in columns.items():
        for task in (tasks := _tasks_of(column, groups)):
            for name, bounds in baselines.at(task).items():
                title = name + f", at {task.title}" * (len(tasks) > 1)
                yield title, column, task, bounds, name in baselines.ceilings(task)


def headline(
    groups: Sequence[Group], baselines: Baselines, metrics: Collection[str] = METRICS
) -> Headline:
    columns = _columns(groups, metrics)
    own: dict[str, dict[str, str]] = {it.contender: {} for it in groups}
    for (title, metric), its_groups in columns.items():
        for group in its_groups:
            is_upper = group.graded_at(metric) is not None and not group.exact
            bound = "at least " if metric == "exploiter_bound" else "at most " * is_upper
            own[group.contender][title] = bound + in_words(group, metric)
    levels: dict[str, dict[str, str]] = {}
    for name, column, _, bounds, _ in _levels(columns, baselines):
        text = f"{bounds.upper:z.4f}" if bounds.exact else bounds.between(4, "{} to {}")
        levels.setdefault(name, {})[column.title] = text
    titles = list(dict.fromkeys(it.title for it in columns))

    def rows(cells: Mapping[str, Mapping[str, str]]) -> list[list[str]]:
        return [[name, *(row.get(it, "") for it in titles)] for name, row in cells.items()]

    sentences = _caption(groups, {it.metric for it in columns})
    if levels:
        sentences.append("The baselines, in the last rows, were graded on the same games.")
    for column, its_groups in columns.items():
        for task in _tasks_of(column, its_groups):
            sentences += baselines.notes_at(task, unseen=column.metric in ON_A_LIST)
    return Headline(["", *titles], rows(own), rows(levels), " ".join(dict.fromkeys(sentences)))


def baselines_csv(groups: Sequence[Group], baselines: Baselines) -> bytes:
    rows = [
        [name, column.title, task.title, *bounds, int(ceiling)]
        for name, column, task, bounds, ceiling in _levels(_columns(groups, METRICS), baselines)
    ]
    return as_csv([["baseline", "column", "games", "lower", "upper", "ceiling"], *rows]).encode()


def _caption(groups: Sequence[Group], metrics: set[str]) -> list[str]:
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
    explained = metrics | ({"exploitability"} if metrics & {*ON_A_LIST} else set())
    meanings = (
        METRICS[it].meaning.format(lists_of(groups, it)) for it in METRICS if it in explained
    )
    others = remarks(groups, samples="exploitability" in metrics)
    return [f"Stakes per deal after training, at {games}.", over, *meanings, *others]


def as_markdown(table: Headline) -> bytes:
    def text(cell: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", printable(cell))

    every = table.header, *table.rows, *table.baselines
    header, *rows = ([text(cell) for cell in row] for row in every)
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([*lines, "", text(table.caption), ""]).encode()


def as_latex(table: Headline) -> bytes:
    """It needs no package."""

    def text(cell: str) -> str:
        return printable(cell).translate(str.maketrans(_FOR_LATEX))

    def ruled(rows: Sequence[Sequence[str]]) -> list[str]:
        return [*(f"    {' & '.join(map(text, row))} \\\\" for row in rows), r"    \hline"]

    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{text(table.caption)}}}",
        rf"  \begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"    \hline",
        *(line for it in ([table.header], table.rows, table.baselines) if it for line in ruled(it)),
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""]).encode()
