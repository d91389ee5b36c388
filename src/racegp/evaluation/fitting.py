"""Fits one tree to the training rows: evaluates its features, solves for their coefficients, and times the work."""

import math
from typing import NamedTuple

import numpy as np

from racegp.evaluation.clocks import model_cost
from racegp.evaluation.columns import Weights, dot, make_weights, standardise, subtract_multiples
from racegp.evaluation.feature_store import (
    TARGET_SLOT,
    FeatureStore,
    compute_gram,
    feature_key,
    find_slot,
    make_store,
    recall_gram,
    start_model,
)
from racegp.evaluation.interpreter import as_columns, evaluate, make_stack
from racegp.evaluation.least_squares import Solver, make_solver, solve
from racegp.jit import inline, kernel
from racegp.native import thread_seconds
from racegp.simd import LANES, Floats, Integers, aligned_zeros, load, store
from racegp.trees.nodes import MAX_NODES, Tree, find_features, operator_cost, subtree
from racegp.trees.operators import TAG

MAX_COEFFICIENTS = MAX_NODES // 2 + 1


class Rows(NamedTuple):
    """Training rows as kernels read them."""

    inputs: Floats
    target: Floats
    weights: Weights
    real: int  # the rest are padding


class Fitter(NamedTuple):
    """The rows, and all the memory that one thread needs to fit trees to them."""

    rows: Rows
    measured: bool  # time each fit from nothing, or reuse earlier work and read the cost clock
    store: FeatureStore
    solver: Solver
    stack: Floats
    residuals: Floats
    roots: Integers  # of the features in the tree being fitted
    slots: Integers  # of those that enter the regression
    owners: Integers  # which feature each of those is


class Fit(NamedTuple):
    error: float  # weighted RMSE of the real residuals; infinite if a feature is not finite on every row
    time: float  # in seconds or in the cost clock's units
    features: int
    varying: int
    rank: int


def make_rows(inputs: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> Rows:
    return Rows(as_columns(inputs), as_columns(target[:, None])[0], make_weights(len(target), weights), len(target))


def make_fitter(rows: Rows, measured: bool) -> Fitter:
    kept = make_store(len(rows.target))
    # The target is standardised about its first value, so that a large offset does not pass for a constant.
    kept.columns[TARGET_SLOT] = rows.target - rows.target[0]
    mean, spread, _ = standardise(kept.columns[TARGET_SLOT], rows.weights)
    kept.slots[TARGET_SLOT]["mean"], kept.slots[TARGET_SLOT]["spread"] = mean + rows.target[0], spread
    kept.products[TARGET_SLOT, TARGET_SLOT] = 1.0
    solver, residuals = make_solver(len(kept.slots)), aligned_zeros(len(rows.target))
    return Fitter(rows, measured, kept, solver, make_stack(), residuals, *np.zeros((3, MAX_COEFFICIENTS), np.int64))


@inline
def _gather_features(fitter: Fitter, tree: Tree, features: int) -> tuple[int, int, float]:
    """Put each column in a slot. Return how many enter the regression (-1: one is not finite), vary, and their cost."""
    kept, rows = fitter.store, fitter.rows
    start_model(kept, features)
    model, varying, distinct, cost, finite = kept.state[0]["models"], 0, 0, 0.0, True
    for index in range(features):
        feature = subtree(tree, fitter.roots[index])
        slot, known = (index + 1, False) if fitter.measured else find_slot(kept, feature_key(feature))
        entry = kept.slots[slot]
        if not known:
            evaluate(feature, rows.inputs, 0, len(rows.target), fitter.stack, kept.columns[slot])
            entry["mean"], entry["spread"], entry["peak"] = standardise(kept.columns[slot], rows.weights)
            entry["cost"] = operator_cost(feature)
        cost += entry["cost"]
        finite = finite and not math.isnan(entry["spread"])
        varying += entry["spread"] > 0
        if entry["spread"] > 0 and entry["used"] != model:
            fitter.slots[distinct], fitter.owners[distinct] = slot, index
            fitter.solver.peaks[distinct] = entry["peak"] / entry["spread"]
            distinct += 1
        entry["used"] = model
    return (distinct if finite else -1), varying, cost


@inline
def _regress(fitter: Fitter, distinct: int, coefficients: Floats) -> tuple[float, int]:
    kept, solver, slots = fitter.store, fitter.solver, fitter.slots
    target = kept.slots[TARGET_SLOT]
    coefficients[0] = target["mean"]
    if target["spread"] == 0:
        return 0.0, 0
    slots[distinct] = TARGET_SLOT
    if fitter.measured:
        compute_gram(kept, slots[: distinct + 1], solver.gram)
    else:
        recall_gram(kept, slots[: distinct + 1], solver.gram)
    rank = solve(solver, distinct)
    for term in range(rank):
        slots[term] = slots[solver.kept[term]]
        coefficient = solver.solution[term] * target["spread"] / kept.slots[slots[term]]["spread"]
        coefficients[1 + fitter.owners[solver.kept[term]]] = coefficient
        coefficients[0] -= coefficient * kept.slots[slots[term]]["mean"]
    # The normal equations would give the error too, but evolution breeds feature sets on which that one is false.
    subtract_multiples(kept.columns[TARGET_SLOT], solver.solution, kept.columns, slots[:rank], 0, fitter.residuals)
    return target["spread"] * math.sqrt(dot(fitter.residuals, fitter.residuals)), rank


@inline
def _plain_error(fitter: Fitter, tree: Tree) -> float:
    rows, residuals = fitter.rows, fitter.residuals
    evaluate(tree, rows.inputs, 0, len(residuals), fitter.stack, residuals)
    for row in range(0, len(residuals), LANES):
        store(residuals, row, (load(residuals, row) - load(rows.target, row)) * load(rows.weights.roots, row))
    return math.sqrt(dot(residuals, residuals))


@kernel
def fit_tree(fitter: Fitter, tree: Tree, coefficients: Floats) -> Fit:
    """Write the intercept, then a coefficient per feature. A tree with no tag is taken as it is, with no regression."""
    started = thread_seconds() if fitter.measured else 0.0
    features = find_features(tree, fitter.roots)
    for term in range(features + 1):
        coefficients[term] = 0.0
    error, varying, rank, cost = math.inf, 0, 0, 0.0
    if tree[len(tree) - 1]["op"] != TAG:
        coefficients[1] = 1.0
        error, cost = _plain_error(fitter, tree), operator_cost(tree)
    elif features < len(fitter.store.slots):
        distinct, varying, cost = _gather_features(fitter, tree, features)
        if distinct >= 0:
            error, rank = _regress(fitter, distinct, coefficients)
        else:
            varying = 0
    if fitter.measured:
        time = thread_seconds() - started
    else:
        time = model_cost(len(fitter.residuals), len(tree), cost, features, varying)
    return Fit(error if error < math.inf else math.inf, time, features, varying, rank)
