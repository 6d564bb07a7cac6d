"""A sweep's results over seeds, as a table in the terminal, in CSV and in Markdown."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from smackdown_agents.files import POLICY_FILE, Curve, read_agent
from smackdown_env.errors import SmackdownError
from smackdown_env.intervals import with_margin
from smackdown_training.console import printable, show_table
from smackdown_training.reports.spreadsheets import as_csv
from smackdown_training.runs.folder import RESULTS
from smackdown_training.sweep.plan import GAME, Trial, label_of

_FINALS = {"exploitability": 4, "vs_eager": 4, "seconds": 1}  # and the decimals to show


@dataclass
class Group:
    """The finished trials that differ only in their seeds."""

    point: dict[str, str]
    names: list[str]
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
        group = groups.setdefault(trial.label, Group(trial.point, [], [], []))
        finals, curve = _read_trial(folder / trial.name)
        group.names.append(trial.name)
        group.finals.append(finals)
        group.curves.append(curve)
    return list(groups.values())


def _read_trial(folder: Path) -> tuple[dict[str, float], Curve]:
    curve = read_agent(folder / POLICY_FILE).curve
    try:
        results = json.loads((folder / RESULTS).read_bytes())
        eager = next(each for each in results["results"] if each["against"] == ["eager"])
        finals = {
            "vs_eager": eager["simulated"]["overall"]["mean"],
            "seconds": curve[-1]["seconds"],
        }
        if bounds := results["exploitability"]:
            finals |= {"exploitability": bounds["upper"], "gap": bounds["upper"] - bounds["lower"]}
    except (ValueError, LookupError, TypeError, StopIteration):
        raise SmackdownError(f"{folder} is damaged: delete it to run that trial again") from None
    return finals, curve


def _means_and_margins(group: Group) -> list[list[float | None]]:
    pairs = (mean_and_margin(group.final(metric)) for metric in _FINALS)
    return [[None if np.isnan(it) else float(it) for it in pair] for pair in pairs]


def exploitability_title(groups: Sequence[Group]) -> str:
    return f"exploitability ({'exact' if all(it.exact for it in groups) else 'upper bound'})"


def _in_terminal(mean: float | None, margin: float | None, digits: int) -> str:
    if mean is None:
        return ""
    return f"{mean:z.{digits}f}" if margin is None else with_margin(mean, margin, digits, sign="")


def show_summary(groups: Sequence[Group]) -> None:
    keys, rows = list(groups[0].point), []
    for group in groups:
        pairs = zip(_means_and_margins(group), _FINALS.values(), strict=True)
        cells = [_in_terminal(mean, margin, digits) for (mean, margin), digits in pairs]
        rows.append([*group.point.values(), str(len(group.names)), *cells])
    header = [*keys, "seeds", exploitability_title(groups), *list(_FINALS)[1:]]
    show_table("Means over seeds, with 95% intervals", header, rows, len(keys))


def summary_csv(groups: Sequence[Group]) -> bytes:
    figures = (f"{metric}_{part}" for metric in _FINALS for part in ("mean", "margin"))
    rows: list[list[object]] = [[*groups[0].point, "seeds", *figures, "trials", "exact"]]
    for it in groups:
        numbers = (number for pair in _means_and_margins(it) for number in pair)
        exact = int(it.exact and "gap" in it.finals[0])
        rows.append([*it.point.values(), len(it.names), *numbers, " ".join(it.names), exact])
    return as_csv(rows).encode()


def summary_markdown(groups: Sequence[Group]) -> bytes:
    """Exploitability, with a row for each contender and a column for each game."""
    games, cells = list(dict.fromkeys(it.game for it in groups)), dict[str, dict[str, str]]()
    for it in groups:
        figures, bound = it.final("exploitability"), "" if it.exact else "at most "
        text = f"{bound}{np.mean(figures):.4f} ({min(figures):.4f} to {max(figures):.4f})"
        cells.setdefault(it.contender, {})[it.game] = "" if np.isnan(figures).any() else text
    rows = [
        ["", *(_as_text(game or "exploitability") for game in games)],
        ["---"] * (1 + len(games)),
    ]
    rows += [
        [_as_text(name), *(row.get(game, "") for game in games)] for name, row in cells.items()
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows).encode()


def _as_text(name: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~!])", r"\\\1", printable(name))
