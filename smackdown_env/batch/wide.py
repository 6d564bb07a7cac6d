"""Two vector operations that Numba does not find for itself, written in LLVM's portable terms."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

PILE_BYTES = 16


def _data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def _copy(_: Any, target: Any, at: Any, source: Any, count: Any) -> Any:
    """`target[at:at + count] = source[:count]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (_data(context, builder, signature.args[k], args[k]) for k in (0, 2))
        size = context.get_abi_sizeof(context.get_data_type(source.dtype))
        cgutils.raw_memcpy(builder, builder.gep(into, [args[1]]), out_of, args[3], size)

    return types.void(target, types.intp, source, types.intp), generate


def _lower_above(_: Any, totals: Any, limit: Any) -> Any:
    """For 16 signed bytes: `above = totals > limit; totals -= above; return above.argmax()`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        byte = ir.IntType(8)
        vector = ir.VectorType(byte, PILE_BYTES)
        where = builder.bitcast(_data(context, builder, totals, args[0]), vector.as_pointer())
        first = builder.insert_element(vector(None), builder.trunc(args[1], byte), byte(0))
        limits = builder.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), PILE_BYTES)(None)
        )
        loaded = builder.load(where, align=1)
        above = builder.icmp_signed(">", loaded, limits)
        builder.store(builder.add(loaded, builder.sext(above, vector)), where, align=1)
        bits = builder.zext(builder.bitcast(above, ir.IntType(PILE_BYTES)), ir.IntType(64))
        return builder.cttz(bits, cgutils.true_bit)

    return types.int64(totals, types.int64), generate


copy: Any = intrinsic(_copy)
lower_above: Any = intrinsic(_lower_above)
