"""One run of one of our methods, and all that is measured of it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from numba.core import event

from racegp.evaluation.prediction import Model
from racegp.search.methods import driver_module, search, settings_class
from racegp.search.population import member_model
from racegp.search.task import Candidate, Outcome, Task
from racegp.study.measures import MEASURES, MEMBER
from racegp.study.packing import pack_models
from racegp.study.scoring import Scorer
from racegp.study.splits import Sample, fitness
from racegp.trees.nodes import constant, join_features
from racegp.trees.operators import TAG, VARIABLE


class KernelLoading(event.Listener):
    """Adds up the time that numba spends loading or compiling kernels, which is not the search's."""

    def __init__(self) -> None:
        self.seconds, self._depth = np.zeros(2), 0

    def on_start(self, _: Any) -> None:
        if self._depth == 0:
            self.seconds -= _clocks()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.seconds += _clocks()


def _clocks() -> np.ndarray:
    return np.array([time.process_time(), time.perf_counter()])


def _rehearse(method: str, settings: Any, task: Task) -> None:
    """Keep one-off costs off the clock. A raced run is so short that each kernel's first call would outweigh it."""
    import_module(driver_module(method))
    if method == "rat":
        brief = Task(task.inputs[:64], task.target[:64], task.seed, on_generation=lambda *_: None)
        search(method, replace(settings, population=2, max_evaluations=2), brief)


def run_search(
    method: str, options: Mapping[str, Any], sample: Sample, seed: int, cores: Sequence[int]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the cell's info and arrays."""
    settings = settings_class(method)(**{**options, "operators": tuple(options["operators"])})
    scorer, loading = Scorer(sample), KernelLoading()
    task = Task(*sample.train, seed, None, sample.groups, sample.ordered, cores, on_generation=scorer.on_generation)
    _rehearse(method, settings, task)
    started = _clocks()
    with event.install_listener("numba:compiler_lock", loading):
        outcome = search(method, settings, task)
    cpu, wall = _clocks() - started - loading.seconds - (scorer.cpu_seconds, scorer.wall_seconds)
    if outcome.interruption:
        raise outcome.interruption
    limit = f", within {settings.max_time:g} s" if settings.max_time else ""
    info = {
        "has_population": outcome.population is not None,
        "counts": outcome.counts,
        "budget": f"{outcome.counts['evaluations']:,} evaluations{limit}",
        "cpu_seconds": cpu + outcome.worker_seconds,
        "wall_seconds": wall,
        "best": _measure(outcome.best, scorer, sample, options.get("regression", True)),
    }
    if outcome.population is None:
        info["front"] = [_front_entry(candidate, scorer, sample) for candidate in outcome.front]
    return info, _arrays(outcome, info["best"], scorer, sample)


def _measure(candidate: Candidate, scorer: Scorer, sample: Sample, regression: bool) -> dict[str, float]:
    model, error = candidate.model, scorer.test_error(candidate.model)
    timed = model.tree if len(model.tree) else constant(1.0)
    if regression and timed[-1]["op"] != TAG:  # without a tag it would be timed with no least squares
        timed = join_features([timed, constant(1.0)])
    return {
        "train_r2": sample.train.r2(candidate.rmse),
        "test_r2": sample.test.r2(error),
        "train_fitness": fitness(candidate.rmse),
        "test_fitness": fitness(error),
        "size": len(model.tree),
        "eval_time": np.median(scorer.seconds([timed] * 5)),  # one model has no population to average over
        "features": len(model.coefficients) - 1,
    }


def _front_entry(candidate: Candidate, scorer: Scorer, sample: Sample) -> dict[str, float]:
    test_r2 = sample.test.r2(scorer.test_error(candidate.model))
    return {"cost": candidate.cost, "size": len(candidate.model.tree), "train_rmse": candidate.rmse, "test_r2": test_r2}


def _arrays(outcome: Outcome, best: Mapping[str, float], scorer: Scorer, sample: Sample) -> dict[str, Any]:
    arrays = {f"records/{name}": array for name, array in outcome.records.items()}
    arrays |= pack_models("model", [_in_raw_units(outcome.best.model, sample.scaling)])
    if outcome.population is None:
        members = np.array([tuple(best[name] for name in MEASURES)], MEMBER)
        arrays |= pack_models("front", [_in_raw_units(entry.model, sample.scaling) for entry in outcome.front])
    else:
        members = scorer.members(outcome.population)
        models = [member_model(outcome.population, slot) for slot in range(len(members))]
        arrays |= pack_models("population", [_in_raw_units(model, sample.scaling) for model in models])
    return arrays | {"members": members, "history": scorer.history()}


def _in_raw_units(model: Model, scaling: np.ndarray | None) -> Model:
    """Undo a standardisation. A standardised target has negative values, so its logarithm was not fitted."""
    if scaling is None:
        return model
    (means, deviations), tree = scaling, model.tree.copy()
    variables = tree["op"] == VARIABLE
    columns = tree["column"][variables]
    tree["scale"][variables] /= deviations[columns]
    tree["shift"][variables] -= tree["scale"][variables] * means[columns]
    coefficients = model.coefficients * deviations[-1]
    coefficients[0] += means[-1]
    return Model(tree, coefficients)
