"""Evaluates a tree one operator at a time over batches of rows that stay in the first-level cache.

Leaves cost nothing: an operator reads input columns where they lie, and applies each operand's scale and shift as it
loads it.
"""

from collections.abc import Callable

import numpy as np

from racegp.jit import inline, kernel, view
from racegp.native import jump_table
from racegp.simd import LANES, Floats, aligned_zeros, fma, load, padded, store
from racegp.trees.nodes import MAX_HEIGHT, Forest, Node, Tree, first_child, tree_in
from racegp.trees.operators import ARITY, BY_CODE, CONSTANT, VARIABLE, Operator

BATCH = 512
_ZERO_ROW = MAX_HEIGHT + 1


def make_stack() -> Floats:
    """The interpreter's scratch. Rows a little longer than a batch fall in different cache sets."""
    return aligned_zeros(_ZERO_ROW + 1, BATCH + 5 * LANES)


def as_columns(table: np.ndarray) -> Floats:
    """A (rows, columns) table as kernels read it: each column contiguous, and padded with copies of its last value."""
    rows = len(table)
    columns = aligned_zeros(table.shape[1], padded(rows))
    for first in range(0, rows, 4 * BATCH):
        block = table[first : first + 4 * BATCH]
        columns[:, first : first + len(block)] = block.T
    columns[:, rows:] = columns[:, rows - 1 : rows]
    return columns


def _row_loop(operator: Operator) -> Callable[..., None]:
    apply, then = inline(operator.apply), operator.then

    @inline
    def loop(out: Floats, rows: int, left: Floats, first: Node, right: Floats, last: Node) -> None:
        left_scale, left_shift, right_scale, right_shift = first["scale"], first["shift"], last["scale"], last["shift"]
        for row in range(0, rows, LANES):
            a, b = fma(load(left, row), left_scale, left_shift), fma(load(right, row), right_scale, right_shift)
            store(out, row, apply(a, b))
        if then is not None:
            for row in range(0, rows, LANES):
                store(out, row, then(load(out, row)))

    return loop


_apply_operator = jump_table({code: _row_loop(operator) for code, operator in BY_CODE.items()})


@view
def _values(node: Node, inputs: Floats, first: int, stack: Floats, level: int) -> Floats:
    if node["op"] == VARIABLE:
        return inputs[node["column"]][first:]
    return stack[_ZERO_ROW if node["op"] == CONSTANT else level]


@kernel
def evaluate(tree: Tree, inputs: Floats, start: int, stop: int, stack: Floats, out: Floats) -> None:
    """Write a feature's values on rows `start` to `stop`, a multiple of LANES apart, to the front of `out`."""
    last = len(tree) - 1
    scale, shift = tree[last]["scale"], tree[last]["shift"]
    root_writes_out = last > 0 and scale == 1 and shift == 0
    for first in range(start, stop, BATCH):
        rows, top = min(BATCH, stop - first), -1
        for at in range(len(tree)):
            op, previous = tree[at]["op"], top
            top += 1 - ARITY[op]
            if ARITY[op] > 0:
                left, right = tree[first_child(tree, at)], tree[at - 1]
                a, b = _values(left, inputs, first, stack, top), _values(right, inputs, first, stack, previous)
                into = out[first - start :] if root_writes_out and at == last else stack[top]
                _apply_operator(op, (into, rows, a, left, b, right))
        if not root_writes_out:
            values = _values(tree[last], inputs, first, stack, 0)
            for row in range(0, rows, LANES):
                store(out, first - start + row, fma(load(values, row), scale, shift))


@kernel
def evaluate_forest(forest: Forest, inputs: Floats, stack: Floats, out: Floats) -> None:
    """Write a row of `out` for each tree. All of them use a stretch of the inputs while it is in the cache."""
    for first in range(0, out.shape[1], 4 * BATCH):
        stop = min(first + 4 * BATCH, out.shape[1])
        for index in range(len(out)):
            evaluate(tree_in(forest, index), inputs, first, stop, stack, out[index][first:])
