"""Fingerprints of the code behind a module, for the kernel cache and for a study's keys."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent
# Only imports at the left margin count: one inside a function is a choice made at run time.
_IMPORT = re.compile(rb"^from (racegp[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(module: str) -> bytes | None:
    stem = _ROOT.joinpath(*module.split(".")[1:])
    paths = [path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()]
    return paths[0].read_bytes().replace(b"\r\n", b"\n") if paths else None


@cache
def _imports(module: str) -> list[str]:
    found = []
    for parent, names in _IMPORT.findall(_source(module) or b""):
        found.append(parent.decode())
        if _ROOT.joinpath(*parent.decode().split(".")[1:]).is_dir():
            found += [f"{parent.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return [name for name in found if name != "racegp" and _source(name) is not None]


@cache
def source_digest(*modules: str) -> str:
    """A hash of these racegp modules' source and of every racegp module that they import, however indirectly."""
    reached, pending = set(modules), list(modules)
    while pending:
        new = set(_imports(pending.pop())) - reached
        reached |= new
        pending += new
    return hashlib.sha256(b"\0".join(_source(name) or b"" for name in sorted(reached))).hexdigest()
