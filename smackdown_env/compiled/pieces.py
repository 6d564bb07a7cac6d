"""Compiling a piece of a kernel only as far as the kernel needs it.

Numba optimises every function, and makes machine code of it, together with all that it calls. So
a piece five calls deep is compiled six times over. Ours never run alone, so we leave both steps
to the kernel that they end up in. With a Numba that works otherwise, it is merely slower.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_Library: Any = JITCodeLibrary
_Compiler: Any = Compiler


class _PieceLibrary(_Library):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        if not hasattr(self, "_shared_module"):
            super()._optimize_final_module()
            return
        self._shared_module = self._final_module.clone()  # what its callers link to
        _set_linkage(self._shared_module, Linkage.linkonce_odr)
        _set_linkage(self._final_module, Linkage.available_externally)  # for which no code is made


def _set_linkage(module: Any, linkage: Any) -> None:
    for function in module.functions:
        if not function.is_declaration and function.linkage != Linkage.internal:
            function.linkage = linkage


class _PieceCompiler(_Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PieceLibrary(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)


PIECE_OPTIONS = {"no_cpython_wrapper": True, "pipeline_class": _PieceCompiler}


def closed_to_python(piece: Any) -> Any:
    """It has no machine code of its own, so a call from Python would crash the process."""

    def refuse(*_: object) -> None:
        raise TypeError(f"{piece.__name__} is a piece of a kernel: call it from a @compiled one")

    piece._insert, piece._compile_for_args = lambda *_: None, refuse
    return piece
