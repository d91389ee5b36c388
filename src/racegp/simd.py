"""Vectors of eight float64 values for kernels, as a numba type over LLVM's vectors.

Loops written with them use 512-bit registers where the CPU has them and narrower ones elsewhere. The order of every
sum is fixed by the source, so all CPUs compute the same bits. Vectors support `+ - * /`, `abs`, comparisons, and
`& | ^ << >>` on their bit patterns; a number beside a vector stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models, register_default
from numba.core.extending import type_callable
from numba.core.imputils import lower_builtin
from numpy.typing import NDArray

from racegp.jit import intrinsic

LANES = 8
ROW_BLOCK = 4 * LANES  # rows are padded to this, so that four independent sums can hide the adder's latency

Vector: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _VectorType(types.Type):
    pass


_vector, _mask = _VectorType("vector"), _VectorType("mask")


@register_default(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, _FLAGS if kind == _mask else _DOUBLES)


def padded(rows: int) -> int:
    """The number of rows that kernels work on."""
    return -(-rows // ROW_BLOCK) * ROW_BLOCK


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line. Pages that are never written take no memory."""
    count = int(np.prod(shape))
    memory = np.zeros(count + LANES)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + count].reshape(shape)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), LANES), lanes))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffle(builder, builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0)), [0] * LANES)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(args, signature.args, strict=True)))

    return generate


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *args: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(args))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64"), args)

    return emit


def _on_bits(name: str, counts: bool = False) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        other = builder.fptosi(right, _WORDS) if counts else builder.bitcast(right, _WORDS)
        return builder.bitcast(getattr(builder, name)(builder.bitcast(left, _WORDS), other), _DOUBLES)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


def _define_unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: lambda value: _vector if value == _vector else None)
    lower_builtin(function, _VectorType)(_lanewise(emit))


def _define_binary(function: Any, emit: Callable[..., Any], result: _VectorType = _vector) -> None:
    type_callable(function)(lambda context: lambda left, right: result if _vector in (left, right) else None)
    for kinds in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(function, *kinds)(_lanewise(emit))


_define_unary(operator.neg, ir.IRBuilder.fneg)
_define_unary(abs, _llvm("fabs"))
_define_binary(operator.add, ir.IRBuilder.fadd)
_define_binary(operator.sub, ir.IRBuilder.fsub)
_define_binary(operator.mul, ir.IRBuilder.fmul)
_define_binary(operator.truediv, ir.IRBuilder.fdiv)
_define_binary(operator.and_, _on_bits("and_"))
_define_binary(operator.or_, _on_bits("or_"))
_define_binary(operator.xor, _on_bits("xor"))
_define_binary(operator.lshift, _on_bits("shl", counts=True))
_define_binary(operator.rshift, _on_bits("lshr", counts=True))
_define_binary(operator.lt, _comparison("<"), _mask)
_define_binary(operator.gt, _comparison(">"), _mask)
_define_binary(operator.eq, _comparison("=="), _mask)


def _unary_function(emit: Callable[..., Any], result: Any = _vector) -> Any:
    return intrinsic(lambda typing, value: (result(value), _lanewise(emit)))


def _ternary_function(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, first, second, third: (_vector(first, second, third), _lanewise(emit)))


def _fold(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            vector = combine(builder, vector, _shuffle(builder, vector, [lane ^ distance for lane in range(LANES)]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _any_lane(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(LANES)(0))


splat = _unary_function(lambda builder, value: value)
sqrt = _unary_function(_llvm("sqrt"))
rint = _unary_function(_llvm("rint"))
libm_sin = _unary_function(_llvm("sin"))
libm_cos = _unary_function(_llvm("cos"))
lane_sum = _unary_function(_fold(ir.IRBuilder.fadd), types.float64)
lane_max = _unary_function(_fold(_larger), types.float64)
any_lane = _unary_function(_any_lane, types.boolean)
fma = _ternary_function(_llvm("fma"))  # first * second + third, rounded once
where = _ternary_function(ir.IRBuilder.select)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), _DOUBLES.as_pointer())


def _is_row(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.ndim, array.layout) == (types.float64, 1, "C")


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The eight values from `array[start]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8, typ=_DOUBLES)

    return (_vector(array, start), generate) if _is_row(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write eight values from `array[start]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return (types.none(array, start, _vector), generate) if _is_row(array) else None
