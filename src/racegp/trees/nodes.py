"""Flat trees: arrays of nodes in postfix order, the root last.

A node's value is `scale * f + shift`, where f is an input column, an operator applied to the node's children, or zero
for a constant. The children of `tag` nodes that are not themselves tags are a model's features; a tree with no tag is
a single feature.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.jit import inline, kernel, view
from racegp.native import copy_into
from racegp.simd import Integers
from racegp.trees.operators import ARITY, CODES, CONSTANT, COST, TAG, VARIABLE

NODE = np.dtype(
    [("op", "u1"), ("height", "u1"), ("size", "i2"), ("column", "i4"), ("scale", "f8"), ("shift", "f8")], align=True
)
MAX_NODES = 4096
MAX_HEIGHT = 60  # of one feature, which bounds the interpreter's stack

type Tree = NDArray[Any]
type Node = Any


class Forest(NamedTuple):
    """Trees end to end."""

    nodes: Tree
    bounds: Integers


def plant(trees: Sequence[Tree]) -> Forest:
    nodes = bytearray().join([tree.tobytes() for tree in trees])  # np.concatenate is slow on records
    return Forest(np.frombuffer(nodes, NODE), np.cumsum([0, *map(len, trees)]))


@view
def tree_in(forest: Forest, index: int) -> Tree:
    return forest.nodes[forest.bounds[index] : forest.bounds[index + 1]]


@view
def subtree(tree: Tree, root: int) -> Tree:
    return tree[root + 1 - tree[root]["size"] : root + 1]


@inline
def first_child(tree: Tree, parent: int) -> int:
    """The last child is always at `parent - 1`; for a unary operator the two are the same."""
    return parent - 1 - (tree[parent - 1]["size"] if ARITY[tree[parent]["op"]] == 2 else 0)


@inline
def parent_of(tree: Tree, child: int) -> int:
    """Where the parent of a node other than the root is."""
    parent = child + 1
    while parent - tree[parent]["size"] >= child:
        parent += 1
    return parent


@inline
def set_node(node: Node, op: int, column: int, scale: float, shift: float) -> None:
    node["op"], node["column"], node["scale"], node["shift"] = op, column, scale, shift
    node["size"], node["height"] = 1, 0


@inline
def link(tree: Tree, parent: int) -> None:
    """Work out a node's size and height from its children's."""
    if ARITY[tree[parent]["op"]] > 0:
        first = first_child(tree, parent)
        tree[parent]["size"] = parent - first + tree[first]["size"]
        tree[parent]["height"] = min(1 + max(tree[first]["height"], tree[parent - 1]["height"]), 255)


@kernel
def splice(tree: Tree, point: int, graft: Tree, out: Tree) -> int:
    """Write `tree` with `graft` in place of the subtree at `point`. Return the size, or 0 if `out` is too small."""
    start = point + 1 - tree[point]["size"]
    growth = len(graft) - tree[point]["size"]
    if len(tree) + growth > len(out):
        return 0
    copy_into(out, tree[:start])
    copy_into(out[start:], graft)
    copy_into(out[start + len(graft) :], tree[point + 1 :])
    for later in range(point + 1, len(tree)):
        if later - tree[later]["size"] < point:
            link(out, later + growth)
    return len(tree) + growth


@inline
def previous_feature(tree: Tree, end: int) -> tuple[Tree, int]:
    """The last feature that lies before `end`, and where it starts."""
    while tree[end - 1]["op"] == TAG:
        end -= 1
    return subtree(tree, end - 1), end - tree[end - 1]["size"]


@kernel
def find_features(tree: Tree, roots: Integers) -> int:
    """Write the root of each feature, left to right, and return how many there are."""
    count, end = 0, len(tree)
    while end > 0:
        feature, end = previous_feature(tree, end)
        roots[count] = end + len(feature) - 1
        count += 1
    for left in range(count // 2):
        roots[left], roots[count - 1 - left] = roots[count - 1 - left], roots[left]
    return count


@kernel
def operator_cost(tree: Tree) -> float:
    """What a tree's operators cost per row, in additions."""
    total = 0.0
    for at in range(len(tree)):
        total += COST[tree[at]["op"]]
    return total


def constant(value: float) -> Tree:
    return np.array([(CONSTANT, 0, 1, 0, 0.0, value)], NODE)


def variable(column: int, scale: float = 1.0, shift: float = 0.0) -> Tree:
    return np.array([(VARIABLE, 0, 1, column, scale, shift)], NODE)


def combine(name: str, *children: Tree, scale: float = 1.0, shift: float = 0.0) -> Tree:
    """The tree that applies the named operator, or `tag`, to some trees."""
    height = min(1 + max(int(child[-1]["height"]) for child in children), 255)
    root = (CODES[name], height, 1 + sum(map(len, children)), 0, scale, shift)
    return np.concatenate([*children, np.array([root], NODE)], dtype=NODE)


def join_features(features: Sequence[Tree]) -> Tree:
    """A tree that has these features, in order. With none it is empty."""
    if len(features) < 2:
        return features[0] if features else np.zeros(0, NODE)
    middle = len(features) // 2
    return combine("tag", join_features(features[:middle]), join_features(features[middle:]))


def split_features(tree: Tree) -> list[Tree]:
    roots = np.empty(len(tree), np.int64)
    return [tree[root + 1 - int(tree[root]["size"]) : root + 1] for root in roots[: find_features(tree, roots)]]
