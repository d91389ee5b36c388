"""Tunes a feature's inner constants by Levenberg-Marquardt, with every linear coefficient refitted as they move.

A step is itself a regression: on the other features, the feature, and its derivative by each constant. Derivatives
are finite differences through the interpreter, so an operator needs no rule for them.
"""

import math
from typing import NamedTuple

import numpy as np

from racegp.evaluation.columns import mean_and_peak
from racegp.evaluation.interpreter import evaluate
from racegp.jit import inline, kernel
from racegp.search.anneal.features import FEATURE_NODES, find_constants, get_constant, set_constant
from racegp.search.anneal.rung import DERIVATIVES, RAW, Bench, Rung, admit_column, place_feature, regress
from racegp.simd import LANES, Floats, Integers, load, store
from racegp.trees.nodes import Tree

NUDGE = 1e-6  # the relative change in a constant that gives its derivative
_MOST_STEPS = 6
_MOST_LEVERAGE = 0.3


class Tuner(NamedTuple):
    places: Integers
    values: Floats


class Goal(NamedTuple):
    error: float  # give up on a feature that does not look like getting below this
    precision: float  # stop when a step gains less than this share of the error
    noise: float  # added to the error for that purpose


def make_tuner() -> Tuner:
    return Tuner(np.zeros(2 * FEATURE_NODES, np.int64), np.zeros(2 * FEATURE_NODES))


@inline
def _place_derivative(rung: Rung, tree: Tree, place: int, slot: int, others: Integers, stack: Floats) -> None:
    value, column = get_constant(tree, place), rung.columns[slot]
    set_constant(tree, place, value * (1 + NUDGE))
    evaluate(tree, rung.rows.inputs, 0, len(column), stack, column)
    set_constant(tree, place, value)
    for row in range(0, len(column), LANES):
        store(column, row, load(column, row) - load(rung.columns[RAW], row))
    admit_column(rung, slot, others)


@kernel
def tune(
    rung: Rung, tree: Tree, slots: Integers, terms: int, ridges: Floats, goal: Goal, bench: Bench, tuner: Tuner
) -> int:
    """Improve `tree`, whose column is in place, and leave its new column there. Return the evaluations made.

    `slots` holds the target, then `terms` features with this one last, and has room for the derivatives.
    """
    places, values, spreads, solution = tuner.places, tuner.values, rung.fit[0]["spreads"], bench.solver.solution
    count, slot = find_constants(tree, places), slots[terms]
    error = regress(rung, slots[1 : terms + 1], ridges, bench.solver)
    damping, evaluations, moved = 1e-3, 0, True
    for _ in range(_MOST_STEPS):
        for index in range(count):
            if moved:
                values[index], slots[terms + 1 + index] = get_constant(tree, places[index]), DERIVATIVES + index
                _place_derivative(
                    rung, tree, places[index], DERIVATIVES + index, slots[: terms + 1 + index], bench.stack
                )
                evaluations += 1
            ridges[DERIVATIVES + index] = damping
        hoped = regress(rung, slots[1 : terms + 1 + count], ridges, bench.solver)
        if not hoped < min(goal.error, error - goal.precision * (error + goal.noise)):
            break
        strength = solution[terms - 1] / spreads[slot]
        for index in range(count):
            spread = spreads[DERIVATIVES + index]
            step = NUDGE * solution[terms + index] / spread / strength if spread > 0 else 0.0
            set_constant(tree, places[index], values[index] * (1 + step))
        evaluations += 1
        reached = math.inf
        if place_feature(rung, tree, slot, slots[:terms], bench.stack):
            reached = regress(rung, slots[1 : terms + 1], ridges, bench.solver)
        moved = reached < error
        if moved:
            error, damping = reached, max(damping / 8, 1e-9)
        else:
            damping *= 30
            for index in range(count):
                set_constant(tree, places[index], values[index])
            place_feature(rung, tree, slot, slots[:terms], bench.stack)
    return evaluations


@kernel
def rests_on_few_rows(rung: Rung, constants: int) -> bool:
    """Whether one row has most of the say in a constant that was just tuned. Leave-one-out cannot see that."""
    for index in range(constants):
        _, peak = mean_and_peak(rung.columns[DERIVATIVES + index], rung.rows.weights.shares)
        if peak**2 > _MOST_LEVERAGE + 8 / rung.rows.real:
            return True
    return False
