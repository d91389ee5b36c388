"""Measures models from outside the search, which never sees the test rows."""

import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.interpreter import as_columns, make_stack
from racegp.evaluation.prediction import Model, predict_batch
from racegp.evaluation.timing import fit_forest
from racegp.jit import kernel
from racegp.search.population import Population, make_population, member_tree
from racegp.simd import Floats, Integers, aligned_zeros
from racegp.study.measures import GENERATION, MEASURES, MEMBER
from racegp.study.splits import Part, Sample, fitness
from racegp.trees.nodes import Tree, constant, plant

# Without these limits, keeping the history would take longer than the search.
HISTORY_TIMED = 10
HISTORY_ROWS = 2000


class _Rows(NamedTuple):
    inputs: Floats
    target: Floats
    stack: Floats
    scratch: Floats  # two columns


@kernel
def _error(model: Model, rows: _Rows) -> float:
    predictions = rows.scratch[0]
    predict_batch(model, rows.inputs, 0, len(predictions), rows.stack, rows.scratch[1], predictions)
    total = 0.0
    for row in range(len(rows.target)):
        total += (predictions[row] - rows.target[row]) ** 2
    return math.sqrt(total / len(rows.target))


@kernel
def _member_errors(population: Population, slots: Integers, rows: _Rows, errors: Floats) -> None:
    for slot in slots:
        coefficients = population.coefficients[slot][: population.members[slot]["features"] + 1]
        errors[slot] = _error(Model(member_tree(population, slot), coefficients, False), rows)


class _Errors:
    """RMSE on some rows, or on at most `most` of them, evenly spaced. A member that stays is scored only once."""

    def __init__(self, part: Part, most: int | None = None) -> None:
        step = math.ceil(len(part.target) / most) if most else 1
        inputs = as_columns(part.inputs[::step])
        self._rows = _Rows(inputs, part.target[::step].copy(), make_stack(), aligned_zeros(2, inputs.shape[1]))
        self._born = self._errors = np.zeros(0)

    def of_model(self, model: Model) -> float:
        return _error(Model(model.tree.copy(), np.array(model.coefficients), bool(model.log_target)), self._rows)

    def of_members(self, population: Population) -> Floats:
        born = population.members["born"].copy()
        if len(self._born) != len(born):
            self._born, self._errors = np.full(len(born), -1), np.zeros(len(born))
        _member_errors(population, np.flatnonzero(self._born != born), self._rows, self._errors)
        self._born = born
        return self._errors


class Scorer:
    """Scores models in the same way for every method, and keeps a population's history."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._fitter = sample, make_fitter(make_rows(*sample.train), True)
        self._train, self._test = _Errors(sample.train, HISTORY_ROWS), _Errors(sample.test, HISTORY_ROWS)
        self._all_test = self._test if len(sample.test.target) <= HISTORY_ROWS else _Errors(sample.test)
        self._generations: list[tuple[float, ...]] = []
        self.cpu_seconds = self.wall_seconds = 0.0  # spent on the history, and not to be charged to the search
        # The kernels are loaded before any clock starts.
        trial = make_population(1, 1)
        trial.trees[0], trial.members["size"], trial.members["features"] = constant(0.0), 1, 1
        trial.members["born"] = -1
        self._score(trial, self._test, None, 1)

    def test_error(self, model: Model) -> float:
        return self._all_test.of_model(model)

    def seconds(self, trees: Sequence[Tree]) -> Floats:
        """One reading each of an evaluation from nothing, after one that brings the buffers into memory."""
        return fit_forest(self._fitter, plant([max(trees, key=len), *trees]))["time"][1:]

    def members(self, population: Population) -> NDArray[Any]:
        """Each member's measures, on all the rows."""
        return self._score(population, self._all_test, None, len(population.members))

    def _score(self, population: Population, test: _Errors, train: _Errors | None, timed: int) -> NDArray[Any]:
        members, errors = population.members, population.members["error"]
        if np.isnan(errors).any():  # a race does not show every member every row
            errors = (train or _Errors(self._sample.train)).of_members(population)
        scored = np.full(len(members), np.nan, MEMBER)
        scored["train_fitness"] = fitness(errors)
        scored["test_fitness"] = np.where(np.isfinite(errors), fitness(test.of_members(population)), 0.0)
        scored["size"], scored["features"] = members["size"], members["features"]
        slots = np.arange(0, len(members), max(1, len(members) // timed))
        sizes = members["size"][slots].tolist()
        scored["eval_time"][slots] = self.seconds([population.trees[s, :n] for s, n in zip(slots, sizes, strict=True)])
        return scored

    def on_generation(self, generation: int, population: Population) -> None:
        cpu, wall = time.process_time(), time.perf_counter()
        scored = self._score(population, self._test, self._train, HISTORY_TIMED)
        best = scored[np.lexsort((population.members["size"], population.members["loss"]))[0]]
        means = [np.nanmean(scored[name], dtype=np.float64) for name in MEASURES]
        self._generations.append((generation, *means, *(best[name] for name in MEASURES if name != "eval_time")))
        self.cpu_seconds += time.process_time() - cpu
        self.wall_seconds += time.perf_counter() - wall

    def history(self) -> NDArray[Any]:
        return np.array(self._generations, GENERATION)
