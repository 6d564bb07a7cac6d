"""A sweep's folder, which may hold the user's files too. Only those that we wrote are replaced."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from smackdown_env.errors import SmackdownError
from smackdown_env.storage import digest, digest_of, read_json, write_atomically, write_json

PLAN = "sweep.yaml"
OUTPUTS = (
    PLAN,
    "summary.csv",
    "summary.md",
    "summary.tex",
    "trials.csv",
    "curves.csv",
    "curves.png",
    "curves.pdf",
    "curves_by_steps.png",
    "curves_by_steps.pdf",
    "trend.csv",
    "trend.png",
    "trend.pdf",
    "baselines.csv",
    "final.md",
    "final.tex",
    "final.png",
    "final.pdf",
)
_RECORD = "sweep.json"
_A_TRIAL = f"{'[0-9a-f]' * 10}-seed*"


class SweepFolder:
    """`sweep.json` has a digest of each file that we wrote, by which it is known again, and the
    `defaults` that the trials were resolved with."""

    def __init__(self, path: Path, source: Path, defaults: Mapping[str, Any]) -> None:
        self.path, self._defaults = path, defaults
        present = {name: digest_of(path / name) for name in OUTPUTS if (path / name).exists()}
        self._written = self._read_record(present, source)
        for name, found in present.items():
            is_source = name == PLAN and (path / name).samefile(source)
            if found not in self._written.get(name, []) and not is_source:
                raise SmackdownError(
                    f"{path / name} is not as a sweep left it, and would be overwritten: "
                    "move it, or choose another --out"
                )
        path.mkdir(parents=True, exist_ok=True)
        in_place = PLAN in present and (path / PLAN).samefile(source)
        self.write({} if in_place else {PLAN: source.read_bytes()})

    def _read_record(self, present: Mapping[str, str], source: Path) -> dict[str, list[str]]:
        if (files := read_sweep_record(self.path).get("files")) is not None:
            return files
        # The first sweeps kept no record. They are known by their trials, or by a copy of the plan.
        has_trials = any(self.path.glob(f"{_A_TRIAL}/run.json"))
        only_begun = present == {PLAN: digest_of(source)} and len([*self.path.iterdir()]) == 1
        ours = has_trials or (only_begun and not (self.path / PLAN).samefile(source))
        return {name: [found] for name, found in present.items()} if ours else {}

    def write(self, files: Mapping[str, bytes]) -> None:
        """The record goes first and keeps the old digests, so a kill in between does no harm."""
        for name, content in files.items():
            old = self.path / name
            self._written[name] = [digest(content), *([digest_of(old)] if old.exists() else [])]
        record = {"files": self._written, "defaults": self._defaults}
        write_json(self.path / _RECORD, "sweep", record)
        for name, content in files.items():
            write_atomically(self.path / name, content)

    def remove(self, names: Iterable[str]) -> None:
        """Results that no longer hold. Any file of such a name has been seen to be ours."""
        for name in names:
            (self.path / name).unlink(missing_ok=True)

    def finished(self, name: str) -> Path:
        """It appears whole, so that its being there means that the trial is done."""
        return self.path / name

    def unfinished(self, name: str) -> Path:
        return self.path / "unfinished" / name


def read_sweep_record(folder: Path) -> dict[str, dict[str, Any]]:
    """Its `files` and its `defaults`. A stored sweep may lack the second, or both."""
    if not (record := folder / _RECORD).exists():
        return {}
    content = read_json(record, "sweep", "choose another --out")
    try:
        return {"files": dict(content["files"]), "defaults": dict(content.get("defaults", {}))}
    except (ValueError, KeyError, TypeError):
        raise SmackdownError(f"{record} is not a sweep's: choose another --out") from None


def trials_in(folder: Path) -> list[Path]:
    return [*folder.glob(_A_TRIAL), *folder.glob(f"unfinished/{_A_TRIAL}")]


def has_trial(folder: Path, name: str) -> bool:
    return (folder / name).exists() or (folder / "unfinished" / name).exists()
