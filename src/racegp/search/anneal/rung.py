"""A ridge regression of the target on the model's features, over one sample of rows.

Columns live in numbered slots, centred and of unit length. With the inverse of their Gram matrix at hand, the error
after adding a column, or swapping it for any other, follows from its products with the rest.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.columns import dot, standardise, subtract_multiples
from racegp.evaluation.fitting import Rows
from racegp.evaluation.interpreter import evaluate, make_stack
from racegp.evaluation.least_squares import Solver, make_solver, solve
from racegp.evaluation.products import dot_four, four_slots
from racegp.jit import inline, kernel
from racegp.native import copy_into
from racegp.search.anneal.features import FEATURE_CONSTANTS
from racegp.simd import LANES, ROW_BLOCK, Floats, Integers, aligned_zeros, fma, lane_sum, load, splat, store, where
from racegp.trees.nodes import Tree

MAX_FEATURES = ROW_BLOCK - 1
# The slots: features and one candidate, then these.
TARGET, RESIDUAL, TRIAL_RESIDUAL, RAW, EXPOSURE, DERIVATIVES = range(ROW_BLOCK, ROW_BLOCK + 6)
SLOTS = DERIVATIVES + FEATURE_CONSTANTS
_LEAST_VARIATION = 1e-6  # of its size; a feature that varies less would lose its digits to a cancelling intercept

_FIT = np.dtype(
    [
        ("gram", "f8", (SLOTS, SLOTS)),
        ("means", "f8", (SLOTS,)),
        ("spreads", "f8", (SLOTS,)),
        # These two follow the order of the model's terms.
        ("inverse", "f8", (ROW_BLOCK, ROW_BLOCK)),
        ("coefficients", "f8", (ROW_BLOCK,)),
        ("error", "f8"),  # the share of variance left, ridge penalty included
    ]
)


class Rung(NamedTuple):
    rows: Rows
    columns: Floats
    fit: NDArray[Any]


class Bench(NamedTuple):
    """Scratch memory that the rungs of one search share."""

    solver: Solver
    stack: Floats
    basis: Floats  # the features, made orthogonal
    spare: Floats
    identity: Floats
    counting: Integers


def make_bench(padded_rows: int) -> Bench:
    basis, spare = aligned_zeros(ROW_BLOCK, padded_rows), aligned_zeros(2 + ROW_BLOCK, ROW_BLOCK)
    return Bench(make_solver(SLOTS), make_stack(), basis, spare, np.eye(ROW_BLOCK), np.arange(ROW_BLOCK))


def make_rung(rows: Rows, exposure: Floats) -> Rung:
    """`exposure` multiplies each row's leverage, where leaving a row out means more or less than that one row."""
    rung = Rung(rows, aligned_zeros(SLOTS, len(rows.target)), np.zeros(1, _FIT))
    rung.columns[TARGET], rung.columns[EXPOSURE, : rows.real] = rows.target, exposure
    standardise(rung.columns[TARGET], rows.weights)
    return rung


@kernel
def admit_column(rung: Rung, slot: int, others: Integers) -> bool:
    """Standardise the raw values in a slot and find their products with other slots. Say whether they vary."""
    fit, column = rung.fit[0], rung.columns[slot]
    gram = fit["gram"]
    mean, spread, peak = standardise(column, rung.rows.weights)
    spread = spread if spread > _LEAST_VARIATION * peak else 0.0
    fit["means"][slot], fit["spreads"][slot], gram[slot, slot] = mean, spread, 1.0
    if not spread > 0:
        for row in range(len(column)):
            column[row] = 0.0
    for first in range(0, len(others), 4):
        products = dot_four(column, rung.columns, four_slots(others, first))
        for offset in range(min(4, len(others) - first)):
            gram[slot, others[first + offset]] = gram[others[first + offset], slot] = products[offset]
    return spread > 0


@inline
def place_feature(rung: Rung, tree: Tree, slot: int, others: Integers, stack: Floats) -> bool:
    evaluate(tree, rung.rows.inputs, 0, len(rung.rows.target), stack, rung.columns[RAW])
    copy_into(rung.columns[slot], rung.columns[RAW])
    return admit_column(rung, slot, others)


