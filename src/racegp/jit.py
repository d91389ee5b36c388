"""How kernels are compiled and cached: the one place that knows numba's options."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numba
import platformdirs
from numba.core import caching, codegen, compiler, extending, types
from numba.core.registry import CPUDispatcher

from racegp.sources import source_digest

# Its first parameter is numba's, not the caller's, which a type checker cannot know.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

# Without numba's runtime a kernel cannot allocate, and passing an array costs no reference count.
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if no folder is both writable and ours."""
    preferred = Path(os.environ.get("RACEGP_CACHE") or platformdirs.user_cache_dir("racegp"))
    user = os.getuid() if hasattr(os, "getuid") else 0
    for folder in (preferred, Path(tempfile.gettempdir(), f"racegp-{user}")):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        # The cache holds machine code, so a folder that someone else made in /tmp is not trusted.
        if os.access(folder, os.W_OK) and (folder is preferred or folder.lstat().st_uid == user):
            return folder
    return None


class _Locator(caching._CacheLocator):
    """Keys the cache by all the source behind a kernel; numba's own key misses callees in other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._digest = source_digest(function.__module__)

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> _Locator:
        return cls(function)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/kernels/{numba.__version__}-{self._digest[:16]}"

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return "0"


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _CacheFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first loads numba's whole compiler, which takes longer than most searches.
        return self._load_overload(signature, context)


@cache
def _announce_compiling() -> None:
    print("racegp: compiling kernels for this machine. It is done once, and takes about 30 s.", file=sys.stderr)


class _Entry(CPUDispatcher):
    """A kernel as Python calls it. Of several processes that miss the cache, one compiles and the rest wait."""

    def compile(self, signature: Any) -> Any:
        if not isinstance(self._cache, _Cache):
            if _is_ours(self.py_func):
                _announce_compiling()
            return super().compile(signature)
        if self._cache._index_key(signature, self.targetctx.codegen()) in self._cache._cache_file._load_index():
            return super().compile(signature)
        from filelock import FileLock

        _announce_compiling()
        with FileLock(Path(self._cache.cache_path, f"{self.py_func.__qualname__}.lock")):
            return super().compile(signature)


class _Unbuilt(codegen.JITCodeLibrary):
    """Code that is only ever linked into a caller. numba would optimise and emit it again at every level of call."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _CalleeCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unbuilt(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Callee(CPUDispatcher):
    """A kernel as other kernels call it: compiled once for all constant arguments, with no Python wrapper."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


def _is_ours(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("racegp.")


class _Kernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        # numba's inliner looks for these two names.
        self.py_func = function
        self.targetoptions = _OPTIONS | options

    @cached_property
    def _entry(self) -> _Entry:
        entry = _Entry(self.py_func, targetoptions=self.targetoptions)
        if _is_ours(self.py_func) and not self.py_func.__closure__ and cache_folder():
            entry._cache = _Cache(self.py_func)
        return entry

    @cached_property
    def _callee(self) -> _Callee:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Callee(self.py_func, targetoptions=options, pipeline_class=_CalleeCompiler)

    @property
    def _numba_type_(self) -> types.Dispatcher:
        return types.Dispatcher(self._callee)

    def __call__(self, *args: Any) -> Any:
        return self._entry(*args)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that allocates nothing. Python and other kernels can call it, with positional arguments."""
    return cast(Function, _Kernel(function, forceinline=False))  # unset, it would be inherited from the first caller


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel small enough to be copied into its callers."""
    return cast(Function, _Kernel(function, forceinline=True))


def view[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that returns part of an array. numba allows that only by pasting its source into the caller's."""
    return cast(Function, _Kernel(function, inline="always"))
