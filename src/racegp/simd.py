"""Vectors of float64 values for kernels, as a numba type over LLVM's vectors. Most have LANES values.

Loops written with them use 512-bit registers where the CPU has them and narrower ones elsewhere. The order of every
sum is fixed by the source, so all CPUs compute the same bits. Vectors support `+ - * /`, `abs`, comparisons, and
`& | ^ << >>` on their bit patterns; a number beside a vector stands for a copy of itself in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, config, types
from numba.core.datamodel import models, register_default
from numba.core.extending import type_callable
from numba.core.imputils import lower_builtin
from numpy.typing import NDArray

from racegp.jit import intrinsic

LANES = 8
ROW_BLOCK = 4 * LANES  # rows are padded to this, so that four independent sums can hide the adder's latency
REGISTER_LANES = 8 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 4

type Vector = Any
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]


class _VectorType(types.Type):
    def __init__(self, lanes: int, is_mask: bool = False) -> None:
        super().__init__(f"{'mask' if is_mask else 'vector'}{lanes}")
        self.lanes, self.llvm = lanes, ir.VectorType(ir.IntType(1) if is_mask else ir.DoubleType(), lanes)


@register_default(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def padded(rows: int) -> int:
    """The number of rows that kernels work on."""
    return -(-rows // ROW_BLOCK) * ROW_BLOCK


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line. Pages that are never written take no memory."""
    count = int(np.prod(shape))
    memory = np.zeros(count + LANES)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + count].reshape(shape)


def _widest(*kinds: Any, is_mask: bool = False) -> _VectorType | None:
    """The type of a result of these operands, or None if none of them is a vector."""
    lanes = [kind.lanes for kind in kinds if isinstance(kind, _VectorType)]
    return _VectorType(max(lanes), is_mask) if lanes else None


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = _widest(*signature.args, signature.return_type)
        assert wide is not None

        def widen(value: Any, kind: Any) -> Any:
            if isinstance(kind, _VectorType):
                return value
            number, empty = context.cast(builder, value, kind, types.float64), _VectorType(1).llvm(ir.Undefined)
            return _shuffle(builder, builder.insert_element(empty, number, ir.IntType(32)(0)), [0] * wide.lanes)

        return emit(builder, *map(widen, args, signature.args, strict=True))

    return generate


def _declared(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    return cgutils.get_or_insert_function(builder.module, kind, name)


def _llvm(name: str) -> Callable[..., Any]:
    return lambda builder, *args: builder.call(_declared(builder, f"llvm.{name}.v{args[0].type.count}f64", *args), args)


def _on_bits(name: str, counts: bool = False) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), left.type.count)
        other = builder.fptosi(right, words) if counts else builder.bitcast(right, words)
        return builder.bitcast(getattr(builder, name)(builder.bitcast(left, words), other), left.type)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


def _define_unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda context: lambda value: _widest(value))
    lower_builtin(function, _VectorType)(_lanewise(emit))


def _define_binary(function: Any, emit: Callable[..., Any], is_mask: bool = False) -> None:
    type_callable(function)(lambda context: lambda left, right: _widest(left, right, is_mask=is_mask))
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
_define_binary(operator.lt, _comparison("<"), is_mask=True)
_define_binary(operator.gt, _comparison(">"), is_mask=True)
_define_binary(operator.eq, _comparison("=="), is_mask=True)


def _unary_function(emit: Callable[..., Any], result: Any = None) -> Any:
    return intrinsic(lambda typing, value: ((result or value)(value), _lanewise(emit)))


def _ternary_function(emit: Callable[..., Any]) -> Any:
    def define(typing: Any, first: Any, second: Any, third: Any) -> Any:
        result = _widest(first, second, third)
        return result and (result(first, second, third), _lanewise(emit))

    return intrinsic(define)


def _fold(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            lanes = list(range(2 * half))
            vector = combine(builder, _shuffle(builder, vector, lanes[:half]), _shuffle(builder, vector, lanes[half:]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _rarely_any(builder: Any, mask: Any) -> Any:
    flag = _fold(ir.IRBuilder.or_)(builder, mask)
    return builder.call(_declared(builder, "llvm.expect.i1", flag, flag), [flag, flag.type(0)])


sqrt = _unary_function(_llvm("sqrt"))
rint = _unary_function(_llvm("rint"))
libm_sin = _unary_function(_llvm("sin"))
libm_asin = _unary_function(_llvm("asin"))
libm_cos = _unary_function(_llvm("cos"))
lane_sum = _unary_function(_fold(ir.IRBuilder.fadd), types.float64)
lane_max = _unary_function(_fold(_larger), types.float64)
any_lane = _unary_function(_rarely_any, types.boolean)  # for rare cases: the compiler moves their code aside
fma = _ternary_function(_llvm("fma"))  # first * second + third, rounded once
where = _ternary_function(ir.IRBuilder.select)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: _VectorType) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), vector.llvm.as_pointer())


def _is_row(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.ndim, array.layout) == (types.float64, 1, "C")


def of_width(lanes: int) -> tuple[Any, Any]:
    """The makers of vectors this wide: `load(array, start)`, and `splat(number)`."""
    vector = _VectorType(lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=8, typ=vector.llvm)

    load = intrinsic(lambda typing, array, start: (vector(array, start), generate) if _is_row(array) else None)
    return load, _unary_function(lambda builder, value: value, vector)


load, splat = of_width(LANES)


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector's values from `array[start]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=8)

    return (types.none(array, start, vector), generate) if _is_row(array) else None