@kernel
def screen(rung: Rung, slots: Integers, slot: int, ridge: float, bench: Bench, errors: Floats) -> None:
    """Write the error with a slot's column in place of each of the model's, and last with it added to them."""
    fit, count = rung.fit[0], len(slots)
    products, overlap, inverse, coefficients = bench.spare[0], bench.spare[1], fit["inverse"][:], fit["coefficients"]
    for term in range(ROW_BLOCK):
        products[term], overlap[term] = -fit["gram"][slot, slots[term]] if term < count else 0.0, 0.0
    subtract_multiples(overlap, products, inverse, bench.counting[:count], 0, overlap)
    fresh = max(1 + ridge + dot(products, overlap), 1e-14)
    gain = fit["gram"][slot, TARGET] + dot(products, coefficients[:])
    errors[count] = fit["error"] - gain * gain / fresh
    for term in range(count):
        coefficient = coefficients[term] - overlap[term] * gain / fresh
        errors[term] = errors[count] + coefficient**2 / (inverse[term, term] + overlap[term] ** 2 / fresh)


@kernel
def regress(rung: Rung, slots: Integers, ridges: Floats, solver: Solver) -> float:
    """Leave these slots' coefficients in `solver.solution`. Return the error: infinite if they are collinear."""
    gram, count = rung.fit[0]["gram"], len(slots)
    for row in range(count):
        for column in range(row, count):
            solver.gram[row, column] = gram[slots[row], slots[column]]
        solver.gram[row, row] += ridges[slots[row]]
        solver.gram[row, count] = gram[slots[row], TARGET]
    if solve(solver, count) < count:
        return math.inf
    error = 1.0
    for row in range(count):
        error -= solver.factor[row, count] ** 2
    return max(error, 0.0)


@inline
def find_residuals(rung: Rung, slots: Integers, solver: Solver) -> None:
    subtract_multiples(rung.columns[TARGET], solver.solution, rung.columns, slots, 0, rung.columns[TRIAL_RESIDUAL])


@kernel
def _orthogonalise(solver: Solver, columns: Floats, slots: Integers, spare: Floats, out: Floats) -> None:
    for term in range(len(slots)):
        for earlier in range(term):
            spare[earlier] = solver.factor[earlier, term]
        row, inverse = out[term][: columns.shape[1]], solver.factor[term, term]
        subtract_multiples(columns[slots[term]], spare, out, solver.kept[:term], 0, row)
        for at in range(0, len(row), LANES):
            store(row, at, load(row, at) * inverse)


@kernel
def leave_one_out_error(rung: Rung, slots: Integers, robustness: float, bench: Bench) -> float:
    """PRESS of the regression just solved, from its real residuals.

    `robustness` moves it geometrically towards the square of their mean magnitude, scaled to agree for normal errors,
    which a feature cannot lower much by fitting a few odd rows.
    """
    basis, total, magnitude = bench.basis, splat(0.0), splat(0.0)
    _orthogonalise(bench.solver, rung.columns, slots, bench.spare[0], basis)
    for row in range(0, len(rung.rows.target), LANES):
        leverage = load(rung.rows.weights.shares, row)
        for term in range(len(slots)):
            leverage = fma(load(basis[term], row), load(basis[term], row), leverage)
        left = 1.0 - leverage * load(rung.columns[EXPOSURE], row)
        missed = load(rung.columns[TRIAL_RESIDUAL], row) / where(left > 0.02, left, 0.02)
        total = fma(missed, missed, total)
        magnitude = fma(abs(missed), load(rung.rows.weights.roots, row), magnitude)
    return lane_sum(total) ** (1 - robustness) * (math.pi / 2 * lane_sum(magnitude) ** 2) ** robustness


@kernel
def adopt(rung: Rung, count: int, error: float, bench: Bench) -> None:
    """Make the regression just solved the rung's own."""
    fit, solver, factors, zeros = rung.fit[0], bench.solver, bench.spare[0], bench.spare[1]
    root, inverse = bench.spare[2:], fit["inverse"][:]
    for term in range(ROW_BLOCK):
        fit["coefficients"][term], zeros[term] = solver.solution[term] if term < count else 0.0, 0.0
    _orthogonalise(solver, bench.identity, solver.kept[:count], factors, root)
    for term in range(count):
        for other in range(count):
            factors[other] = -root[other, term]
        subtract_multiples(zeros, factors, root, solver.kept[:count], 0, inverse[term])
    fit["error"] = error
    copy_into(rung.columns[RESIDUAL], rung.columns[TRIAL_RESIDUAL])
