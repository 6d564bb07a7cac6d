"""Files that hold only arrays and JSON."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError
from smackdown_env.storage.formats import VERSIONS, Migrations, upgraded
from smackdown_env.storage.writing import write_atomically

Arrays = dict[str, NDArray[Any]]

# An AttributeError comes of a type that NumPy lacks, such as float8.
_OF_FOREIGN_CONTENT = KeyError, TypeError, AttributeError, RecursionError


def write_arrays(path: Path, kind: str, arrays: Arrays, about: Mapping[str, Any]) -> None:
    header = {"format": f"smackdown-{kind}", "format_version": VERSIONS[kind], **about}
    packed = {name: np.array(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(packed, {"smackdown": json.dumps(header)}))


def read_arrays(
    path: Path, kind: str, migrations: Migrations | None = None
) -> tuple[Arrays, dict[str, Any]]:
    """In the current format. A migration is given the JSON, with the arrays under `arrays`."""
    foreign = SmackdownError(f"{path} is not a Smackdown {kind} file, or is damaged or cut short")
    path.open("rb").close()  # safetensors would call a file that it may not read missing
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {})["smackdown"])
            if about["format"] != f"smackdown-{kind}":
                raise foreign
            about["arrays"] = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        about = upgraded(kind, about, str(path), migrations)
        return about.pop("arrays"), about
    except (safetensors.SafetensorError, json.JSONDecodeError, *_OF_FOREIGN_CONTENT):
        raise foreign from None
