"""Slow, obvious counterparts of the engine's kernels, and the inputs that the engine's tests share."""

from typing import NamedTuple

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from racegp.evaluation.interpreter import as_columns, evaluate, make_stack
from racegp.search.methods import resolve, search
from racegp.search.task import Task
from racegp.trees.nodes import combine, constant, variable
from racegp.trees.operators import ARITY, NAMES

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

NUMPY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "sin": np.sin,
    "cos": np.cos,
    "square": np.square,
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "pow": np.power,
    "abs": np.abs,
    "tanh": np.tanh,
}


class Nested(NamedTuple):
    name: str
    children: tuple
    column: int
    scale: float
    shift: float


def nested(tree):
    """Read a flat tree by arity alone, and check the sizes, heights and tag rule against what was read."""
    stack = []
    for node in tree:
        name, below = NAMES[node["op"]], [stack.pop() for _ in range(ARITY[node["op"]])][::-1]
        children = tuple(child for child, _, _ in below)
        size, height = 1 + sum(size for _, size, _ in below), max((1 + height for _, _, height in below), default=0)
        assert (node["size"], node["height"]) == (size, height)
        assert name == "tag" or all(child.name != "tag" for child in children)
        stack.append((Nested(name, children, int(node["column"]), node["scale"], node["shift"]), size, height))
    [(root, _, _)] = stack
    return root


def features_of(node):
    return [feature for child in node.children for feature in features_of(child)] if node.name == "tag" else [node]


def values_of(node, table):
    with np.errstate(all="ignore"):
        if node.children:
            inner = NUMPY[node.name](*(values_of(child, table) for child in node.children))
        else:
            inner = table[:, node.column] if node.name == "variable" else np.zeros(len(table))
        return node.scale * inner + node.shift


def interpreted(tree, table):
    columns = as_columns(table)
    out = np.zeros(columns.shape[1])
    evaluate(tree, columns, 0, len(out), make_stack(), out)
    return out[: len(table)]


def rmse(errors, weights=None):
    return np.sqrt(np.average(errors**2, weights=weights))


def feature_trees(unary=("neg", "sin", "cos", "tanh", "abs"), binary=("add", "sub", "mul"), columns=3):
    """Features with inner constants. The default operators do not magnify rounding much."""
    number = st.integers(-8, 8).map(lambda quarters: quarters / 4)
    leaves = st.builds(constant, number) | st.builds(variable, st.integers(0, columns - 1), number, number)

    def parents(trees):
        one = st.builds(combine, st.sampled_from(unary), trees, scale=number, shift=number)
        return one | st.builds(combine, st.sampled_from(binary), trees, trees, scale=number, shift=number)

    return st.recursive(leaves, parents, max_leaves=8)


def noisy_task(rows=90, seed=0, **more):
    rng = np.random.default_rng(7)
    inputs = rng.uniform(1, 5, (rows, 4)) * [1, 1, 100, 0.01]
    target = inputs[:, 0] * np.sin(inputs[:, 1]) + inputs[:, 2] / 200 + rng.normal(0, 0.3, rows)
    return Task(inputs, target, seed, **more)


def run(method, task=None, **options):
    return search(method, resolve(method, {"population": 50, "max_evaluations": 1000, **options}), task or noisy_task())
