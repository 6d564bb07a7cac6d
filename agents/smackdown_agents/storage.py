"""Files that are written whole or not at all, and that hold only arrays and JSON."""

import json
import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, shown

FORMAT_VERSION = 1
"""Of everything that we store: policy files, checkpoints, run folders and configs."""

Arrays = dict[str, NDArray[Any]]


def write_atomically(path: Path, content: bytes | str) -> None:
    """If this fails, or the process is killed, whatever was at `path` is still there."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def check_version(version: object, what: str) -> None:
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SmackdownError(
            f"{what} has format version {version}, but this Smackdown reads up to "
            f"{FORMAT_VERSION}: upgrade Smackdown"
        )
    if version != FORMAT_VERSION:
        raise SmackdownError(f"{what} has format version {shown(version)}, not {FORMAT_VERSION}")


def write_arrays(path: Path, kind: str, arrays: Arrays, about: Mapping[str, Any]) -> None:
    header = {"format": f"smackdown-{kind}", "format_version": FORMAT_VERSION, **about}
    packed = {name: np.array(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(packed, {"smackdown": json.dumps(header)}))


def read_arrays(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    foreign = SmackdownError(f"{path} is not a Smackdown {kind} file, or is damaged or cut short")
    path.open("rb").close()  # safetensors would call a file that it may not read missing
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {})["smackdown"])
            if about["format"] != f"smackdown-{kind}":
                raise foreign
            check_version(about["format_version"], str(path))
            return {name: file.get_tensor(name) for name in file.keys()}, about  # noqa: SIM118
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError, RecursionError):
        raise foreign from None
