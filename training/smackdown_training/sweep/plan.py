"""From a sweep file to its trials."""

import hashlib
import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smackdown_agents.specs import stored_path
from smackdown_env.errors import SmackdownError, shown, suggestion
from smackdown_training.config_text import lower_keys, read_file
from smackdown_training.settings import PAST, SELF, Settings, check_format, make_settings

MAX_TRIALS = 10_000
_SECTIONS = ("settings", "grid", "seeds", "format_version")


@dataclass(frozen=True)
class Trial:
    """One run, with all that a worker needs for it."""

    name: str
    """A digest of all that shapes the run, by which a finished trial is known again."""
    point: dict[str, str]
    """Its value of each setting in the grid."""
    settings: Settings
    files: dict[str, bytes]
    """The content of each opponent that is a file here, by its spec."""

    @property
    def label(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.point.items()) or "the settings"


def read_sweep(path: Path) -> list[Trial]:
    data = read_file(path)
    check_format(data)
    for key in data:
        if key not in _SECTIONS:
            raise SmackdownError(
                f"{path}: unknown section {shown(key)}{suggestion(key, _SECTIONS)}: "
                "a sweep has settings, grid and seeds"
            )
    if not data:
        raise SmackdownError(f"{path} is empty: a sweep has settings, grid and seeds")
    base, grid = _section(data, "settings", path), _section(data, "grid", path)
    if "seed" in base or "seed" in grid:
        raise SmackdownError(f"{path}: list the seeds under `seeds`, such as seeds: [0, 1, 2]")
    axes = grid | {"seed": data.get("seeds", ["0", "1", "2"])}
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise SmackdownError(f"{path}: {key} needs a list of values, not {shown(values)}")
    if (count := math.prod(map(len, axes.values()))) > MAX_TRIALS:
        raise SmackdownError(f"{path} asks for {count:,} trials, over the limit of {MAX_TRIALS:,}")
    files: dict[str, bytes] = {}
    trials: dict[str, Trial] = {}
    for values in itertools.product(*axes.values()):
        settings = make_settings(base | dict(zip(axes, values, strict=True)))
        trial = _trial(settings, list(grid), files)
        if trials.setdefault(trial.name, trial) is not trial:
            raise SmackdownError(f"{path} asks twice for {trial.label}, seed {settings.seed}")
    return list(trials.values())


def _section(data: dict[str, Any], name: str, path: Path) -> dict[str, Any]:
    section = data.get(name) or {}
    if not isinstance(section, dict):
        raise SmackdownError(f"{path}: {name} must hold `key: value` lines, not {shown(section)}")
    return lower_keys(section.items(), str(path))


def _trial(settings: Settings, varied: list[str], read: dict[str, bytes]) -> Trial:
    files = {}
    for spec in settings.opponents:
        if spec not in (SELF, PAST) and (path := stored_path(spec)):
            files[spec] = read[spec] = read.get(spec) or path.read_bytes()
    values = settings.model_dump()
    digest = hashlib.sha256(json.dumps(values | {"seed": None}).encode())
    for content in files.values():
        digest.update(content)
    point = {key: _as_text(values[key]) for key in varied}
    return Trial(f"{digest.hexdigest()[:10]}-seed{settings.seed}", point, settings, files)


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return " + ".join(k if weight == 1 else f"{weight:g} {k}" for k, weight in value.items())
    return str(value)
