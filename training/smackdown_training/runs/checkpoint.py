"""All that a run needs to carry on exactly, as arrays and JSON in one file."""

import json
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.game.rules import Rules
from smackdown_env.storage import Arrays, Content, read_arrays, write_arrays
from smackdown_training.learners.interface import LearnerState
from smackdown_training.runs.checkpoint_v1 import state_from_v1
from smackdown_training.settings.base import Settings
from smackdown_training.settings.fields import PAST

# What JSON cannot hold is written as a dict with one of these keys.
_ARRAY, _TENSOR, _DICT = "$array", "$tensor", "$dict"


def _identity(settings: Settings) -> dict[str, Any]:
    """What may not change when a run is resumed."""
    game = settings.game.to_data() | vars(settings.task.encoding)
    if isinstance(game.get("games"), list):  # each of which shows all its house rules
        game = {"games": game["games"]}
    return game | {
        "algorithm": settings.algorithm,
        "opponents": [name == PAST for name in settings.opponents],
        "pool_size": settings.pool_size,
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
    identity = Rules().to_data() | about["identity"]
    expected = _identity(settings)
    for name in [*expected, "deck"]:
        if identity.get(name) != expected.get(name):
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


def without_arrays(value: Any, arrays: Arrays, where: str = "state") -> Any:
    """`value` as JSON can hold it. Each array moves to `arrays`, and leaves a number behind."""
    torch = sys.modules.get("torch")  # if it is not loaded, there are no tensors
    if torch and isinstance(value, torch.Tensor):
        wide = value.float() if value.dtype == torch.bfloat16 else value  # NumPy has no bfloat16
        kind = str(value.dtype).removeprefix("torch.")
        return {_TENSOR: [without_arrays(wide.numpy(force=True), arrays, where), kind]}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.itemsize <= 8:
        name = str(len(arrays))
        arrays[name] = value.astype(value.dtype.newbyteorder("="), copy=False)
        return {_ARRAY: name}
    if isinstance(value, dict) and all(isinstance(key, str | int) for key in value):
        inner = {key: without_arrays(it, arrays, f"{where}/{key}") for key, it in value.items()}
        plain = all(isinstance(key, str) and not key.startswith("$") for key in value)
        return inner if plain else {_DICT: list(inner.items())}
    if isinstance(value, list | tuple):
        return [without_arrays(it, arrays, f"{where}/{at}") for at, it in enumerate(value)]
    scalar = value.item() if isinstance(value, np.generic) else value
    if scalar is None or isinstance(scalar, bool | int | float | str):
        return scalar
    raise SmackdownError(
        f"{where} is {shown(value)}, but a learner's state may hold only NumPy arrays and torch "
        "tensors of numbers, and what JSON can hold"
    )


def with_arrays(value: Any, arrays: Arrays) -> Any:
    """What `without_arrays` was given. Tuples come back as lists, and tensors on the CPU."""
    if isinstance(value, list):
        return [with_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {_ARRAY}:
        return arrays[value[_ARRAY]]
    if value.keys() == {_TENSOR}:
        import torch

        array, kind = with_arrays(value[_TENSOR], arrays)
        return torch.tensor(array, dtype=getattr(torch, kind))
    pairs = value[_DICT] if value.keys() == {_DICT} else value.items()
    return {key: with_arrays(item, arrays) for key, item in pairs}
