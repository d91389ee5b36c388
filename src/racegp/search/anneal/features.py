"""What can be said of one feature from its tree alone: its normal form, its constants, its range and its cost."""

import math

import numpy as np

from racegp.jit import inline, kernel
from racegp.native import jump_table
from racegp.simd import Floats, Integers
from racegp.trees.intervals import UNDEFINED, Interval, between
from racegp.trees.nodes import Node, Tree, first_child
from racegp.trees.operators import ARITY, BY_CODE, CODES, CONSTANT, VARIABLE

FEATURE_NODES = 24
FEATURE_CONSTANTS = 12
ADD, SUB, MUL, DIV, POW, SQUARE, SQRT, LOG, EXP, ABS, SIN, COS = (
    CODES[name] for name in ("add", "sub", "mul", "div", "pow", "square", "sqrt", "log", "exp", "abs", "sin", "cos")
)

operator_bounds = jump_table({code: inline(operator.bounds) for code, operator in BY_CODE.items()})


@inline
def _factor_out(node: Node, keep_sign: bool) -> float:
    """Divide a node by its scale, or by a constant's value, and return that factor."""
    factor = node["shift"] if node["op"] == CONSTANT else node["scale"]
    factor = abs(factor) if keep_sign else factor
    node["scale"] /= factor
    node["shift"] /= factor
    return factor


@kernel
def normalise(tree: Tree) -> None:
    """Move constants up the tree wherever algebra allows, until the root's are absorbed by the regression.

    What remains is the fewest constants that the feature needs. An operator not named here keeps its operands' own.
    """
    for at in range(1, len(tree)):
        node, op = tree[at], tree[at]["op"]
        left, right = tree[first_child(tree, at)], tree[at - 1]
        if op == ADD or op == SUB:  # noqa: SIM109 (a tuple would be built and searched at run time)
            node["shift"] += node["scale"] * (left["shift"] + (right["shift"] if op == ADD else -right["shift"]))
            node["scale"] *= left["scale"]
            right["scale"] /= left["scale"]
            left["scale"], left["shift"], right["shift"] = 1.0, 0.0, 0.0
        elif op == MUL:
            node["scale"] *= _factor_out(left, False) * _factor_out(right, False)
        elif op == DIV:
            node["scale"] *= _factor_out(left, False) / _factor_out(right, False)
        elif op == POW:
            node["scale"] *= _factor_out(left, True) ** right["shift"]
        elif op == SQUARE:
            node["scale"] *= _factor_out(right, False) ** 2
        elif op == SQRT:
            node["scale"] *= math.sqrt(_factor_out(right, True))
        elif op == ABS:
            node["scale"] *= abs(_factor_out(right, False))
        elif op == LOG:
            node["shift"] += node["scale"] * math.log(_factor_out(right, True))
        elif op == EXP and abs(right["shift"]) < 20:
            node["scale"] *= math.exp(right["shift"])
            right["shift"] = 0.0
        elif (op == SIN or op == COS) and abs(right["shift"]) > math.pi / 2:  # noqa: SIM109
            half_turns = np.rint(right["shift"] / math.pi)
            right["shift"] -= half_turns * math.pi
            node["scale"] *= 1 - 2 * (half_turns % 2)
    root = tree[len(tree) - 1]
    root["scale"], root["shift"] = 1.0, 0.0


@inline
def halves_or_doubles(node: Node) -> bool:
    """Laws are full of these factors. They are part of the form, and are not tuned."""
    return abs(node["scale"]) == 0.5 or abs(node["scale"]) == 2


@kernel
def find_constants(tree: Tree, places: Integers) -> int:
    """List the constants that are free to be tuned: twice a node's index for its scale, and one more for its shift."""
    count = 0
    for at in range(len(tree)):
        node = tree[at]
        if node["op"] != CONSTANT and abs(node["scale"]) != 1 and not halves_or_doubles(node):
            places[count] = 2 * at
            count += 1
        if node["shift"] != (1 if node["op"] == CONSTANT else 0):
            places[count] = 2 * at + 1
            count += 1
    return count


@inline
def get_constant(tree: Tree, place: int) -> float:
    return tree[place >> 1]["shift"] if place & 1 else tree[place >> 1]["scale"]


@inline
def set_constant(tree: Tree, place: int, value: float) -> None:
    if place & 1:
        tree[place >> 1]["shift"] = value
    else:
        tree[place >> 1]["scale"] = value


@kernel
def bounds(tree: Tree, box: Floats, ranges: Floats) -> Interval:
    """A range that holds the feature while each input stays within `box[column]`; UNDEFINED if it may not be finite."""
    low, high = 0.0, 0.0
    for at in range(len(tree)):
        node = tree[at]
        if ARITY[node["op"]] > 0:
            first = first_child(tree, at)
            low, high = operator_bounds(node["op"], ((ranges[first, 0], ranges[first, 1]), (low, high)))
        elif node["op"] == VARIABLE:
            low, high = box[node["column"], 0], box[node["column"], 1]
        low, high = between(low * node["scale"] + node["shift"], high * node["scale"] + node["shift"])
        if not abs(low) + abs(high) < math.inf:
            return UNDEFINED
        ranges[at, 0], ranges[at, 1] = low, high
    return low, high
