"""A fitted model, and its predictions."""

import threading
from typing import NamedTuple

import numpy as np

from racegp.evaluation.interpreter import BATCH, evaluate, make_stack
from racegp.jit import kernel
from racegp.native import copy_into
from racegp.simd import LANES, Floats, Integers, aligned_zeros, fma, load, splat, store
from racegp.trees.nodes import Tree, operator_cost, previous_feature, split_features
from racegp.trees.operators import CODES, COST, VARIABLE
from racegp.trees.vector_math import exp

_EXP_COST = float(COST[CODES["exp"]])


class Model(NamedTuple):
    """`coefficients[0] + coefficients[1] * F1 + ...` over the features of `tree`, or `exp` of that sum."""

    tree: Tree
    coefficients: Floats
    log_target: bool = False


@kernel
def predict_batch(
    model: Model, inputs: Floats, start: int, stop: int, stack: Floats, spare: Floats, out: Floats
) -> None:
    """Write predictions for rows `start` to `stop` of padded columns to the front of `out`; `spare` is as long.

    A feature whose coefficient is zero is no part of the formula, and is not evaluated.
    """
    tree, coefficients = model.tree, model.coefficients
    for row in range(0, stop - start, LANES):
        store(out, row, splat(coefficients[0]))
    at = len(tree)
    for term in range(len(coefficients) - 1, 0, -1):
        feature, at = previous_feature(tree, at)
        coefficient = coefficients[term]
        if coefficient != 0:
            evaluate(feature, inputs, start, stop, stack, spare)
            for row in range(0, stop - start, LANES):
                store(out, row, fma(load(spare, row), coefficient, load(out, row)))
    if model.log_target:
        for row in range(0, stop - start, LANES):
            store(out, row, exp(load(out, row)))


@kernel
def prediction_cost(model: Model) -> float:
    """What one prediction costs, in additions: the operators of the features in use, and one more for each of those."""
    cost, at = _EXP_COST if model.log_target else 0.0, len(model.tree)
    for term in range(len(model.coefficients) - 1, 0, -1):
        feature, at = previous_feature(model.tree, at)
        if model.coefficients[term] != 0:
            cost += 1 + operator_cost(feature)
    return cost


class Cells(NamedTuple):
    """A table as one flat array, so that one compiled kernel serves both row-major and column-major tables."""

    values: Floats
    row_step: int
    column_step: int


def as_cells(table: Floats) -> Cells:
    by_column = table.flags.f_contiguous
    values = np.asarray(table, np.float64).ravel("F" if by_column else "C")
    values.flags.writeable = False
    return Cells(values, 1, len(table)) if by_column else Cells(values, table.shape[1], 1)


@kernel
def _predict_table(model: Model, cells: Cells, used: Integers, block: Floats, stack: Floats, out: Floats) -> None:
    spare, values = block[len(used)], block[len(used) + 1]
    for first in range(0, len(out), BATCH):
        rows = min(BATCH, len(out) - first)
        for place in range(len(used)):
            gathered, origin = block[place], used[place] * cells.column_step + first * cells.row_step
            if cells.row_step == 1:
                copy_into(gathered, cells.values[origin : origin + rows])
            else:
                for row in range(rows):
                    gathered[row] = cells.values[np.uint64(origin + row * cells.row_step)]
        predict_batch(model, block, 0, (rows + LANES - 1) // LANES * LANES, stack, spare, values)
        copy_into(out[first:], values[:rows])


class Predictor:
    """Predicts from (rows, columns) tables of float64 in any layout, reading only the columns that the model uses."""

    def __init__(self, model: Model) -> None:
        tree = model.tree.copy()
        variables = tree["op"] == VARIABLE
        used, tree["column"][variables] = np.unique(tree["column"][variables], return_inverse=True)
        self._used = used.astype(np.int64)
        self._width = int(used.max(initial=-1)) + 1
        self._model = Model(tree, np.array(model.coefficients, np.float64), bool(model.log_target))
        self._original = model
        self._scratch = threading.local()

    def __reduce__(self) -> tuple[type[Predictor], tuple[Model]]:
        return Predictor, (self._original,)

    def __call__(self, table: Floats) -> Floats:
        if table.shape[1] < self._width:
            raise IndexError(f"The model reads {self._width} columns, and the table has {table.shape[1]}.")
        if not hasattr(self._scratch, "buffers"):
            self._scratch.buffers = aligned_zeros(len(self._used) + 2, BATCH + LANES), make_stack()
        out, (block, stack) = np.empty(len(table)), self._scratch.buffers
        _predict_table(self._model, as_cells(table), self._used, block, stack, out)
        return out


def feature_values(model: Model, table: Floats) -> Floats:
    """A (rows, features) array of the model's features."""
    features = split_features(model.tree)
    values = np.empty((len(table), len(features)), order="F")
    for index, feature in enumerate(features):
        values[:, index] = Predictor(Model(feature, np.array([0.0, 1.0])))(table)
    return values
