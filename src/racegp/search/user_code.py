"""Functions in a user's own files, which settings name as `file.py:function`."""

import ast
import hashlib
from pathlib import Path

from racegp.errors import RaceError

PLUG_INS = ("selection", "variation", "loss")  # the settings that name one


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


def user_digest(path: Path, root: Path | None = None) -> str:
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
    return hashlib.sha256(b"\0".join(sorted(sources.values()))).hexdigest()
