"""A sweep's results over seeds, as a table in the terminal and in CSV."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from smackdown_agents.files import CEILING, POLICY_FILE, Curve, read_agent
from smackdown_env.errors import SmackdownError
from smackdown_env.game.task import Task
from smackdown_env.intervals import Bounds, Estimate
from smackdown_training.console import say, show_table
from smackdown_training.evaluation.curve import naming
from smackdown_training.evaluation.held_out import held_out_from, learnt_from_held_out
from smackdown_training.evaluation.sample import SAMPLED, name_of, sample_of, sample_size_in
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
    "held_out": Metric("A figure on {} is of runs that never played those games."),
    "final": Metric(
        "The settings were chosen, for each game and variant, by their mean on the held-out list, "
        "and only then graded on {}."
    ),
    "exploiter_bound": Metric(
        "Where the solver has no figure, 'at least' is what an exploiter won.",
        "an exploiter's lower bound",
    ),
}

ON_A_LIST = ("held_out", "final")  # each is the mean exploitability on a list of unseen games


def main_metric(known: Collection[str]) -> str:
    """The most telling of those that are `known`."""
    best_first = "regret", "exploitability", "exploiter_bound", "vs_eager"
    return next(it for it in best_first if it in known)


@dataclass
class Group:
    """The finished trials that differ only in their seeds. If their settings were chosen, they have
    a `final_list` that they were graded on."""

    point: dict[str, str]
    settings: Settings
    names: list[str]
    seeds: list[int]
    finals: list[dict[str, float]]
    curves: list[Curve]
    final_list: Task | None = None

    @property
    def game(self) -> str:
        return self.point.get(GAME, "")

    @property
    def contender(self) -> str:
        return label_of({key: text for key, text in self.point.items() if key != GAME})

    @property
    def exact(self) -> bool:
        """Whether the final figures are exact, and not upper bounds."""
        return not any(it[key] for it in self.finals for key in it if key.endswith("gap"))

    @property
    def sample_size(self) -> int | None:
        return sample_size_in(self.finals)

    def graded_at(self, metric: str) -> Task | None:
        """The games that its figure is of, if that is an exploitability."""
        task = self.settings.task
        if metric == "exploitability":
            return sample_of(task, self.sample_size)
        if metric == "held_out":
            return held_out_from(task, self.settings.held_out)
        return self.final_list if metric == "final" else None

    def list_of(self, metric: str) -> str:
        """The same games in words, if they are a list."""
        if not (task := self.graded_at(metric)) or task.game:
            return ""
        if metric in ON_A_LIST:
            return name_of(task)
        return name_of(self.settings.task, self.sample_size)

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
        finals, curve = _read_trial(folder / trial.name, trial.settings)
        group.names.append(trial.name)
        group.seeds.append(trial.settings.seed)
        group.finals.append(finals)
        group.curves.append(curve)
    return list(groups.values())


def _read_trial(folder: Path, settings: Settings) -> tuple[dict[str, float], Curve]:
    curve, opponents = read_agent(folder / POLICY_FILE).curve, settings.opponents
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
        if (
            bounds := results["games"]["mean"]
            if results.get("games")
            else results["exploitability"]
        ):
            finals |= {"exploitability": bounds["upper"], "gap": bounds["upper"] - bounds["lower"]}
        elif exploiter := results.get("exploiter"):
            finals["exploiter_bound"] = max(0.0, exploiter["lower_bound"])
        if size := sample_size_in(curve):
            finals[SAMPLED] = size
        if (found := results.get("held_out")) and (
            unseen := held_out_from(settings.task, settings.held_out)
        ):
            mean = Bounds(found["mean"]["lower"], found["mean"]["upper"])
            finals |= on_a_list("held_out", mean, unseen)
    except (ValueError, LookupError, TypeError):
        raise SmackdownError(f"{folder} is damaged: delete it to run that trial again") from None
    return finals, curve


def on_a_list(metric: str, mean: Bounds, task: Task) -> dict[str, float]:
    gap = {} if mean.exact else {f"{metric}_gap": mean.gap}
    return {metric: mean.upper} | gap | naming(metric, task.games)


def lists_of(groups: Sequence[Group], metric: str) -> str:
    names = (it.list_of(metric) for it in groups if metric in it.finals[0])
    return " or ".join(dict.fromkeys(names))


def _any_has(groups: Sequence[Group], metric: str) -> bool:
    return any(metric in it.finals[0] for it in groups)


def _mean_and_margin_of(group: Group, metric: str) -> list[float | None]:
    return [None if np.isnan(it) else float(it) for it in mean_and_margin(group.final(metric))]


def title_of(metric: str, groups: Sequence[Group]) -> str:
    if metric == "exploitability":
        kinds = {"upper bound": not all(it.exact for it in groups)}
        kinds["sampled"] = any(it.sample_size for it in groups)
        return f"exploitability ({', '.join(filter(kinds.get, kinds)) or 'exact'})"
    if metric in ON_A_LIST:
        return f"on {lists_of(groups, metric)}"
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

    def cell(group: Group, metric: str) -> str:
        beside_samples = metric == "exploitability" and any(it.sample_size for it in groups)
        return in_words(group, metric) + " (not sampled)" * (
            beside_samples and not group.sample_size
        )

    rows = [
        [*it.point.values(), str(len(it.names)), *(cell(it, metric) for metric in metrics)]
        for it in groups
    ]
    header = [*keys, "seeds", *(title_of(metric, groups) for metric in metrics)]
    show_table(f"Means over seeds{intervals_of(groups)}", header, rows, len(keys))
    for text in remarks(groups):
        say(text)


def intervals_of(groups: Sequence[Group]) -> str:
    """What follows "means over seeds" in a title."""
    if all(len(it.seeds) == 1 for it in groups):
        return ": one seed, so there are no intervals"
    return ", with 95% intervals by Student's t"


def ceilings(groups: Sequence[Group]) -> list[str]:
    """A sentence for each learner that is one, by the name that it has in the rows."""
    names = []
    for group in (it for it in groups if it.settings.is_ceiling):
        who = {key: text for key, text in group.point.items() if key in (VARIANT, "algorithm")}
        names.append(label_of(who) if who else group.settings.algorithm)
    return [f"{name} {CEILING}" for name in dict.fromkeys(names)]


def remarks(groups: Sequence[Group], samples: bool = True) -> list[str]:
    """On samples, on ceilings, and on lists that have games which are meant to be unseen."""
    texts = [
        f"A figure on {it.list_of('exploitability')} only estimates that of the whole list."
        for it in groups
        if samples and it.sample_size
    ]
    texts += [f"{it}." for it in ceilings(groups)]
    for settings in (it.settings for it in groups):
        overlaps = learnt_from_held_out(settings.task, settings.held_out)
        texts += [f"The runs at {settings.task} {it}." for it in overlaps]
    return list(dict.fromkeys(texts))


def summary_csv(groups: Sequence[Group]) -> bytes:
    metrics = [it for it in METRICS if METRICS[it].always or _any_has(groups, it)]
    figures = (f"{metric}_{part}" for metric in metrics for part in ("mean", "margin"))
    rows: list[list[object]] = [[*groups[0].point, "seeds", *figures, "trials", "exact"]]
    lists = [it for it in ("exploitability", *ON_A_LIST) if lists_of(groups, it)]
    rows[0] += [f"{metric}_list" for metric in lists] + ["ceiling"] * bool(ceilings(groups))
    for it in groups:
        numbers = (number for metric in metrics for number in _mean_and_margin_of(it, metric))
        exact = int(it.exact and "gap" in it.finals[0] and not it.sample_size)
        rows.append([*it.point.values(), len(it.names), *numbers, " ".join(it.names), exact])
        rows[-1] += [lists_of([it], metric) for metric in lists]
        rows[-1] += [int(it.settings.is_ceiling)] * bool(ceilings(groups))
    return as_csv(rows).encode()


def trials_csv(groups: Sequence[Group]) -> bytes:
    """A row for each trial: its names, its folder and its final figures."""
    return _tidy(groups, [[[final] for final in it.finals] for it in groups])


def curves_csv(groups: Sequence[Group]) -> bytes:
    """A row for each report of each trial."""
    return _tidy(groups, [it.curves for it in groups])


def _tidy(groups: Sequence[Group], figures: Sequence[Sequence[Curve]]) -> bytes:
    """A metric that is in the grid too gets another name, such as `entropy_now`."""
    marked = bool(ceilings(groups))
    rows = [
        {GAME: "", VARIANT: ""}
        | group.point
        | {"seed": seed, "folder": name}
        | ({"ceiling": int(group.settings.is_ceiling)} if marked else {})
        | {key + "_now" * (key in group.point): number for key, number in row.items()}
        for group, trials in zip(groups, figures, strict=True)
        for seed, name, curve in zip(group.seeds, group.names, trials, strict=True)
        for row in curve
    ]
    header = list({key: None for row in rows for key in row})
    return as_csv([header, *([row.get(key) for key in header] for row in rows)]).encode()
