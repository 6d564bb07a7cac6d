"""A run's folder: making one that is new, and the record of how the run was made."""

import itertools
import json
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from smackdown_agents.files import POLICY_FILE, Curve, read_agent
from smackdown_agents.imports import is_import
from smackdown_agents.specs import load, runs_code
from smackdown_env.errors import SmackdownError, option, shown
from smackdown_env.game.rules import Rules, is_preset
from smackdown_env.intervals import Bounds, Confident
from smackdown_env.policies.policy import Policy
from smackdown_env.storage import VERSIONS, alone_with, digest_of, upgraded, write_atomically
from smackdown_training.settings.base import FIRST_HELD_OUT, Settings
from smackdown_training.settings.games import CONFIG
from smackdown_training.settings.reading import make_settings, read_config

RECORD, METRICS = "run.json", "metrics.csv"
CHECKPOINT, RESULTS, TENSORBOARD = "checkpoint.safetensors", "results.json", "tensorboard"
OUR_FILES = (CONFIG, RECORD, METRICS, CHECKPOINT, RESULTS, TENSORBOARD, POLICY_FILE)

# A run may be resumed with other values of these, which are its length, reporting and hardware.
_FREE_TO_CHANGE = {
    *("steps", "seconds", "threads", "device", "precision", "checkpoint_every"),
    *("reports", "eval_deals", "exact", "exact_curve", "pictures"),
}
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
        """From the final report, if the solver gave it. Of a list, it is the mean; and if only a
        sample of the list was graded, a 95% interval for that."""
        found = self._in_results("exploitability")
        kind = Confident if self._in_results("games", "sampled_from") else Bounds
        return kind(found["lower"], found["upper"]) if found else None

    @property
    def held_out(self) -> Bounds | None:
        """Of a run on a list of games: its mean exploitability on the list `settings.held_out`."""
        found = self._in_results("held_out", "mean")
        return Bounds(found["lower"], found["upper"]) if found else None

    def _in_results(self, *keys: str) -> Any:
        found = json.loads((self.folder / RESULTS).read_bytes())
        for key in keys:
            found = found and found.get(key)
        return found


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
    name = settings.rules.replace(":", "") if isinstance(settings.rules, str) else "games"
    if is_preset(name) and settings.deck != Rules.preset(name).deck:
        name = "own"
    folder = out or new_folder(Path("runs"), name)
    taken = SmackdownError(
        f"{folder} is not empty: choose another {option('out')}, "
        f"or carry on a run there with {option('resume')}"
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
        "code_digests": code_digests(settings.model_dump()),
        "settings": settings.model_dump(mode="json"),
    }
    try:
        write_atomically(folder / CONFIG, settings.to_yaml())
        write_atomically(folder / RECORD, json.dumps(record, indent=2) + "\n")
    except BaseException:  # such as a full disk: leave it empty, so that `--out` takes it again
        (folder / CONFIG).unlink(missing_ok=True)
        (folder / TENSORBOARD).rmdir()
        raise
    return Run(folder, settings, command, opponent_digests)


def code_named_in(config: Mapping[str, Any]) -> list[str]:
    """The specs in a config that would run code. It may be unchecked, and nothing is imported."""
    opponents = config.get("opponents", [])
    specs = [opponents] if isinstance(opponents, str) else list(map(str, opponents))
    own = [str(config.get(key)).strip() for key in ("algorithm", "network")]
    return [*filter(is_import, own), *filter(runs_code, specs)]


def code_digests(config: Mapping[str, Any]) -> dict[str, str]:
    """Of the file of each module that a config names, where it can be found here."""
    digests = {}
    for spec in code_named_in(config):
        with suppress(ImportError, ValueError, OSError, AttributeError, TypeError):
            module: Any = find_spec(spec.split(":")[-2])
            digests[spec] = digest_of(Path(module.origin))
    return digests


def changed_code(folder: Path, config: Mapping[str, Any]) -> list[str]:
    """The specs in a config whose code is not as it was when the run in `folder` began."""
    then, now = read_record(folder)["code_digests"], code_digests(config)
    return [spec for spec in then if spec in now and then[spec] != now[spec]]


def read_record(folder: Path) -> dict[str, Any]:
    """`run.json`. A stored one may lack the digests and the settings."""
    try:
        record = upgraded("run", json.loads((folder / RECORD).read_bytes()), str(folder))
        parts = ("opponent_digests", "code_digests", "settings")
        return {"command": str(record["command"])} | {it: dict(record.get(it, {})) for it in parts}
    except (FileNotFoundError, NotADirectoryError):
        raise SmackdownError(f"{folder} is not a run folder: it has no {RECORD}") from None
    except SmackdownError:
        raise
    except (ValueError, KeyError, TypeError):
        raise SmackdownError(f"{folder / RECORD} is damaged") from None


def open_run(folder: Path, trust_code: bool) -> Run:
    record, config = read_record(folder), read_config(folder / CONFIG)
    if not trust_code and (code := code_named_in(config)):
        raise SmackdownError(
            f"resuming {folder} would run the code of {shown(code[0])}: if you trust it, add "
            + option("trust_code", True)
        )
    if not (folder / CHECKPOINT).exists() and (folder / POLICY_FILE).exists():
        raise SmackdownError(
            f"{folder} has an agent but no {CHECKPOINT}, so resuming would start again and "
            f"overwrite it: to train afresh, use {option('config', folder / CONFIG)}"
        )
    settings = make_settings(config)
    at_first = ({} if settings.task.game else {"held_out": FIRST_HELD_OUT}) | record["settings"]
    for name, value in settings.model_dump(mode="json", exclude=_FREE_TO_CHANGE).items():
        if (began := at_first.get(name, value)) != value:
            raise SmackdownError(
                f"{folder} began with {name}: {began}, which cannot change in the middle of a "
                f"run: put it back, or train afresh with {option('config', folder / CONFIG)}"
            )
    return Run(folder, settings, record["command"], record["opponent_digests"])


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    with alone_with(folder / ".lock", f"{folder} is being trained by another process"):
        for partial in folder.glob(".*.partial"):  # left by a kill in mid-write
            partial.unlink()
        yield
