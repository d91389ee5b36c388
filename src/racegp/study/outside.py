"""One run of a scikit-learn regressor, on the rows, seed and cores that our methods would get."""

import math
import re
import sys
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np
import psutil

from racegp.errors import RaceError
from racegp.study.measures import GENERATION, MEASURES, MEMBER
from racegp.study.splits import Part, Sample, fitness

_BUDGET = re.compile(r"n_estimators|iter$|iterations|generations|population_size|max_eval|max_time|time_?(out|limit)")


def find_factory(path: str, search_path: str | None) -> Callable[..., Any]:
    """The class, or the function that returns a regressor, at an import path."""
    if search_path and search_path not in sys.path:
        sys.path.append(search_path)
    module, _, name = path.replace(":", ".").rpartition(".")
    try:
        return getattr(import_module(module), name)
    except Exception as error:  # importing runs the user's code
        raise RaceError(f"Cannot import the estimator {path!r}: {type(error).__name__}: {error}.") from error


def make_estimator(factory: Callable[..., Any], params: Mapping[str, Any], seed: int, cores: int) -> Any:
    """Parameters that the user set stay; the seed and the cores go to every other `random_state` and `n_jobs`."""
    estimator = factory(**params)
    if not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params", "set_params")):
        raise RaceError(f"{type(estimator).__name__} is not a scikit-learn regressor.")
    given = {"random_state": seed, "n_jobs": cores}
    ends = {name: name.rpartition("__")[2] for name in estimator.get_params() if name not in params}
    estimator.set_params(**{name: given[end] for name, end in ends.items() if end in given})
    return estimator


def _error(estimator: Any, part: Part) -> float:
    predictions = np.asarray(estimator.predict(part.inputs), float).reshape(len(part.target))
    return float(np.sqrt(np.mean((predictions - part.target) ** 2)))


def _cpu_seconds() -> float:
    """Of this process and of its workers, whether or not they have ended."""
    process = psutil.Process()
    ended, living = process.cpu_times(), [child.cpu_times() for child in process.children(recursive=True)]
    return time.process_time() + ended.children_user + ended.children_system + sum(t.user + t.system for t in living)


def run_estimator(estimator: Any, sample: Sample) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the cell's info and arrays."""
    cpu, wall = _cpu_seconds(), time.perf_counter()
    estimator.fit(sample.train.inputs.copy(), sample.train.target.copy())  # some estimators write to their arguments
    wall, cpu = time.perf_counter() - wall, _cpu_seconds() - cpu
    train, test = _error(estimator, sample.train), _error(estimator, sample.test)
    best = dict.fromkeys(MEASURES, math.nan) | {"train_fitness": fitness(train), "test_fitness": fitness(test)}
    limits = [f"{name}={value}" for name, value in estimator.get_params().items() if value and _BUDGET.search(name)]
    info = {
        "has_population": False,
        "counts": {},
        "budget": ", ".join(limits) or "one fit",
        "cpu_seconds": cpu,
        "wall_seconds": wall,
        "best": best | {"train_r2": sample.train.r2(train), "test_r2": sample.test.r2(test)},
    }
    members = np.array([tuple(best[name] for name in MEASURES)], MEMBER)
    return info, {"members": members, "history": np.zeros(0, GENERATION)}
