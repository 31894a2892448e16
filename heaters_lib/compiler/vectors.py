"""Find the greedy action in vector registers, which LLVM does not do of its own accord."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

VECTORISED = range(4, 64)  # numbers of actions
_WHOLE = ir.IntType(64)


@intrinsic(prefer_literal=True)
def greedy_at_once(_: Any, values: Any, count: Any) -> Any:
    """`argmax` of so many floats in a table's row. For any other values, or with NaN, it is -1."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        answer = cgutils.alloca_once_value(builder, _WHOLE(-1))
        if values == types.float64[::1]:
            row = context.make_array(values)(context, builder, args[0])
            fits = builder.icmp_signed("==", row.nitems, _WHOLE(count.literal_value))
            with builder.if_then(builder.and_(fits, cgutils.is_null(builder, row.meminfo))):
                builder.store(_first_largest(builder, row.data, count.literal_value), answer)
        return builder.load(answer)

    return types.int64(values, count), generate


def _first_largest(builder: Any, start: Any, count: int) -> Any:
    """A vector's width is a power of two, so two that overlap cover the row."""
    width = 2 ** (count.bit_length() - 1)
    vector, shift = ir.VectorType(ir.DoubleType(), width), _WHOLE(count - width)
    places = (builder.bitcast(place, vector.as_pointer()) for place in (start, builder.gep(start, [shift])))
    low, high = (builder.load(place, align=8) for place in places)

    def bits(flags: Any) -> Any:
        return builder.zext(builder.bitcast(flags, ir.IntType(width)), _WHOLE)

    name, kind = f"llvm.vector.reduce.fmax.v{width}f64", ir.FunctionType(vector.element, [vector])
    larger = builder.select(builder.fcmp_ordered(">", low, high), low, high)
    top = builder.call(
        cgutils.get_or_insert_function(builder.module, kind, name), [larger], fastmath=["nnan"]
    )
    tops = builder.insert_element(low, top, _WHOLE(0))
    tops = builder.shuffle_vector(tops, tops, ir.VectorType(ir.IntType(32), width)(None))
    in_low, in_high = (bits(builder.fcmp_ordered("==", half, tops)) for half in (low, high))
    first = builder.cttz(builder.or_(in_low, builder.shl(in_high, shift)), cgutils.false_bit)
    has_nan = cgutils.is_not_null(builder, bits(builder.fcmp_unordered("uno", low, high)))
    return builder.select(has_nan, _WHOLE(-1), first)
