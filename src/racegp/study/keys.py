"""The hashes that decide what is run again: of settings, of data, and of the code that computes."""

import hashlib
import json
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from racegp.errors import RaceError
from racegp.search.methods import METHODS, driver_module
from racegp.search.user_code import PLUG_INS, split_reference, user_digest
from racegp.sources import source_digest
from racegp.study.plan import Method, Problem


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def public_file(problem: str) -> str | None:
    """The file that a built-in problem is read from, if it has one."""
    from racegp.data.downloads import PMLB_SUFFIX, manifest
    from racegp.data.problems import FILES

    name = FILES.get(problem, problem + PMLB_SUFFIX)
    return name if name in manifest() else None


def data_key(source: Mapping[str, Any]) -> str:
    """A table's content counts, and its path does not."""
    if "path" not in source:
        from racegp.data.downloads import manifest

        file = public_file(source["problem"])
        return digest(source, file and manifest()[file].sha256, source_digest("racegp.data.problems"))
    try:
        with Path(source["path"]).open("rb") as table:
            content = hashlib.file_digest(table, "sha256").hexdigest()
    except OSError as error:
        raise RaceError(f"Cannot read {source['path']}: {error.strerror}.") from error
    return digest({**source, "path": content}, source_digest("racegp.study.user_tables"))


def code_key(method: Method) -> str:
    if method.method:
        references = filter(None, map(method.settings.get, PLUG_INS))
        plugged = [(name, user_digest(path)) for path, name in map(split_reference, references)]
        return digest(source_digest(driver_module(method.method), "racegp.study.searching"), plugged)
    from racegp.study.outside import find_factory

    module = find_factory(method.estimator or "", method.search_path).__module__
    package, file = module.partition(".")[0], Path(getattr(sys.modules[module], "__file__", None) or "")
    ours = [module, *map(driver_module, METHODS)] if package == "racegp" else []
    versions = [str(getattr(import_module(name), "__version__", "")) for name in (package, "sklearn")]
    # An installed package is known by its version, and any other by its source.
    installed = versions[0] and "site-packages" in file.parts
    own = None
    if file.suffix == ".py" and not (ours or installed):
        own = user_digest(file, root=file.parents[module.count(".") + (file.stem == "__init__")])
    return digest(source_digest("racegp.study.outside", *ours), versions, own)


def cell_key(problem: Problem, method: Method) -> str:
    settings = {
        name: bool(value) if method.method and name in PLUG_INS else value for name, value in method.settings.items()
    }
    return digest(problem.data_key, problem.split, method.method, method.estimator, settings, method.cores, method.code)
