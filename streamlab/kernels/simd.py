"""Eight float32 lanes as one value inside numba kernels.

numba's auto-vectoriser cannot compute or search a cumulative sum, most of a Gibbs draw's work.
These few operations are portable LLVM vector IR: AVX on x86, pairs of NEON registers on Arm.
They exist only inside jitted code, and none of them checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def get_padded_width(n: int) -> int:
    """Round `n` up to a whole number of vectors."""
    return -(-n // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """Return float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    buffer = np.zeros(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)


def _get_vector_pointer(
    context: Any, builder: Any, array_type: Any, array: Any, offset: Any
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, LANES), order))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read eight values from a contiguous float32 array, from a flat offset."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, array, *args), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write eight values to a contiguous float32 array, at a flat offset."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _get_vector_pointer(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Prefetch the cache line of an array at a flat offset."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _get_vector_pointer(context, builder, array, *args)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.intp), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Broadcast a scalar to every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], _INDEX(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _lanes(types.float32), emit


@intrinsic
def get_last_lane(_: Any, value: Any) -> Any:
    """Return the value in the last lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INDEX(LANES - 1))

    return types.float32(_lanes), emit


@intrinsic
def compute_prefix_sum(_: Any, value: Any) -> Any:
    """Return the vector whose lane i is the sum of lanes 0 to i."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        total = args[0]
        for order in ([8, 0, 1, 2, 8, 4, 5, 6], [8, 8, 0, 1, 8, 8, 4, 5], [8, 8, 8, 8, 3, 3, 3, 3]):
            total = builder.fadd(total, _shuffle(builder, total, _VECTOR(None), order))
        return total

    return _lanes(_lanes), emit


@intrinsic
def shift_lanes(_: Any, value: Any) -> Any:
    """Move every value one lane up, with zero in the first."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], _VECTOR(None), [LANES, *range(LANES - 1)])

    return _lanes(_lanes), emit


@intrinsic
def count_below(_: Any, values: Any, limits: Any) -> Any:
    """Return how many lanes of `values` are below the same lane of `limits`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(_lanes, _lanes), emit


@intrinsic
def mark_unlikely(_: Any, condition: Any) -> Any:
    """Return `condition`, with a hint that compiles it to a branch predicted as not taken."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bit = ir.IntType(1)
        signature = ir.FunctionType(bit, [bit, bit])
        expect = builder.module.declare_intrinsic("llvm.expect", [bit], signature)
        return builder.call(expect, [args[0], bit(0)])

    return types.boolean(types.boolean), emit


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _lanes(_lanes, _lanes), emit

    @overload(symbol)
    def _(left: Any, right: Any) -> Any:
        if left == right == _lanes:

            def on_lanes(left: Any, right: Any) -> Any:
                return apply(left, right)

            return on_lanes


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
