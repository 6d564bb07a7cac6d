"""How we compile with Numba, and how compiled work is shared between threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

# Kernels only borrow their callers' arrays. Counting references to them would cost an atomic
# operation for every row, so Numba's runtime is off, and a kernel cannot allocate.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def inlined(function: Function) -> Function:
    """A piece of a kernel, compiled into whatever calls it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def shared(function: Function) -> Function:
    """A larger piece of a kernel, compiled once and called."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def compiled(function: Function) -> Function:
    """A kernel: called from Python, run without the GIL, and cached on disk."""
    kernel = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written to: each process compiles for itself
        kernel.enable_caching()
    return cast(Function, kernel)


# Numba's own parallel loops use OpenMP, which aborts in a forked child and stalls on a busy
# machine. Plain threads do neither.
@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, since a forked child inherits no running threads."""
    return ThreadPoolExecutor(thread_name_prefix="smackdown")


def in_threads(work: Callable[[int], None], parts: int) -> None:
    """`work(part)` for every part at once. The caller's thread takes the first."""
    others = [_helpers(os.getpid()).submit(work, part) for part in range(1, parts)]
    work(0)
    for other in others:
        other.result()
