"""Vector arithmetic on padded columns, shared by every kind of least squares here."""

import math
from typing import NamedTuple

import numpy as np

from racegp.jit import inline, kernel
from racegp.simd import (
    LANES,
    ROW_BLOCK,
    Floats,
    Integers,
    aligned_zeros,
    fma,
    lane_max,
    lane_sum,
    load,
    of_width,
    padded,
    store,
    where,
)

(_load_pair, _splat_pair), (_load_block, _splat_block) = of_width(2 * LANES), of_width(ROW_BLOCK)

# A column whose largest value lies outside these would give a coefficient that under- or overflows.
_SMALLEST_PEAK, _LARGEST_PEAK = 1e-150, 1e150
# A column that varies by less than this share of its largest value is rounding noise around a constant.
_LEAST_VARIATION = 1e-8


class Weights(NamedTuple):
    """Each row's share of the total weight, and its square root. Both are zero on padding."""

    shares: Floats
    roots: Floats


def make_weights(rows: int, weights: np.ndarray | None = None) -> Weights:
    shares, roots = aligned_zeros(2, padded(rows))
    shares[:rows] = 1 / rows if weights is None else weights / weights.sum()
    np.sqrt(shares, out=roots)
    return Weights(shares, roots)


@kernel
def dot(one: Floats, other: Floats) -> float:
    sums = _splat_block(0.0)
    for row in range(0, len(one), ROW_BLOCK):
        sums = fma(_load_block(one, row), _load_block(other, row), sums)
    return lane_sum(sums)


@kernel
def subtract_multiples(
    base: Floats, factors: Floats, columns: Floats, slots: Integers, start: int, out: Floats
) -> None:
    """`out = base - sum(factors[i] * columns[slots[i]])`, from `start` (a multiple of ROW_BLOCK) to its end."""
    for row in range(start, len(out), ROW_BLOCK):
        sums = _load_block(base, row)
        for term in range(len(slots)):
            sums = fma(-factors[term], _load_block(columns[slots[term]], row), sums)
        store(out, row, sums)


@inline
def mean_and_peak(column: Floats, shares: Floats) -> tuple[float, float]:
    """The weighted mean, and the largest magnitude."""
    sums, peaks = _splat_pair(0.0), _splat_pair(0.0)
    for row in range(0, len(column), 2 * LANES):
        values = _load_pair(column, row)
        sums, peaks = fma(values, _load_pair(shares, row), sums), where(peaks > abs(values), peaks, abs(values))
    return lane_sum(sums), lane_max(peaks)


@kernel
def standardise(column: Floats, weights: Weights) -> tuple[float, float, float]:
    """Centre a column, weight it and scale it to unit length, in place. Return its mean, spread and largest magnitude.

    The spread is NaN if any value is not finite, and zero if the column is of no use to a regression. In both cases
    what is left in the column is meaningless.
    """
    mean, peak = mean_and_peak(column, weights.shares)
    if not abs(mean) < math.inf:
        return mean, math.nan, peak
    if not _SMALLEST_PEAK < peak < _LARGEST_PEAK:
        return mean, 0.0, peak
    squares = _splat_pair(0.0)
    for row in range(0, len(column), 2 * LANES):
        centred = (_load_pair(column, row) - mean) * _load_pair(weights.roots, row)
        store(column, row, centred)
        squares = fma(centred, centred, squares)
    spread = math.sqrt(lane_sum(squares))
    if spread <= _LEAST_VARIATION * peak:
        return mean, 0.0, peak
    inverse = 1 / spread
    for row in range(0, len(column), LANES):
        store(column, row, load(column, row) * inverse)
    return mean, spread, peak
