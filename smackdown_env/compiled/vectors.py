"""Short vectors for kernels, held in registers and written in LLVM's portable terms.

Numba vectorises only simple loops by itself. With these, a kernel can say `a * b + c` of several
numbers at once. There are two kinds: `Reals`, 16 of float32, and `Complexes`, 4 of complex128,
which lie in memory as four real parts and then four imaginary ones.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

REALS, COMPLEXES = 16, 4
_FUSE = ("contract",)  # a product and a sum may be one instruction
_INDEX = ir.IntType(32)


class _Vector(types.Type):
    def __init__(self, name: str, scalar: Any, element: Any, length: int) -> None:
        self.scalar, self.length, self.form = scalar, length, ir.VectorType(element, length)
        super().__init__(name)


_REALS = _Vector("Reals", types.float32, ir.FloatType(), REALS)
_COMPLEXES = _Vector("Complexes", types.float64, ir.DoubleType(), 2 * COMPLEXES)
_HOLDING = {types.float32: _REALS, types.float64: _COMPLEXES}
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.form))


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, dtype=np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _pick(builder: Any, a: Any, b: Any, positions: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(positions))(list(positions)))


def _parts(builder: Any, value: Any) -> tuple[Any, Any]:
    real, imaginary = (range(at, at + COMPLEXES) for at in (0, COMPLEXES))
    return _pick(builder, value, value, real), _pick(builder, value, value, imaginary)


def _joined(builder: Any, real: Any, imaginary: Any) -> Any:
    return _pick(builder, real, imaginary, range(2 * COMPLEXES))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: Any) -> Any:
    number = context.cast(builder, value, given, kind.scalar)
    first = builder.insert_element(kind.form(None), number, _INDEX(0))
    return _pick(builder, first, first, [0] * kind.length)


def _define(operation: Any, left: Any, right: Any, generate: Callable[..., Any]) -> None:
    def typer(a: Any, b: Any) -> Any:
        return b if isinstance(a, left) and isinstance(b, right) else None

    type_callable(operation)(lambda _: typer)
    lower_builtin(operation, left, right)(generate)


def _multiply(_: Any, builder: Any, signature: Any, args: Any) -> Any:
    if signature.return_type is _REALS:
        return builder.fmul(*args, flags=_FUSE)
    (a, b), (c, d) = (_parts(builder, each) for each in args)
    ac, bd, ad, bc = (builder.fmul(*pair, flags=_FUSE) for pair in ((a, c), (b, d), (a, d), (b, c)))
    return _joined(builder, builder.fsub(ac, bd, flags=_FUSE), builder.fadd(ad, bc, flags=_FUSE))


def _scale(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    factor = _spread(context, builder, args[0], *signature.args)
    return builder.fmul(factor, args[1], flags=_FUSE)


_define(operator.add, _Vector, _Vector, lambda _, it, __, args: it.fadd(*args, flags=_FUSE))
_define(operator.sub, _Vector, _Vector, lambda _, it, __, args: it.fsub(*args, flags=_FUSE))
_define(operator.mul, _Vector, _Vector, _multiply)
_define(operator.mul, types.Number, _Vector, _scale)


def _address(context: Any, builder: Any, array: Any, args: Any) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _HOLDING[array.dtype].form.as_pointer())


def _load(_: Any, array: Any, at: Any) -> Any:
    """The vector that starts `at` numbers into a contiguous array of float32 or float64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args), align=4)

    return _HOLDING[array.dtype](array, types.intp), generate


def _store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args), align=4)

    return types.void(array, types.intp, _HOLDING[array.dtype]), generate


def _zeros(_: Any, array: Any) -> Any:
    """A vector of zeros, of the kind that `array` holds."""
    kind = _HOLDING[array.dtype]
    return kind(array), lambda *_: kind.form(None)


def _where_positive(_: Any, test: Any, value: Any) -> Any:
    """`value` where `test` is above 0, and 0 elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = _REALS.form(None)
        return builder.select(builder.fcmp_ordered(">", args[0], zeros), args[1], zeros)

    return _REALS(_REALS, _REALS), generate


def _times_i(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real, imaginary = _parts(builder, args[0])
        return _joined(builder, builder.fneg(imaginary), real)

    return _COMPLEXES(_COMPLEXES), generate


def _real_total(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, length = _parts(builder, args[0])[0], COMPLEXES
        while length := length // 2:
            halves = (_pick(builder, total, total, range(at, at + length)) for at in (0, length))
            total = builder.fadd(*halves)
        return builder.extract_element(total, _INDEX(0))

    return types.float64(_COMPLEXES), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
zeros: Any = intrinsic(_zeros)
where_positive: Any = intrinsic(_where_positive)
times_i: Any = intrinsic(_times_i)
real_total: Any = intrinsic(_real_total)
