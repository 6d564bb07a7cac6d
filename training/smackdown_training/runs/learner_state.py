"""A learner's state as JSON and arrays, and back."""

import sys
from typing import Any

import numpy as np

from smackdown_env.errors import SmackdownError, shown
from smackdown_env.storage.arrays import Arrays

# What JSON cannot hold is written as a dict with one of these keys.
_ARRAY, _TENSOR, _DICT = "$array", "$tensor", "$dict"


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
