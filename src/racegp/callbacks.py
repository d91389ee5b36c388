"""Lets a cached kernel call a user's function: the function is compiled apart, and the kernel gets its address."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, cgutils, types

from racegp.jit import _Locator, cache_folder, intrinsic

_COMPILED: list[Any] = []  # an address is good only while its function lives


def compile_callback(function: Callable[..., Any], signature: Any, digest: str) -> int:
    """The address of a function's machine code, cached under `digest`. It may allocate, and its indices are checked."""
    from filelock import FileLock

    class Locator(_Locator):
        def __init__(self, _: Callable[..., Any]) -> None:
            self._digest = digest

    class Files(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Files

    dispatcher = numba.njit(getattr(function, "py_func", function), boundscheck=True, error_model="numpy")
    if cache_folder():
        dispatcher._cache = Cache(dispatcher.py_func)
        with FileLock(Path(dispatcher._cache.cache_path, "callback.lock")):
            dispatcher.compile(signature)
    else:
        dispatcher.compile(signature)
    _COMPILED.append(dispatcher)
    (compiled,) = dispatcher.overloads.values()
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


def _caller(returned: types.Type) -> Any:
    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            convention, kinds = context.call_conv, tuple(arguments)
            function = builder.inttoptr(args[0], convention.get_function_type(returned, kinds).as_pointer())
            values = cgutils.unpack_tuple(builder, args[1])
            status, result = convention.call_function(builder, function, returned, kinds, values)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return returned(types.int64, arguments), generate

    return call


# `call(address, arguments)`. The tuple must have the types that the callback was compiled for.
call_for_integer, call_for_float = _caller(types.int64), _caller(types.float64)
