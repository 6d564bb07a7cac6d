"""A run's folder: making one that is new, and the record of how the run was made."""

import hashlib
import itertools
import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout

from smackdown_agents.files import POLICY_FILE, Curve, read_agent
from smackdown_agents.specs import load
from smackdown_env.errors import SmackdownError
from smackdown_env.policies.policy import Policy
from smackdown_env.solver import Bounds
from smackdown_env.storage.formats import VERSIONS, upgraded
from smackdown_env.storage.writing import write_atomically
from smackdown_training.settings.base import Settings
from smackdown_training.settings.reading import load_settings

CONFIG, RECORD, METRICS = "config.yaml", "run.json", "metrics.csv"
CHECKPOINT, RESULTS, TENSORBOARD = "checkpoint.safetensors", "results.json", "tensorboard"
OUR_FILES = (CONFIG, RECORD, METRICS, CHECKPOINT, RESULTS, TENSORBOARD, POLICY_FILE)

_PACKAGES = "smackdown gymnasium numba numpy sb3-contrib stable-baselines3 torch"


@dataclass(frozen=True)
class Run:
    """A training run. Its results are read from its folder when they are asked for."""

    folder: Path
    settings: Settings
    command: str
    opponent_digests: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def policy_file(self) -> Path:
        return self.folder / POLICY_FILE

    @property
    def policy(self) -> Policy:
        return cast(Policy, load(self.policy_file))

    @property
    def curve(self) -> Curve:
        """The rows of its metrics."""
        return read_agent(self.policy_file).curve

    @property
    def exploitability(self) -> Bounds | None:
        """From the final report, if the solver gave it."""
        found = json.loads((self.folder / RESULTS).read_bytes())["exploitability"]
        return Bounds(found["lower"], found["upper"]) if found else None


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def new_folder(parent: Path, name: str) -> Path:
    """A folder named for the present second that nobody else has, even in the same second."""
    parent.mkdir(parents=True, exist_ok=True)
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    folder = parent / stem
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            folder = parent / next(numbered)


def create_run(
    settings: Settings, out: Path | None, command: str, opponent_digests: Mapping[str, str] = {}
) -> Run:
    """Start a run in `out`, which must be new or empty, or else in a new folder under runs/."""
    folder = out or new_folder(Path("runs"), settings.rules)
    taken = SmackdownError(
        f"{folder} is not empty: choose another --out, or carry on a run there with --resume"
    )
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise taken
    try:
        (folder / TENSORBOARD).mkdir()  # of two runs that found it empty, only one gets past here
    except FileExistsError:
        raise taken from None
    versions = {"python": platform.python_version()}
    for name in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    record = {
        "format_version": VERSIONS["run"],
        "command": command,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": versions,
        "opponent_digests": dict(opponent_digests),
    }
    try:
        write_atomically(folder / CONFIG, settings.to_yaml())
        write_atomically(folder / RECORD, json.dumps(record, indent=2) + "\n")
    except BaseException:  # such as a full disk: leave it empty, so that `--out` takes it again
        (folder / CONFIG).unlink(missing_ok=True)
        (folder / TENSORBOARD).rmdir()
        raise
    return Run(folder, settings, command, opponent_digests)


def open_run(folder: Path) -> Run:
    try:
        record = upgraded("run", json.loads((folder / RECORD).read_bytes()), str(folder))
        command, digests = str(record["command"]), dict(record.get("opponent_digests", {}))
    except (FileNotFoundError, NotADirectoryError):
        raise SmackdownError(f"{folder} is not a run folder: it has no {RECORD}") from None
    except SmackdownError:
        raise
    except (ValueError, KeyError, TypeError):
        raise SmackdownError(f"{folder / RECORD} is damaged") from None
    if not (folder / CHECKPOINT).exists() and (folder / POLICY_FILE).exists():
        raise SmackdownError(
            f"{folder} has an agent but no {CHECKPOINT}, so resuming would start again and "
            f"overwrite it: to train afresh, use --config {folder / CONFIG}"
        )
    return Run(folder, load_settings(folder / CONFIG), command, digests)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise SmackdownError(f"{folder} is being trained by another process") from None
    with held:
        for partial in folder.glob(".*.partial"):  # left by a kill in mid-write
            partial.unlink()
        yield
