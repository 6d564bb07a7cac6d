"""A sweep's table and its plot: means and 95% intervals over seeds."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from smackdown_agents.files import POLICY_FILE, Curve, read_agent
from smackdown_env.errors import SmackdownError
from smackdown_training.console import show_table
from smackdown_training.evaluation.figures import label, picture
from smackdown_training.run_folder import RESULTS
from smackdown_training.spreadsheets import write_csv
from smackdown_training.sweep.plan import Trial

_FINALS = {"exploitability": 4, "vs_eager": 4, "seconds": 1}  # and the decimals to show
_TITLES = {"exploitability": "Exploitability (upper bound)", "vs_eager": "Against eager"}


def mean_and_margin(samples: Sequence[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Along the first axis, by Student's t. One sample has a margin of NaN."""
    values, count = np.array(samples, dtype=np.float64), len(samples)
    mean = values.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / count**0.5


def _read_trial(folder: Path) -> tuple[dict[str, float], Curve]:
    curve = read_agent(folder / POLICY_FILE).curve
    try:
        results = json.loads((folder / RESULTS).read_bytes())
        eager = next(each for each in results["results"] if each["against"] == ["eager"])
        finals = {
            "vs_eager": eager["simulated"]["overall"]["mean"],
            "seconds": curve[-1]["seconds"],
        }
        if results["exploitability"]:
            finals["exploitability"] = results["exploitability"]["upper"]
    except (ValueError, LookupError, TypeError, StopIteration):
        raise SmackdownError(f"{folder} is damaged: delete it to run that trial again") from None
    return finals, curve


def summarise(trials: Sequence[Trial], folder: Path) -> None:
    """Show the table of the finished `trials`, and write it and the plot in `folder`."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.label, []).append(trial)
    keys = list(trials[0].point)
    shown_rows, curves = [], {}
    stored: list[list[object]] = [
        [*keys, "seeds", *(f"{m}_{part}" for m in _FINALS for part in ("mean", "margin")), "trials"]
    ]
    for name, group in groups.items():
        finals, curves[name] = zip(*(_read_trial(folder / it.name) for it in group), strict=True)
        point, cells = list(group[0].point.values()), []
        numbers: list[float | None] = []
        for metric, decimals in _FINALS.items():
            pair = mean_and_margin([each.get(metric, np.nan) for each in finals])
            numbers += [None if np.isnan(each) else float(each) for each in pair]
            cells.append(" ± ".join(f"{n:.{decimals}f}" for n in numbers[-2:] if n is not None))
        shown_rows.append([*point, str(len(group)), *cells])
        stored.append([*point, len(group), *numbers, " ".join(it.name for it in group)])
    header = [*keys, "seeds", *_FINALS]
    show_table("Means over seeds, with 95% intervals", header, shown_rows, len(keys))
    write_csv(folder / "summary.csv", stored)
    _draw_curves(folder / "curves.png", curves)


def _draw_curves(path: Path, groups: Mapping[str, Sequence[Curve]]) -> None:
    metrics = [m for m in _TITLES if any(m in curves[0][0] for curves in groups.values())]
    with picture(path, 1 + 5 * len(metrics), 4 + 0.22 * min(len(groups), 100)) as figure:
        figure.suptitle("Means over seeds, with 95% intervals")
        for metric, axes in zip(
            metrics, figure.subplots(1, len(metrics), squeeze=False)[0], strict=True
        ):
            lines = []
            for at, curves in enumerate(groups.values()):
                steps = [row["steps"] / 1e6 for row in curves[0]]
                mean, margin = mean_and_margin([[r.get(metric, np.nan) for r in c] for c in curves])
                style = ["-", "--", ":", "-."][at // 10 % 4]
                lines += axes.plot(steps, mean, color=f"C{at}", linestyle=style)
                band = axes.fill_between(steps, mean - margin, mean + margin, alpha=0.15)
                band.set(color=f"C{at}", linewidth=0)
            axes.set(title=_TITLES[metric], xlabel="million steps", ylabel="stakes per deal")
            if metric == "exploitability":
                heights = np.concatenate([line.get_ydata() for line in lines])
                low, high = np.nanmin(heights) + 1e-6, np.nanmax(heights) + 1e-6
                axes.set(yscale="log", ylim=(low / 3, high * 2))
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter("")
        figure.legend(lines, [label(name, 100) for name in groups], loc="outside lower center")
