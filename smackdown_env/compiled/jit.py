"""How we compile with Numba, and how compiled work is shared between threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from smackdown_env.compiled.cache import cache_on_disk
from smackdown_env.compiled.pieces import PIECE_OPTIONS, closed_to_python

Function = TypeVar("Function", bound=Callable[..., Any])

Array = Any  # Numba infers the real types
i64: Any = numba.int64  # where a literal would have a function compiled a second time
u64: Any = numba.uint64  # an unsigned index spares Numba its test for a negative one

_config: Any = numba.config
CORES: int = _config.NUMBA_NUM_THREADS

# Kernels only borrow their callers' arrays. Counting references to them would cost an atomic
# operation for every row, so Numba's runtime is off, and a kernel cannot allocate.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """A small piece of a kernel, which is copied into whatever calls it."""
    return cast(Function, closed_to_python(_jit(function, forceinline=True, **PIECE_OPTIONS)))


def shared(function: Function) -> Function:
    """A larger piece of a kernel. Like a small one, it cannot be called from Python."""
    plain = getattr(function, "py_func", function)
    return cast(Function, closed_to_python(_jit(plain, **PIECE_OPTIONS)))


def compiled(function: Function) -> Function:
    """A kernel: called from Python, run without the GIL, and cached on disk.

    Another kernel should call `shared(kernel)`, or this one is turned into machine code twice.
    """
    kernel = _jit(function, nogil=True)
    kernel.compile = _jit_enabled()(kernel.compile)
    with suppress(RuntimeError, OSError):  # nowhere to cache: each process compiles for itself
        cache_on_disk(kernel, function)
    return cast(Function, kernel)


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    with _jit_enabled():
        return numba.njit(**_OPTIONS, **options)(function)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Kernels use vector instructions that have no Python form, so NUMBA_DISABLE_JIT is left to
    apply to the user's own functions only."""
    with global_compiler_lock:
        disabled, _config.DISABLE_JIT = _config.DISABLE_JIT, 0
        try:
            yield
        finally:
            _config.DISABLE_JIT = disabled


# Numba's own parallel loops use OpenMP, which aborts in a forked child and stalls on a busy
# machine. Plain threads do neither.
@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, since a forked child inherits no running threads."""
    return ThreadPoolExecutor(max(32, CORES), thread_name_prefix="smackdown")


def in_threads(work: Callable[[int], None], parts: int) -> None:
    """`work(part)` for every part at once. The caller's thread takes the first."""
    others = [_helpers(os.getpid()).submit(work, part) for part in range(1, parts)]
    try:
        work(0)
    except BaseException:
        wait(others)  # they write to the caller's arrays
        raise
    for other in others:
        other.result()
