"""A sweep's results over seeds, as a table in the terminal and in CSV."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from smackdown_agents.files import POLICY_FILE, Curve, read_agent
from smackdown_env.errors import SmackdownError
from smackdown_env.intervals import Estimate
from smackdown_training.console import say, show_table
from smackdown_training.evaluation.held_out import games_of_test_in
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.runs.folder import RESULTS
from smackdown_training.settings.base import Settings
from smackdown_training.sweep.plan import GAME, VARIANT, Trial, label_of


class Metric(NamedTuple):
    meaning: str = ""  # for a caption
    title: str = ""  # if that is not its name
    decimals: int = 4
    always: bool = False  # summary.csv has its columns even if no run has the figure


METRICS = {
    "exploitability": Metric(
        "Exploitability is exact unless it says otherwise, and perfect play has 0.", always=True
    ),
    "vs_eager": Metric("Against eager, higher is better.", always=True),
    "seconds": Metric(decimals=1, always=True),
    "regret": Metric("Regret is against the opponents of training."),
    "held_out": Metric("A figure on test is of runs that never played those games.", "on test"),
    "exploiter_bound": Metric(
        "Where the solver has no figure, 'at least' is what an exploiter won.",
        "an exploiter's lower bound",
    ),
}


def main_metric(known: Collection[str]) -> str:
    """The most telling of those that are `known`."""
    best_first = "regret", "exploitability", "exploiter_bound", "vs_eager"
    return next(it for it in best_first if it in known)


@dataclass
class Group:
    """The finished trials that differ only in their seeds."""

    point: dict[str, str]
    settings: Settings
    names: list[str]
    seeds: list[int]
    finals: list[dict[str, float]]
    curves: list[Curve]

    @property
    def game(self) -> str:
        return self.point.get(GAME, "")

    @property
    def contender(self) -> str:
        return label_of({key: text for key, text in self.point.items() if key != GAME})

    @property
    def exact(self) -> bool:
        """Whether the final figures are exact, and not upper bounds."""
        return all(final.get("gap", 0) == 0 for final in self.finals)

    def final(self, metric: str) -> list[float]:
        return [final.get(metric, np.nan) for final in self.finals]


def mean_and_margin(samples: Sequence[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Along the first axis, by Student's t. One sample has a margin of NaN."""
    values, count = np.array(samples, dtype=np.float64), len(samples)
    mean = values.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / count**0.5


def read_groups(trials: Sequence[Trial], folder: Path) -> list[Group]:
    groups: dict[str, Group] = {}
    for trial in trials:
        group = groups.setdefault(trial.label, Group(trial.point, trial.settings, [], [], [], []))
        finals, curve = _read_trial(folder / trial.name, trial.settings.opponents)
        group.names.append(trial.name)
        group.seeds.append(trial.settings.seed)
        group.finals.append(finals)
        group.curves.append(curve)
    return list(groups.values())


def _read_trial(folder: Path, opponents: dict[str, float]) -> tuple[dict[str, float], Curve]:
    curve = read_agent(folder / POLICY_FILE).curve
    try:
        results = json.loads((folder / RESULTS).read_bytes())
        matches = (it["simulated"] for it in results["results"] if it["against"] == ["eager"])
        vs_eager = (
            eager["overall"]["mean"] if (eager := next(matches, None)) else curve[-1]["vs_eager"]
        )
        finals = {"vs_eager": vs_eager, "seconds": curve[-1]["seconds"]}
        if regrets := results.get("regrets"):
            means = [regrets[name]["mean"] for name in opponents]
            finals["regret"] = float(np.average(means, weights=list(opponents.values())))
        if bounds := results["exploitability"]:
            finals |= {"exploitability": bounds["upper"], "gap": bounds["upper"] - bounds["lower"]}
        elif exploiter := results.get("exploiter"):
            finals["exploiter_bound"] = max(0.0, exploiter["lower_bound"])
        if held_out := results.get("held_out"):
            finals["held_out"] = held_out["mean"]["upper"]
    except (ValueError, LookupError, TypeError):
        raise SmackdownError(f"{folder} is damaged: delete it to run that trial again") from None
    return finals, curve


def _any_has(groups: Sequence[Group], metric: str) -> bool:
    return any(metric in it.finals[0] for it in groups)


def _mean_and_margin_of(group: Group, metric: str) -> list[float | None]:
    return [None if np.isnan(it) else float(it) for it in mean_and_margin(group.final(metric))]


def title_of(metric: str, groups: Sequence[Group]) -> str:
    if metric == "exploitability":
        return f"exploitability ({'exact' if all(it.exact for it in groups) else 'upper bound'})"
    return METRICS[metric].title or metric


def in_words(group: Group, metric: str) -> str:
    """The mean over seeds, with its 95% interval if there are several."""
    (mean, margin), digits = _mean_and_margin_of(group, metric), METRICS[metric].decimals
    if mean is None:
        return ""
    if margin is None:
        return f"{mean:z.{digits}f}"
    return Estimate(mean, margin).bounds.plus_minus(digits, sign="")


def show_summary(groups: Sequence[Group]) -> None:
    keys, metrics = list(groups[0].point), [it for it in METRICS if _any_has(groups, it)]
    rows = [
        [*it.point.values(), str(len(it.names)), *(in_words(it, metric) for metric in metrics)]
        for it in groups
    ]
    header = [*keys, "seeds", *(title_of(metric, groups) for metric in metrics)]
    show_table("Means over seeds, with 95% intervals", header, rows, len(keys))
    for text in overlaps_with_test(groups):
        say(text)


def overlaps_with_test(groups: Sequence[Group]) -> list[str]:
    lists = dict.fromkeys(it.settings.task for it in groups)
    return [
        f"The runs at {it} learnt from {seen} of the 100 games of test, and so have "
        "no figure on test."
        for it in lists
        if (seen := games_of_test_in(it))
    ]


def summary_csv(groups: Sequence[Group]) -> bytes:
    metrics = [it for it in METRICS if METRICS[it].always or _any_has(groups, it)]
    figures = (f"{metric}_{part}" for metric in metrics for part in ("mean", "margin"))
    rows: list[list[object]] = [[*groups[0].point, "seeds", *figures, "trials", "exact"]]
    for it in groups:
        numbers = (number for metric in metrics for number in _mean_and_margin_of(it, metric))
        exact = int(it.exact and "gap" in it.finals[0])
        rows.append([*it.point.values(), len(it.names), *numbers, " ".join(it.names), exact])
    return as_csv(rows).encode()


def trials_csv(groups: Sequence[Group]) -> bytes:
    """A row for each trial: its names, its folder and its final figures."""
    return _tidy(groups, [[[final] for final in it.finals] for it in groups])


def curves_csv(groups: Sequence[Group]) -> bytes:
    """A row for each report of each trial."""
    return _tidy(groups, [it.curves for it in groups])


def _tidy(groups: Sequence[Group], figures: Sequence[Sequence[Curve]]) -> bytes:
    """A metric that is in the grid too gets another name, such as `entropy_now`."""
    rows = [
        {GAME: "", VARIANT: ""}
        | group.point
        | {"seed": seed, "folder": name}
        | {key + "_now" * (key in group.point): number for key, number in row.items()}
        for group, trials in zip(groups, figures, strict=True)
        for seed, name, curve in zip(group.seeds, group.names, trials, strict=True)
        for row in curve
    ]
    header = list({key: None for row in rows for key in row})
    return as_csv([header, *([row.get(key) for key in header] for row in rows)]).encode()
