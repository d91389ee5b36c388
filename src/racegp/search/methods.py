"""The methods by name: each is a search and the settings that distinguish it."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any, NamedTuple

from racegp.errors import RaceError
from racegp.search.settings import Settings
from racegp.search.task import Outcome, Task
from racegp.trees.operators import OPERATORS


class Method(NamedTuple):
    """`package` has a module `settings` with a class `SearchSettings`, and a module `driver` with a function `run`."""

    package: str
    preset: Mapping[str, Any]


METHODS = {
    "anneal": Method("racegp.search.anneal", {}),
    "std": Method("racegp.search.steady", {}),
    "bc": Method("racegp.search.steady", {"parsimony": "size"}),
    "tc": Method("racegp.search.steady", {"parsimony": "time", "clock": "measured"}),
    "ar2": Method("racegp.search.steady", {"fitness": "adjusted_r2"}),
    "apgp": Method("racegp.search.steady", {"concurrency": 250, "workers": 2, "clock": "measured"}),
    "rat": Method("racegp.search.rat", {}),
}


def unknown(kind: str, name: object, known: Iterable[str]) -> RaceError:
    """The error for a name that is not among those known."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(known)}."
    return RaceError(f"Unknown {kind} {name!r}. {hint}")


def settings_class(method: str) -> type[Settings]:
    if not isinstance(method, str) or method not in METHODS:
        raise unknown("method", method, METHODS)
    return import_module(f"{METHODS[method].package}.settings").SearchSettings


def resolve(method: str, options: Mapping[str, Any]) -> Settings:
    """A method's preset with these options over it, checked. `settings_class(method)(**asdict(result))` rebuilds it."""
    from pydantic import TypeAdapter, ValidationError  # a study's cells get checked settings, and skip this import

    declared = settings_class(method)
    names = [field.name for field in fields(declared)]
    for name in options:
        if name not in names:
            raise unknown(f"setting of {method}:", name, names)
    try:
        settings = TypeAdapter(declared).validate_python({**METHODS[method].preset, **options})
    except ValidationError as error:
        problem = error.errors()[0]
        subject = f"{problem['loc'][0]} = {problem['input']!r}" if problem["loc"] else "settings"
        raise RaceError(f"Invalid {subject} for {method}: {problem['msg'].removeprefix('Value error, ')}.") from None
    operators = [operator.name for operator in OPERATORS]
    for name in settings.operators:
        if name not in operators:
            raise unknown("operator", name, operators)
    return settings


def driver_module(method: str) -> str:
    """The module whose `source_digest` covers all the code that the method runs."""
    return f"{METHODS[method].package}.driver"


def search(method: str, settings: Settings, task: Task) -> Outcome:
    return import_module(driver_module(method)).run(settings, task)
