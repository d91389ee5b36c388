"""The few machine-level operations that kernels need and numba lacks."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from racegp.jit import intrinsic

HAS_THREAD_CLOCK = hasattr(time, "CLOCK_THREAD_CPUTIME_ID")
_WORD, _INT = ir.IntType(64), ir.IntType(32)


def _element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


@intrinsic
def compare_and_swap(typing: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Atomically set an int64 element to `new` if it is `expected`, and say whether it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        outcome = builder.cmpxchg(_element(context, builder, signature, args), args[2], args[3], "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.intp, types.int64, types.int64), generate


@intrinsic
def thread_seconds(typing: Any) -> Any:
    """The CPU time that this thread has used; zero where the system has no such clock."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not HAS_THREAD_CLOCK:
            return ir.DoubleType()(0.0)
        timespec = cgutils.alloca_once(builder, ir.ArrayType(_WORD, 2))
        kind = ir.FunctionType(_INT, [_INT, timespec.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "clock_gettime")
        builder.call(function, [_INT(time.CLOCK_THREAD_CPUTIME_ID), timespec])
        parts = cgutils.unpack_tuple(builder, builder.load(timespec))
        whole, nanoseconds = (builder.sitofp(part, ir.DoubleType()) for part in parts)
        return builder.fadd(whole, builder.fmul(nanoseconds, ir.DoubleType()(1e-9)))

    return types.float64(), generate


@intrinsic
def copy_into(typing: Any, target: Any, source: Any) -> Any:
    """Copy a contiguous 1-D array over the start of another, which may overlap it. Slice assignment would allocate."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, origin = (context.make_array(k)(context, builder, a) for k, a in zip(signature.args, args, strict=True))
        cgutils.raw_memmove(builder, to.data, origin.data, origin.nitems, origin.itemsize)

    if target.dtype == source.dtype and target.layout == source.layout == "C":
        return types.none(target, source), generate
    return None


@intrinsic
def float_bits(typing: Any, value: Any) -> Any:
    """The bit pattern of a float64."""
    return types.uint64(types.float64), lambda context, builder, signature, args: builder.bitcast(args[0], _WORD)


def jump_table(cases: Mapping[int, Callable[..., Any]]) -> Any:
    """Make `call(code, arguments)`, which calls the kernel `cases[code]` with a tuple of arguments."""

    @intrinsic
    def call(typing: Any, code: Any, arguments: Any) -> Any:
        kinds = {key: typing.resolve_value_type(case) for key, case in cases.items()}
        signatures = {key: kind.get_call_type(typing, tuple(arguments), {}) for key, kind in kinds.items()}
        returned = next(iter(signatures.values())).return_type

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            result = cgutils.alloca_once(builder, context.get_value_type(returned), zfill=True)
            values = cgutils.unpack_tuple(builder, args[1])
            end = builder.append_basic_block()
            switch = builder.switch(args[0], end)
            for key, kind in kinds.items():
                block = builder.append_basic_block()
                switch.add_case(key, block)
                builder.position_at_end(block)
                function = context.get_function(kind, signatures[key])
                builder.store(function(builder, values), result)
                context.add_linking_libs(getattr(function, "libs", ()))
                builder.branch(end)
            builder.position_at_end(end)
            return builder.load(result)

        return returned(types.int64, arguments), generate

    return call
