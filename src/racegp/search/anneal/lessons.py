"""The points on which the final formula is taught: the rows, and places near, between and beyond them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from racegp.evaluation.fitting import Rows, make_rows
from racegp.search.anneal.problem import Problem
from racegp.search.anneal.sample import Sample
from racegp.search.anneal.terrain import two_valued
from racegp.simd import Floats

FEWEST_POINTS, EXTRA_POINTS = 384, 128
PULL, JITTER = 0.5, 0.2  # of a nearby point: towards another row, and at random in spreads
# The weights of the points between and beyond, as shares of the rows'. Errors far out are huge, so little will do.
BETWEEN_WEIGHT, BEYOND_WEIGHT = 0.15, 3e-4
_ROWS_PER_SETTING = 10  # a column with at least so many rows for each value is a setting of an experiment

Verdict = Callable[[Floats], Floats]


class _Lesson(NamedTuple):
    points: Floats
    values: Floats
    weights: Floats


def _nearby(sample: Sample, verdict: Verdict, rng: np.random.Generator) -> _Lesson:
    inputs, rows = sample.inputs, len(sample.inputs)
    own = np.arange(max(FEWEST_POINTS - rows, rows // 2)) % rows
    steps = PULL * rng.random((len(own), 1)) * (inputs[rng.integers(rows, size=len(own))] - inputs[own])
    steps += JITTER * rng.normal(size=steps.shape) * inputs.std(axis=0)
    steps[:, two_valued(inputs, sample.low, sample.high)] = 0.0
    points = np.concatenate([inputs, np.clip(inputs[own] + steps, sample.low, sample.high)])
    weights = np.append(sample.weights, sample.weights[own])
    return _Lesson(points, verdict(points), weights / weights.sum())


def _between(inputs: Floats, columns: np.ndarray, verdict: Verdict, rng: np.random.Generator) -> _Lesson:
    """Halfway from a row to the most similar one at the next setting of a column, the value is halfway too."""
    scaled = (inputs[:, columns] - inputs[:, columns].mean(axis=0)) / inputs[:, columns].std(axis=0)
    levels = {place: np.unique(values) for place, values in enumerate(scaled.T)}
    settings = [place for place in levels if 2 < len(levels[place]) <= len(inputs) / _ROWS_PER_SETTING]
    pairs = np.zeros((EXTRA_POINTS * bool(settings), 2), np.int64)
    for number, (pair, (step, pick)) in enumerate(zip(pairs, rng.random((len(pairs), 2)), strict=True)):
        place = settings[number % len(settings)]
        level = int(step * (len(levels[place]) - 1))
        below, above = (np.flatnonzero(scaled[:, place] == value) for value in levels[place][level : level + 2])
        pair[0] = below[int(pick * len(below))]
        pair[1] = above[((scaled[above] - scaled[pair[0]]) ** 2).sum(axis=1).argmin()]
    values = verdict(inputs[pairs.ravel()]).reshape(-1, 2).mean(axis=1)
    return _Lesson(inputs[pairs].mean(axis=1), values, np.full(len(pairs), BETWEEN_WEIGHT / EXTRA_POINTS))


def _beyond(problem: Problem, columns: np.ndarray, verdict: Verdict, rng: np.random.Generator) -> _Lesson:
    """With one column far out of range, the value lies between staying level and following the straight line."""
    sample, rows = problem.sample, np.arange(EXTRA_POINTS)
    points, column = sample.inputs[rows % len(sample.inputs)], columns[rows % len(columns)]
    low, high = sample.low[column], sample.high[column]
    reach = rng.random(EXTRA_POINTS) * np.minimum(3 * (high - low), 12 * sample.inputs[:, column].std(axis=0))
    points[rows, column] = np.where((low < 0) & (rng.random(EXTRA_POINTS) < 0.5), low - reach, high + reach)
    edges = np.clip(points, sample.low, sample.high)
    free, level = np.split(verdict(np.concatenate([points, edges])), 2)
    values = np.median([free, level, level + problem.line.predict(points) - problem.line.predict(edges)], axis=0)
    return _Lesson(points, values, np.full(EXTRA_POINTS, BEYOND_WEIGHT / EXTRA_POINTS))


def make_lessons(problem: Problem, verdict: Verdict, columns: np.ndarray, rng: np.random.Generator) -> Rows:
    """`columns` are those that the verdict depends on. Points where it is NaN are left out."""
    sample = problem.sample
    lessons = [_nearby(sample, verdict, rng)]
    graded = columns[
        ~two_valued(sample.inputs, sample.low, sample.high)[columns] & (np.ptp(sample.inputs[:, columns], axis=0) > 0)
    ]
    if len(graded):
        lessons += [_between(sample.inputs, graded, verdict, rng), _beyond(problem, graded, verdict, rng)]
    points, values, weights = map(np.concatenate, zip(*lessons, strict=True))
    defined = np.isfinite(values)
    return make_rows(points[defined], values[defined], weights[defined])
