"""A study with everything resolved: which cells it has, and where their files are."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from racegp.errors import RaceError
from racegp.files import replacing

VERSION = 1
FINISHED = "study.json"  # the plan of the last run that ended well
STARTED = ".state/plan.json"  # the plan of the last run that began


class CellId(NamedTuple):
    problem: str
    method: str
    seed: int

    def __str__(self) -> str:
        return f"{self.problem}/{self.method}/{self.seed}"


@dataclass(frozen=True)
class Problem:
    source: dict[str, Any]  # `problem` and its options if it is built in, or `path` and how to read the table
    split: dict[str, Any]  # `rule`, `test_share`, `ordered`
    data_key: str  # of the prepared arrays


@dataclass(frozen=True)
class Method:
    method: str | None  # the preset, if it is one of ours
    estimator: str | None  # the import path, if it is not
    settings: dict[str, Any]  # all of ours, or the estimator's parameters
    cores: int = 1
    search_path: str | None = None  # the folder of an estimator that is not installed
    code: str = ""  # a hash of the code that runs it


@dataclass(frozen=True)
class Plan:
    name: str
    folder: Path
    seeds: list[int]
    problems: dict[str, Problem]
    methods: dict[str, Method]
    keys: dict[str, dict[str, str]]  # by problem, then method
    baselines: list[str] = field(default_factory=list)  # methods that the others are compared with

    def cells(self) -> Iterator[CellId]:
        return (CellId(p, m, seed) for p in self.problems for m in self.methods for seed in self.seeds)

    def _stem(self, cell: CellId) -> str:
        return f"{cell}.{self.keys[cell.problem][cell.method]}"

    def cell_path(self, cell: CellId) -> Path:
        return Path(f"{self.folder}/cells/{self._stem(cell)}.npz")

    def log_path(self, cell: CellId) -> Path:
        return Path(f"{self.folder}/logs/{self._stem(cell)}.log")

    def data_path(self, problem: str) -> Path:
        return Path(f"{self.folder}/data/{problem}.{self.problems[problem].data_key}.npz")

    def data_log_path(self, problem: str) -> Path:
        return Path(f"{self.folder}/logs/{problem}/prepare.{self.problems[problem].data_key}.log")

    def content(self) -> dict[str, Any]:
        """All but the folder, so that results can be moved."""
        return {"version": VERSION} | {name: value for name, value in asdict(self).items() if name != "folder"}

    def save(self, name: str, **extra: Any) -> None:
        with replacing(self.folder / name) as scratch:
            scratch.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_text(json.dumps(self.content() | extra, indent=1), "utf-8")


def read_plan(folder: Path, name: str) -> Plan:
    path = folder / name
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise ValueError("a newer racegp wrote it")
        problems = {name: Problem(**problem) for name, problem in stored["problems"].items()}
        methods = {name: Method(**method) for name, method in stored["methods"].items()}
        return Plan(stored["name"], folder, stored["seeds"], problems, methods, stored["keys"], stored["baselines"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RaceError(f"Cannot read the study's plan {path}: {getattr(error, 'strerror', None) or error}.") from None
