"""Least squares by Cholesky's method on standardised columns, passing over those that add nothing."""

import math
from typing import NamedTuple

import numpy as np

from racegp.evaluation.columns import subtract_multiples
from racegp.jit import kernel
from racegp.simd import LANES, ROW_BLOCK, Floats, Integers, aligned_zeros, fma, load, padded, store

# A column is left out when the earlier ones explain all but this share of its variance.
_TOLERANCE = 1e-10
# How far rounding may be magnified on the way from raw feature values to a prediction, in spreads of the target.
_MOST_MAGNIFICATION = 1e8


class Solver(NamedTuple):
    """`gram` holds the columns' products, the target last. `solve` leaves its result in `kept` and `solution`."""

    gram: Floats
    peaks: Floats  # each column's largest raw magnitude, in its own spreads
    kept: Integers
    solution: Floats
    factor: Floats
    unexplained: Floats


def make_solver(columns: int) -> Solver:
    width = padded(columns + 1)
    gram, factor = aligned_zeros(2, columns + 2, width + LANES)
    peaks, solution, unexplained = aligned_zeros(3, width)
    return Solver(gram, peaks, np.zeros(width, np.int64), solution, factor, unexplained)


@kernel
def _factorise(solver: Solver, count: int, tolerance: float) -> int:
    gram, _, kept, multiples, factor, unexplained = solver
    width, rank = (count + ROW_BLOCK) // ROW_BLOCK * ROW_BLOCK, 0
    for column in range(count):
        unexplained[column] = gram[column, column]
    for column in range(count):
        if not unexplained[column] > tolerance * max(1.0, 1e-6 * solver.peaks[column] ** 2):
            continue
        for earlier in range(rank):
            multiples[earlier] = factor[kept[earlier], column]
        row, inverse = factor[column][:width], 1 / math.sqrt(unexplained[column])
        subtract_multiples(gram[column], multiples, factor, kept[:rank], column - column % ROW_BLOCK, row)
        for at in range(column - column % LANES, count + 1, LANES):
            entries = load(row, at) * inverse
            store(row, at, entries)
            store(unexplained, at, fma(entries, -entries, load(unexplained, at)))
        row[column] = inverse
        kept[rank] = column
        rank += 1
    return rank


@kernel
def solve(solver: Solver, count: int) -> int:
    """Regress the target on `count` columns. Return how many are kept."""
    tolerance = _TOLERANCE
    while True:
        rank, magnification = _factorise(solver, count, tolerance), 0.0
        for term in range(rank - 1, -1, -1):
            column = solver.kept[term]
            row = solver.factor[column]
            value = row[count]
            for later in range(rank - 1, term, -1):
                value -= row[solver.kept[later]] * solver.solution[later]
            solver.solution[term] = value * row[column]
            magnification += abs(solver.solution[term]) * solver.peaks[column]
        if magnification <= _MOST_MAGNIFICATION:
            return rank
        tolerance *= 100
