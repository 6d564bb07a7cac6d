"""How we compile with Numba, and how compiled work is shared between threads."""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

CORES: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_FIRST_PROCESS = os.getpid()
prange: Any = numba.prange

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
    return cast(Function, _cached(numba.njit(nogil=True, **_OPTIONS)(function)))


def threaded(function: Function) -> Function:
    """A kernel with a `prange` loop. Call it only where `threads_are_safe()`.

    It keeps the GIL, because Numba's fallback thread pool aborts if it is entered twice.
    """
    return cast(Function, _cached(numba.njit(parallel=True, error_model="numpy")(function)))


def _cached(kernel: Any) -> Any:
    with suppress(RuntimeError):  # no folder can be written to: each process compiles for itself
        kernel.enable_caching()
    return kernel


def threads_are_safe() -> bool:
    """False in a worker process: OpenMP aborts or hangs after a fork, and workers share cores."""
    return os.getpid() == _FIRST_PROCESS and multiprocessing.parent_process() is None
