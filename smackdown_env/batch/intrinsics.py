"""Operations that Numba lacks, written in LLVM's portable terms."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from smackdown_env.batch.layout import LANES
from smackdown_env.game.cards import SUITS

_PREFETCHED_LINES = 3  # of 64 bytes


def _data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def _copy(_: Any, target: Any, at: Any, source: Any, count: Any) -> Any:
    """`target[at:at + count] = source[:count]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (_data(context, builder, signature.args[k], args[k]) for k in (0, 2))
        size = context.get_abi_sizeof(context.get_data_type(source.dtype))
        cgutils.raw_memcpy(builder, builder.gep(into, [args[1]]), out_of, args[3], size)

    return types.void(target, types.intp, source, types.intp), generate


def _spread_counts(_: Any, target: Any, word: Any) -> Any:
    """The first 16 of `target` become the word's fields of four bits, each over `SUITS`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        eight, reals = ir.VectorType(ir.IntType(8), 8), ir.VectorType(ir.FloatType(), 16)
        pairs = builder.bitcast(args[1], eight)
        low, high = builder.and_(pairs, eight(15)), builder.lshr(pairs, eight(4))
        order = ir.VectorType(ir.IntType(32), 16)([at // 2 + at % 2 * 8 for at in range(16)])
        counts = builder.uitofp(builder.shuffle_vector(low, high, order), reals)
        where = builder.bitcast(_data(context, builder, target, args[0]), reals.as_pointer())
        builder.store(builder.fmul(counts, reals(1 / SUITS)), where, align=4)

    return types.void(target, types.int64), generate


def _which_of_eight(_: Any, word: Any, needs: Any, start: Any, tops: Any) -> Any:
    """A bit for each of `needs[start:start + 8]`: whether `word - need` has all the bits of
    `tops`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        eight = ir.VectorType(ir.IntType(64), 8)

        def repeated(value: Any) -> Any:
            first = builder.insert_element(eight(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 8)(None))

        where = builder.gep(_data(context, builder, needs, args[1]), [args[2]])
        left = builder.sub(
            repeated(args[0]), builder.load(builder.bitcast(where, eight.as_pointer()), align=8)
        )
        kept = builder.icmp_unsigned("==", builder.and_(left, repeated(args[3])), repeated(args[3]))
        return builder.zext(builder.bitcast(kept, ir.IntType(8)), ir.IntType(64))

    return types.int64(types.int64, needs, types.intp, types.int64), generate


def _prefetch(_: Any, records: Any, at: Any) -> Any:
    """Ask for the start of `records[at]`, so that it is in the cache when it is read."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        ask = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        record = builder.gep(_data(context, builder, records, args[0]), [args[1]])
        for line in range(_PREFETCHED_LINES):
            where = builder.gep(builder.bitcast(record, byte), [number(64 * line)])
            builder.call(ask, [where, number(0), number(3), number(1)])  # read, keep, data

    return types.void(records, types.intp), generate


def _scratch(_: Any, dtype: Any) -> Any:
    """An array on the stack, with a place for each lane. It is not cleared."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(dtype.dtype)
        memory = cgutils.alloca_once(builder, element, size=LANES)
        memory.align = 64
        length, size = (
            context.get_constant(types.intp, it) for it in (LANES, context.get_abi_sizeof(element))
        )
        array = context.make_array(signature.return_type)(context, builder)
        populate_array(array, memory, [length], [size], size, meminfo=None)
        return array._getvalue()

    return types.Array(dtype.dtype, 1, "C")(dtype), generate


copy: Any = intrinsic(_copy)
spread_counts: Any = intrinsic(_spread_counts)
which_of_eight: Any = intrinsic(_which_of_eight)
leading_zeros: Any = numbers.leading_zeros
prefetch: Any = intrinsic(_prefetch)
scratch: Any = intrinsic(_scratch)
