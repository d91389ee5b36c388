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
from racegp.evaluation.timing import fit_forest, plant
from racegp.jit import kernel
from racegp.search.population import Population, make_population, member_tree
from racegp.simd import Floats, Integers, aligned_zeros
from racegp.study.measures import GENERATION, MEASURES, MEMBER
from racegp.study.splits import Sample, fitness
from racegp.trees.nodes import Tree, constant

_TIMED_EACH_GENERATION = 10  # timing every member every generation would take longer than the search


class _TestRows(NamedTuple):
    inputs: Floats
    target: Floats
    stack: Floats
    scratch: Floats  # two columns


@kernel
def _test_error(model: Model, rows: _TestRows) -> float:
    predictions = rows.scratch[0]
    predict_batch(model, rows.inputs, 0, len(predictions), rows.stack, rows.scratch[1], predictions)
    total = 0.0
    for row in range(len(rows.target)):
        total += (predictions[row] - rows.target[row]) ** 2
    return math.sqrt(total / len(rows.target))


@kernel
def _test_members(population: Population, slots: Integers, rows: _TestRows, errors: Floats) -> None:
    for slot in slots:
        coefficients = population.coefficients[slot][: population.members[slot]["features"] + 1]
        errors[slot] = _test_error(Model(member_tree(population, slot), coefficients, False), rows)


def _one_constant() -> Population:
    population = make_population(1, 1)
    population.trees[0], population.members["size"], population.members["features"] = constant(0.0), 1, 1
    return population


class Scorer:
    """Scores models in the same way for every method, and keeps a population's history."""

    def __init__(self, sample: Sample) -> None:
        inputs = as_columns(sample.test.inputs)
        self._rows = _TestRows(inputs, sample.test.target, make_stack(), aligned_zeros(2, inputs.shape[1]))
        self._fitter = make_fitter(make_rows(*sample.train), True)
        self._born = self._errors = np.zeros(0)
        self._generations: list[tuple[float, ...]] = []
        self.cpu_seconds = self.wall_seconds = 0.0  # spent on the history, and not to be charged to the search
        self.members(_one_constant())  # loads the kernels before any clock starts
        self._born = np.zeros(0)

    def test_error(self, model: Model) -> float:
        return _test_error(Model(model.tree.copy(), np.array(model.coefficients), bool(model.log_target)), self._rows)

    def seconds(self, trees: Sequence[Tree]) -> Floats:
        """One reading each of an evaluation from nothing, after one that brings the buffers into memory."""
        return fit_forest(self._fitter, plant([max(trees, key=len), *trees]))["time"][1:]

    def members(self, population: Population, timed: int | None = None) -> NDArray[Any]:
        """Each member's measures. If only about `timed` members are to be timed, the others' time is NaN."""
        members = population.members
        if len(self._born) != len(members):
            self._born, self._errors = np.full(len(members), -1), np.zeros(len(members))
        _test_members(population, np.flatnonzero(self._born != members["born"]), self._rows, self._errors)
        self._born = members["born"].copy()
        scored = np.full(len(members), np.nan, MEMBER)
        scored["train_fitness"] = fitness(members["error"])
        scored["test_fitness"] = np.where(np.isfinite(members["error"]), fitness(self._errors), 0.0)
        scored["size"], scored["features"] = members["size"], members["features"]
        slots = np.arange(0, len(members), max(1, len(members) // (timed or len(members))))
        sizes = members["size"][slots].tolist()
        scored["eval_time"][slots] = self.seconds([population.trees[s, :n] for s, n in zip(slots, sizes, strict=True)])
        return scored

    def on_generation(self, generation: int, population: Population) -> None:
        cpu, wall = time.process_time(), time.perf_counter()
        scored = self.members(population, _TIMED_EACH_GENERATION)
        best = scored[np.lexsort((population.members["size"], population.members["loss"]))[0]]
        means = [np.nanmean(scored[name], dtype=np.float64) for name in MEASURES]
        self._generations.append((generation, *means, *(best[name] for name in MEASURES if name != "eval_time")))
        self.cpu_seconds += time.process_time() - cpu
        self.wall_seconds += time.perf_counter() - wall

    def history(self) -> NDArray[Any]:
        return np.array(self._generations, GENERATION)
