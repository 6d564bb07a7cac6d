"""A run's folder: making one that is new, and the record of how the run was made."""

import itertools
import json
import platform
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path

from smackdown_agents.files import POLICY_FILE
from smackdown_agents.storage import FORMAT_VERSION, check_version, write_atomically
from smackdown_env.errors import SmackdownError
from smackdown_training.settings import Settings, load_settings

CONFIG, RECORD, METRICS, CHECKPOINT = (
    "config.yaml",
    "run.json",
    "metrics.csv",
    "checkpoint.safetensors",
)
MODEL, RESULTS, TENSORBOARD = "model.zip", "results.json", "tensorboard"

_PACKAGES = (
    "smackdown",
    "gymnasium",
    "numba",
    "numpy",
    "sb3-contrib",
    "stable-baselines3",
    "torch",
)


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: Settings
    command: str

    @property
    def policy_file(self) -> Path:
        return self.folder / POLICY_FILE


def new_folder(parent: Path, name: str) -> Path:
    """A folder named for the present second that nobody else has, even in the same second."""
    parent.mkdir(parents=True, exist_ok=True)
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in itertools.count(1):
        folder = parent / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def create_run(settings: Settings, out: Path | None, command: str) -> Run:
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
    record = {
        "format_version": FORMAT_VERSION,
        "command": command,
        "started": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in _PACKAGES},
    }
    write_atomically(folder / CONFIG, settings.to_yaml())
    write_atomically(folder / RECORD, json.dumps(record, indent=2) + "\n")
    return Run(folder, settings, command)


def open_run(folder: Path) -> Run:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        version, command = record["format_version"], str(record["command"])
    except (FileNotFoundError, NotADirectoryError):
        raise SmackdownError(f"{folder} is not a run folder: it has no {RECORD}") from None
    except (ValueError, KeyError, TypeError):
        raise SmackdownError(f"{folder / RECORD} is damaged") from None
    check_version(version, str(folder))
    return Run(folder, load_settings(folder / CONFIG), command)
