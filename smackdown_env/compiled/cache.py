"""Compiled code on disk, in files whose names say all that the code was made from.

Numba's own cache watches only a kernel's own file, and keeps an index apart from the code, so a
failed write can leave it pointing at stale code. We keep its way of packing code, and replace
its files.
"""

import ast
import hashlib
import pickle
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from smackdown_env.storage import write_atomically


def cache_on_disk(kernel: Any, function: Callable[..., Any]) -> None:
    numbas: Any = FunctionCache(function)
    if not (hasattr(kernel, "_cache") and hasattr(numbas, "_cache_file")):
        warnings.warn("this Numba's cache is unknown to us, so each run compiles", stacklevel=1)
        return
    numbas._cache_file = _Files(Path(numbas.cache_path), function)
    kernel._cache = numbas


class _Files:
    """One file for each version of the source, signature and processor. Numba's `key` holds the
    last two. What cannot be read or written is compiled afresh."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._kernel = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._version = f"{self._kernel}-{source_digest(function.__module__)[:16]}"

    def _path(self, key: object) -> Path:
        made_by = f"{key} {numba.__version__} {sys.version}"
        digest = hashlib.sha256(made_by.encode()).hexdigest()[:16]
        return self._folder / f"{self._version}-{digest}.nbc"

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except Exception:  # unpickling a damaged file can raise anything
            return None

    def save(self, key: object, code: object) -> None:
        with suppress(OSError):
            for path in self._folder.glob(f"{self._kernel}-*.nbc"):
                if not path.name.startswith(self._version):
                    path.unlink()
            write_atomically(self._path(key), dumps(code))


@cache
def source_digest(module: str) -> str:
    """A digest of a module's source, and of all of ours that it imports, however indirectly."""
    found, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(b"".join(found[name] for name in sorted(found))).hexdigest()


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    source = Path(str(sys.modules[name].__file__)).read_bytes()
    imported = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("smackdown_"):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            imported += [each if each in sys.modules else str(node.module) for each in inner]
    return source, imported
