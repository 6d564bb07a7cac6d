"""A sweep's folder, which may hold the user's files too. Only those that we wrote are replaced."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from smackdown_env.errors import SmackdownError
from smackdown_env.storage import VERSIONS, upgraded, write_atomically

PLAN = "sweep.yaml"
OUTPUTS = (
    PLAN,
    "summary.csv",
    "summary.md",
    "trials.csv",
    "curves.csv",
    "curves.png",
    "curves.pdf",
    "trend.csv",
    "trend.png",
    "trend.pdf",
)
_RECORD = "sweep.json"


class SweepFolder:
    """`sweep.json` has a digest of each file that we wrote, by which it is known again."""

    def __init__(self, path: Path, source: Path) -> None:
        self.path = path
        present = {
            name: _digest((path / name).read_bytes()) for name in OUTPUTS if (path / name).exists()
        }
        self._written = self._read_record(present, source)
        for name, digest in present.items():
            is_source = name == PLAN and (path / name).samefile(source)
            if digest not in self._written.get(name, []) and not is_source:
                raise SmackdownError(
                    f"{path / name} is not as a sweep left it, and would be overwritten: "
                    "move it, or choose another --out"
                )
        path.mkdir(parents=True, exist_ok=True)
        if not (PLAN in present and (path / PLAN).samefile(source)):
            self.write({PLAN: source.read_bytes()})

    def _read_record(self, present: Mapping[str, str], source: Path) -> dict[str, list[str]]:
        record = self.path / _RECORD
        if record.exists():
            try:
                return dict(
                    upgraded("sweep", json.loads(record.read_bytes()), str(record))["files"]
                )
            except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
                raise SmackdownError(f"{record} is not a sweep's: choose another --out") from None
        # The first sweeps kept no record. They are known by their trials, or by a copy of the plan.
        has_trials = any(self.path.glob(f"{'[0-9a-f]' * 10}-seed*/run.json"))
        only_begun = (
            present == {PLAN: _digest(source.read_bytes())} and len([*self.path.iterdir()]) == 1
        )
        ours = has_trials or (only_begun and not (self.path / PLAN).samefile(source))
        return {name: [digest] for name, digest in present.items()} if ours else {}

    def write(self, files: Mapping[str, bytes]) -> None:
        """The record goes first and keeps the old digests, so a kill in between does no harm."""
        for name, content in files.items():
            old = self.path / name
            self._written[name] = [
                _digest(content),
                *([_digest(old.read_bytes())] if old.exists() else []),
            ]
        record = {"format_version": VERSIONS["sweep"], "files": self._written}
        write_atomically(self.path / _RECORD, json.dumps(record, indent=2) + "\n")
        for name, content in files.items():
            write_atomically(self.path / name, content)

    def finished(self, name: str) -> Path:
        """It appears whole, so that its being there means that the trial is done."""
        return self.path / name

    def has(self, name: str) -> bool:
        return self.finished(name).exists() or self.unfinished(name).exists()

    def unfinished(self, name: str) -> Path:
        return self.path / "unfinished" / name


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
