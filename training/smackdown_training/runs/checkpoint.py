"""All that a run needs to carry on exactly, as arrays and JSON in one file."""

import dataclasses
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_agents.storage import Arrays, read_arrays, write_arrays
from smackdown_env.errors import SmackdownError, shown
from smackdown_env.formats import Content
from smackdown_env.rules import Rules
from smackdown_training.learners.interface import State
from smackdown_training.runs.checkpoint_v1 import state_from_v1
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import PAST


def _identity(settings: Settings) -> dict[str, Any]:
    """What may not change when a run is resumed."""
    return dataclasses.asdict(settings.game) | {
        "algorithm": settings.algorithm,
        "opponents": [name == PAST for name in settings.opponents],
        "pool_size": settings.pool_size,
    }


def _checksum(arrays: Arrays) -> int:
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return total


def save_checkpoint(path: Path, settings: Settings, state: State) -> None:
    arrays: Arrays = {}
    about = {"state": _without_arrays(state, "state", arrays), "identity": _identity(settings)}
    write_arrays(path, "checkpoint", arrays, about | {"checksum": _checksum(arrays)})


def load_checkpoint(path: Path, settings: Settings) -> State:
    """One that does not fit `settings` is a ValueError."""
    arrays, about = read_arrays(path, "checkpoint", {1: _from_version_1})
    if about["checksum"] != _checksum(arrays):
        raise ValueError("its checksum is wrong")
    # A house rule that is newer than the checkpoint had its default.
    identity = dataclasses.asdict(Rules()) | about["identity"]
    for name, expected in _identity(settings).items():
        if identity[name] != expected:
            raise ValueError(f"they differ in {name}")
    state: State = _with_arrays(about["state"], arrays)
    return state


def _from_version_1(content: Content) -> Content:
    identity, arrays = content["fingerprint"], Arrays()
    if identity["checksum"] != _checksum(content["arrays"]):
        raise ValueError("its checksum is wrong")
    state = _without_arrays(state_from_v1(content), "state", arrays)
    return {"arrays": arrays, "state": state, "identity": identity, "checksum": _checksum(arrays)}


def _without_arrays(value: Any, name: str, arrays: Arrays) -> Any:
    """`value` as JSON can hold it. Each array moves to `arrays`, and leaves its name behind."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _without_arrays(it, f"{name}/{key}", arrays) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return [_without_arrays(it, f"{name}/{at}", arrays) for at, it in enumerate(value)]
    plain = value.item() if isinstance(value, np.generic) else value
    if plain is None or isinstance(plain, bool | int | float | str):
        return plain
    raise SmackdownError(
        f"{name} is {shown(value)}, but a learner's state may hold only NumPy arrays of numbers, "
        "and what JSON can hold"
    )


def _with_arrays(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, dict):
        if value.keys() == {"$array"}:
            return arrays[value["$array"]]
        return {key: _with_arrays(item, arrays) for key, item in value.items()}
    return [_with_arrays(item, arrays) for item in value] if isinstance(value, list) else value
