"""The rows that the search works on: distinct, in an order that depends only on their values and the seed.

From a large table they are a priority sample (Duffield, Lund and Thorup, 2007). Rows with an extreme target or input,
a rare category among them, are likelier to be drawn and weigh less in proportion, so every prefix is unbiased.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.prediction import Cells, as_cells
from racegp.jit import kernel
from racegp.native import float_bits
from racegp.search.task import Task
from racegp.simd import Floats, Integers
from racegp.trees.randomness import random_state, scramble

# A column that lies this many ranges from zero is shifted, or its variation would be lost in rounding.
_FAR_FROM_ZERO = 1e5


@dataclass(frozen=True)
class Sample:
    inputs: Floats  # less `offsets`
    target: Floats
    weights: Floats  # summed over equal rows
    origins: Integers  # a row of the table for each
    importance: Floats
    priorities: Floats  # ascending, and one more for the first row left out: infinite if none was
    low: Floats  # of each column over the whole table, less `offsets`
    high: Floats
    offsets: Floats

    def prefix_weights(self, rows: int) -> Floats:
        """Weights with which the first rows stand for the whole table."""
        return self.weights[:rows] / np.minimum(1.0, self.importance[:rows] * self.priorities[rows])

    def without(self, rows: Integers) -> Sample:
        names = ("inputs", "target", "weights", "origins", "importance", "priorities")
        return replace(self, **{name: np.delete(getattr(self, name), rows, axis=0) for name in names})


@kernel
def _survey_columns(cells: Cells, rows: int, low: Floats, high: Floats, sums: Floats, squares: Floats) -> None:
    """Extremes, and the sums of deviations from the first row and of their squares."""
    for row in range(rows):
        for column in range(len(low)):
            first = column * cells.column_step
            value = cells.values[np.uint64(first + row * cells.row_step)]
            low[column], high[column] = min(low[column], value), max(high[column], value)
            sums[column] += value - cells.values[first]
            squares[column] += (value - cells.values[first]) ** 2


@kernel
def _survey_rows(cells: Cells, means: Floats, scales: Floats, hashes: NDArray[np.uint64], extremity: Floats) -> None:
    """Mix each row's values into its hash, and find its largest squared deviation in spreads."""
    for row in range(len(hashes)):
        word, largest = hashes[row], 0.0
        for column in range(len(means)):
            value = cells.values[np.uint64(column * cells.column_step + row * cells.row_step)]
            word = scramble(word ^ float_bits(value + 0.0))  # adding zero makes -0.0 equal to 0.0
            largest = max(largest, ((value - means[column]) * scales[column]) ** 2)
        hashes[row], extremity[row] = word, largest


def _survey(table: Floats, hashes: NDArray[np.uint64]) -> tuple[Floats, Floats, Floats]:
    """Each column's extremes and each row's extremity, which averages 1 or is 0 throughout."""
    cells, (rows, columns) = as_cells(table), table.shape
    low, high, (sums, squares) = np.full(columns, math.inf), np.full(columns, -math.inf), np.zeros((2, columns))
    _survey_columns(cells, rows, low, high, sums, squares)
    with np.errstate(all="ignore"):
        scales = np.nan_to_num((squares / rows - (sums / rows) ** 2) ** -0.5, posinf=0.0)
    extremity = np.empty(rows)
    _survey_rows(cells, table[0] + sums / rows, scales, hashes, extremity)
    extremity /= extremity.mean() or 1.0
    return low, high, extremity


def draw_sample(task: Task, most_rows: int | None) -> Sample:
    """With no `most_rows`, every distinct row in a uniformly random order."""
    rows = len(task.target)
    hashes = np.full(rows, random_state(task.seed)[0])
    low, high, importance = _survey(task.inputs, hashes)
    importance += _survey(task.target[:, None], hashes)[2]
    importance *= 0.0 if most_rows is None else 0.25
    importance += 1.0
    np.round(importance, 1, out=importance)  # its last digits depend on the order of the rows
    priorities = hashes / importance  # equal rows have equal priorities
    priorities *= 2.0**-64
    cut = np.partition(priorities, most_rows)[most_rows] if most_rows and rows > most_rows else math.inf
    drawn = np.flatnonzero(priorities < cut) if cut > priorities.min() else np.arange(rows)
    kept, first, copies = np.unique(priorities[drawn], return_index=True, return_inverse=True)
    origins = drawn[first]
    weights = np.bincount(copies, None if task.weights is None else task.weights[drawn]).astype(np.float64)
    offsets = np.where(np.minimum(abs(low), abs(high)) > _FAR_FROM_ZERO * (high - low), low, 0.0)
    kept = np.append(kept, cut if len(drawn) < rows else math.inf)
    inputs = task.inputs[origins] - offsets
    return Sample(
        inputs,
        task.target[origins],
        weights,
        origins,
        importance[origins],
        kept,
        low - offsets,
        high - offsets,
        offsets,
    )


def input_hashes(sample: Sample) -> NDArray[np.uint64]:
    hashes = np.zeros(len(sample.target), np.uint64)
    _survey(sample.inputs, hashes)
    return hashes


def rows_left_out(task: Task, whole: Sample, kept: Sample) -> Integers:
    """The table's rows that equal one which `whole` has and `kept` lacks."""
    rows = [np.zeros(0, np.int64)]
    for origin in np.setdiff1d(whole.origins, kept.origins, assume_unique=True):
        alike = np.flatnonzero(task.target == task.target[origin])
        rows.append(alike[(task.inputs[alike] == task.inputs[origin]).all(axis=1)])
    return np.sort(np.concatenate(rows))
