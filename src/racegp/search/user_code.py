"""Functions in a user's own files, which settings name as `file.py:function`."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from racegp.errors import RaceError

# The settings that name one, and what it is called with.
PLUG_INS = {
    "selection": ("members", "rng"),
    "variation": ("mother", "father", "grammar", "rng", "spare", "out"),
    "loss": ("predictions", "target", "member"),
}


def split_reference(reference: str) -> tuple[Path, str]:
    path, _, name = reference.rpartition(":")
    if not path.endswith(".py") or not name.isidentifier():
        raise RaceError(f"{reference!r} does not name a function. Write it as file.py:function.")
    return Path(path), name


def _imported_files(path: Path, source: bytes, root: Path) -> set[Path]:
    modules: list[tuple[Path, str]] = []
    for node in ast.walk(ast.parse(source, path)):
        if isinstance(node, ast.Import):
            modules += [(root, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1] if node.level else root
            modules += [(base, f"{node.module or ''}.{alias.name}".strip(".")) for alias in node.names]
    stems = {base.joinpath(*name.split(".")[:end]) for base, name in modules for end in range(1, name.count(".") + 2)}
    return {file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()}


def user_digest(path: Path, salt: str = "", root: Path | None = None) -> str:
    """A hash of a Python file and of those under `root`, its folder by default, that it imports however indirectly."""
    sources: dict[Path, bytes] = {}
    pending = {path}
    while pending:
        file = pending.pop()
        try:
            sources[file] = file.read_bytes().replace(b"\r\n", b"\n")
            pending |= _imported_files(file, sources[file], root or path.parent) - sources.keys()
        except OSError as error:
            raise RaceError(f"Cannot read {file}: {error.strerror}.") from error
        except SyntaxError as error:
            raise RaceError(f"{file}, line {error.lineno}: {error.msg}.") from error
    return hashlib.sha256(b"\0".join([salt.encode(), *sorted(sources.values())])).hexdigest()


def _load_module(path: Path) -> ModuleType:
    name = f"racegp_user_{user_digest(path)[:16]}"  # an edited file is another module
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        except Exception as error:
            raise RaceError(f"Cannot import {path}: {type(error).__name__}: {error}.") from error
        sys.modules[name] = module
    return sys.modules[name]


def load_function(kind: str, reference: str) -> Callable[..., Any]:
    path, name = split_reference(reference)
    function: Any = getattr(_load_module(path.resolve()), name, None)
    if not callable(function):
        raise RaceError(f"{path} has no function {name}.")
    if len(inspect.signature(getattr(function, "py_func", function)).parameters) != len(PLUG_INS[kind]):
        raise RaceError(f"As a {kind}, {name} in {path} must take ({', '.join(PLUG_INS[kind])}).")
    return function
