"""Vector arithmetic on padded columns, shared by every kind of least squares here."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from racegp.jit import inline, kernel
from racegp.simd import (
    LANES,
    ROW_BLOCK,
    Floats,
    Integers,
    Vector,
    aligned_zeros,
    fma,
    lane_max,
    lane_sum,
    load,
    padded,
    splat,
    store,
    where,
)

Four: TypeAlias = tuple[Vector, Vector, Vector, Vector]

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


@inline
def _zeros() -> Four:
    return splat(0.0), splat(0.0), splat(0.0), splat(0.0)


@inline
def _load_block(column: Floats, row: int) -> Four:
    return load(column, row), load(column, row + LANES), load(column, row + 2 * LANES), load(column, row + 3 * LANES)


@inline
def _add_multiple(sums: Four, factor: Vector, terms: Four) -> Four:
    return (
        fma(factor, terms[0], sums[0]),
        fma(factor, terms[1], sums[1]),
        fma(factor, terms[2], sums[2]),
        fma(factor, terms[3], sums[3]),
    )


@inline
def _totals(sums: Four) -> tuple[float, float, float, float]:
    return lane_sum(sums[0]), lane_sum(sums[1]), lane_sum(sums[2]), lane_sum(sums[3])


@kernel
def dot(one: Floats, other: Floats) -> float:
    s0, s1, s2, s3 = _zeros()
    for row in range(0, len(one), ROW_BLOCK):
        a, b = _load_block(one, row), _load_block(other, row)
        s0, s1, s2, s3 = fma(a[0], b[0], s0), fma(a[1], b[1], s1), fma(a[2], b[2], s2), fma(a[3], b[3], s3)
    return lane_sum((s0 + s1) + (s2 + s3))


@inline
def dot_tile(one: Floats, other: Floats, columns: Floats, slots: Integers, first: int) -> tuple[float, ...]:
    """Eight products in one pass: `one`, then `other`, with the columns in four of `slots` from `first` on.

    Past the end of `slots` its last column is used again.
    """
    last = len(slots) - 1
    c0, c1 = columns[slots[first]], columns[slots[min(first + 1, last)]]
    c2, c3 = columns[slots[min(first + 2, last)]], columns[slots[min(first + 3, last)]]
    with_one, with_other = _zeros(), _zeros()
    for row in range(0, len(one), LANES):
        four = load(c0, row), load(c1, row), load(c2, row), load(c3, row)
        with_one = _add_multiple(with_one, load(one, row), four)
        with_other = _add_multiple(with_other, load(other, row), four)
    return _totals(with_one) + _totals(with_other)


@kernel
def subtract_multiples(
    base: Floats, factors: Floats, columns: Floats, slots: Integers, start: int, out: Floats
) -> None:
    """`out = base - sum(factors[i] * columns[slots[i]])`, from `start` (a multiple of ROW_BLOCK) to its end."""
    for row in range(start, len(out), ROW_BLOCK):
        sums = _load_block(base, row)
        for term in range(len(slots)):
            sums = _add_multiple(sums, splat(-factors[term]), _load_block(columns[slots[term]], row))
        store(out, row, sums[0])
        store(out, row + LANES, sums[1])
        store(out, row + 2 * LANES, sums[2])
        store(out, row + 3 * LANES, sums[3])


@inline
def largest_magnitude(column: Floats) -> float:
    even, odd = splat(0.0), splat(0.0)
    for row in range(0, len(column), 2 * LANES):
        a, b = abs(load(column, row)), abs(load(column, row + LANES))
        even, odd = where(a > even, a, even), where(b > odd, b, odd)
    return max(lane_max(even), lane_max(odd))


@kernel
def standardise(column: Floats, weights: Weights) -> tuple[float, float, float]:
    """Centre a column, weight it and scale it to unit length, in place. Return its mean, spread and largest magnitude.

    The spread is NaN if any value is not finite, and zero if the column is of no use to a regression. In both cases
    what is left in the column is meaningless.
    """
    mean, peak = dot(column, weights.shares), largest_magnitude(column)
    if not abs(mean) < math.inf:
        return mean, math.nan, peak
    if not _SMALLEST_PEAK < peak < _LARGEST_PEAK:
        return mean, 0.0, peak
    for row in range(0, len(column), LANES):
        store(column, row, (load(column, row) - mean) * load(weights.roots, row))
    spread = math.sqrt(dot(column, column))
    if spread <= _LEAST_VARIATION * peak:
        return mean, 0.0, peak
    inverse = 1 / spread
    for row in range(0, len(column), LANES):
        store(column, row, load(column, row) * inverse)
    return mean, spread, peak
