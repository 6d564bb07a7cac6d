"""All that a run needs to carry on exactly, as arrays and JSON in one file."""

import dataclasses
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_env.game.rules import Rules
from smackdown_env.storage.arrays import Arrays, read_arrays, write_arrays
from smackdown_env.storage.formats import Content
from smackdown_training.learners.interface import LearnerState
from smackdown_training.runs.checkpoint_v1 import state_from_v1
from smackdown_training.runs.learner_state import with_arrays, without_arrays
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import PAST


def _identity(settings: Settings) -> dict[str, Any]:
    """What may not change when a run is resumed."""
    return dataclasses.asdict(settings.game) | {
        "algorithm": settings.algorithm,
        "opponents": [name == PAST for name in settings.opponents],
        "pool_size": settings.pool_size,
        "series": settings.series,
    }


def _checksum(arrays: Arrays) -> int:
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), total)
    return total


def save_checkpoint(path: Path, settings: Settings, state: LearnerState) -> None:
    content = _content(state, _identity(settings))
    write_arrays(path, "checkpoint", content.pop("arrays"), content)


def _content(state: LearnerState, identity: dict[str, Any]) -> Content:
    """The JSON is an array too, since a safetensors header has a limit and no checksum."""
    arrays: Arrays = {}
    text = json.dumps(without_arrays(state, arrays))
    arrays["json"] = np.frombuffer(text.encode(), np.uint8)
    return {"arrays": arrays, "identity": identity, "checksum": _checksum(arrays)}


def load_checkpoint(path: Path, settings: Settings) -> LearnerState:
    """One that is damaged, or does not fit `settings`, is a ValueError."""
    arrays, about = read_arrays(path, "checkpoint", {1: _from_version_1, 2: _from_version_2})
    _check_sum(arrays, about["checksum"])
    # What is newer than the checkpoint had its default.
    identity = dataclasses.asdict(Rules()) | {"series": None} | about["identity"]
    for name, expected in _identity(settings).items():
        if identity[name] != expected:
            raise ValueError(f"they differ in {name}")
    state: LearnerState = with_arrays(json.loads(arrays["json"].tobytes()), arrays)
    return state


def _check_sum(arrays: Arrays, expected: int) -> None:
    if _checksum(arrays) != expected:
        raise ValueError("its checksum is wrong")


def _from_version_1(content: Content) -> Content:
    identity, arrays = content["fingerprint"], Arrays()
    _check_sum(content["arrays"], identity["checksum"])
    state = without_arrays(state_from_v1(content), arrays)
    return {"arrays": arrays, "state": state, "identity": identity, "checksum": _checksum(arrays)}


def _from_version_2(content: Content) -> Content:
    """Its JSON was in the header."""
    _check_sum(content["arrays"], content["checksum"])
    return _content(with_arrays(content["state"], content["arrays"]), content["identity"])
