"""A sweep's final results against a number, such as a setting or the size of the game."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from smackdown_env.intervals import Bounds
from smackdown_training.reports.figures import figure_files, label, plot_bounds, scale_to
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.sweep.baselines import Baselines
from smackdown_training.sweep.key import FAINT, MOST_NAMED, Key, shared_levels, style_of
from smackdown_training.sweep.plan import GAME, label_of, number_of
from smackdown_training.sweep.summary import Group, lists_of, main_metric, mean_and_margin, title_of

_MOST_TICKS = 6


def draw_trend(groups: Sequence[Group], along: str, baselines: Baselines) -> dict[str, bytes]:
    """Each group's final result against its number `along`. A line joins those that are alike."""
    known = set.intersection(*(set(it.finals[0]) for it in groups))
    metric = main_metric(known)
    places = [number_of(it.settings, along) for it in groups]
    moving = [key for key in groups[0].point if _moves(key, groups, places)]
    sampled = ", or a sample" * any(it.sample_size for it in groups)
    parts = {
        metric: f"on the games that it learnt from{sampled}",
        "held_out": f"on the unseen games of {lists_of(groups, 'held_out')}",
    }
    marked = any(it.settings.is_ceiling for it in groups)
    rows: dict[str, list[list[Any]]] = {}
    lines: dict[str, list[list[float]]] = {}
    styles: dict[str, dict[str, Any]] = {}
    alike: dict[str, int] = {}
    drawn: list[Bounds] = []
    for group, place in zip(groups, places, strict=True):
        point = {key: text for key, text in group.point.items() if key not in moving}
        style = style_of(alike.setdefault(label_of(point), len(alike)))
        for each, where in parts.items() if "held_out" in known else [(metric, None)]:
            name = label_of(point | {GAME: where} if where else point)
            styles[name] = style | FAINT if where and each == metric else style
            mean, margin = map(float, mean_and_margin(group.final(each)))
            gap = float(np.mean(group.final("gap"))) if each == "exploitability" else 0
            drawn.append(Bounds(mean - gap, mean))
            lines.setdefault(name, []).append([place, mean, margin, mean - gap])
            row = [name, group.game, place, mean, None if np.isnan(margin) else margin]
            rows.setdefault(name, []).append(row + [int(group.settings.is_ceiling)] * marked)
    header = ["line", GAME, along, f"{metric}_mean", f"{metric}_margin"] + ["ceiling"] * marked
    files = {"trend.csv": as_csv([header, *chain(*rows.values())]).encode()}
    with figure_files(files, "trend", 7.5, 4.8) as figure:
        axes = figure.subplots()
        for name, points in list(lines.items())[:MOST_NAMED]:
            x, mean, margin, lower = np.transpose(sorted(points))
            plot_bounds(axes, x, lower, mean, label(name, 60), **styles[name])
            spread = [margin + mean - lower, margin]
            ink = {"ecolor": styles[name]["color"], "alpha": styles[name].get("alpha")}
            axes.errorbar(x, mean, spread, fmt="none", capsize=3, **ink)
        beside = "held_out" if "held_out" in known else metric
        levels, key = shared_levels(groups, beside, baselines), Key(groups)
        key.draw_levels(axes, levels)
        for name, line in key.levels.items():
            line.set_label(f"{label(name)} on {on}" if (on := lists_of(groups, beside)) else name)
        exact = all(it.exact for it in drawn)
        ylabel = title_of(metric, groups) if exact else "exploitability (bounds)"
        axes.set(xlabel=along.replace("_", " "), ylabel=ylabel)
        if min(places) > 0 and max(places) > 20 * min(places):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.10g}")
            axes.xaxis.set_minor_formatter("")
            if len(set(places)) <= _MOST_TICKS:
                axes.set_xticks(sorted(set(places)))
        if metric != "vs_eager" and (least := min(it.lower for it in drawn)) >= 0:
            # A faint line near 0 would squash the strong ones, so it may leave the plot.
            unseen = min(min(it.final(beside)) for it in groups) if beside == "held_out" else 0
            lowest = max(least, unseen / 4)
            scale = scale_to(axes, [*drawn, *levels.values()], bottom=lowest / 3)
            axes.set(ylabel=f"{ylabel}\n{scale}")
        if along == "games":
            axes.set(xlabel="games learnt from")
        elif GAME in moving:
            games = {place: label(it.game, 20) for it, place in zip(groups, places, strict=True)}
            axes.secondary_xaxis("top").set_xticks(list(games), games.values(), rotation=30)
        axes.grid(alpha=0.2)
        key.entitle(figure.legend(loc="outside lower center", ncols=2))
    return files


def _moves(key: str, groups: Sequence[Group], places: Sequence[float]) -> bool:
    """Whether two groups that differ only in `key` can stand at different places."""
    seen: dict[str, set[float]] = {}
    for group, place in zip(groups, places, strict=True):
        seen.setdefault(label_of(group.point | {key: ""}), set()).add(place)
    return any(len(it) > 1 for it in seen.values())
