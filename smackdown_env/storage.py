"""Stored files: their format versions, whose they are, and writing them whole or not at all."""

import hashlib
import json
import os
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors
import safetensors.numpy
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from smackdown_env.errors import SmackdownError, option, shown

VERSIONS = {
    "policy": 5,
    "checkpoint": 3,
    "run": 1,
    "config": 1,
    "sweep": 1,
    "report": 1,
    "record": 1,
    "choice log": 1,
    "answers": 1,
}

Content = dict[str, Any]
Migrations = Mapping[int, Callable[[Content], Content]]
"""By version, a function from that version's content to the next one's. A version with no entry
is a valid file of the next version as it stands."""

Arrays = dict[str, NDArray[Any]]

# An AttributeError comes of a type that NumPy lacks, such as float8.
_OF_FOREIGN_CONTENT = KeyError, TypeError, AttributeError, RecursionError


def upgraded(
    kind: str, content: Content, where: str = "", migrations: Migrations | None = None
) -> Content:
    """`content` in the current form of its kind. If it names no version, it is of the first."""
    version, current, where = (
        content.get("format_version", 1),
        VERSIONS[kind],
        where or f"the {kind}",
    )
    if not (whole := re.fullmatch(r"([1-9]\d{0,8})(\.0+)?", str(version))):
        raise SmackdownError(f"{where} has format version {shown(version)}, which does not exist")
    version = int(whole[1])
    if version > current:
        raise SmackdownError(
            f"{where} has format version {version}, but this Smackdown reads up to {current}: "
            "upgrade Smackdown"
        )
    for old in range(version, current):
        if migrations and old in migrations:
            content = migrations[old](content)
    return content | {"format_version": current}


def write_atomically(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends. If that fails, or the process is
    killed, whatever was at `path` is still there."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def alone_with(lock: Path, busy: str) -> AbstractContextManager[object]:
    """Hold a lock, or refuse with `busy`. Where the file system has no locks of its own, the file
    itself is the lock, and a process that is killed leaves it behind."""
    try:
        return FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise SmackdownError(f"{busy}. If none is running, delete {lock}") from None


def write_json(path: Path, kind: str, content: Content) -> None:
    versioned = {"format_version": VERSIONS[kind]} | content
    write_atomically(path, json.dumps(versioned, indent=2) + "\n")


def read_json(path: Path, kind: str, if_damaged: str) -> Content:
    """In the current format. `if_damaged` tells the user what to do then."""
    try:
        content = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise SmackdownError(f"{path} is damaged, or is not ours: {if_damaged}") from None
    return upgraded(kind, content, str(path))


def check_resume(path: Path, maker: str, stored: Content, ours: Content, resume: bool) -> None:
    """Refuse the work at `path` unless we were asked to go on from it, and what is `stored` about
    its `maker` agrees with `ours`. An earlier release may have stored less."""
    if not resume:
        raise SmackdownError(
            f"{path} holds work already: if it is of this very agent, go on from it "
            f"with {option('resume', True)}, and otherwise choose another place"
        )
    for key, value in json.loads(json.dumps(ours)).items():  # as it would have been stored
        if stored.get(key, value) != value:
            raise SmackdownError(
                f"{path} holds the work of another {maker}, and its {key} was "
                f"{shown(stored[key])}: choose another place"
            )


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
