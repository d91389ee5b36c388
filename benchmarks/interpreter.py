"""The interpreter, in float64, beside Operon's `EvaluateTrees`, in float32, on the same random trees and one thread."""

import numpy as np
import pyoperon

from benchmarks.measuring import keep_to_one_core, least_seconds, print_table, run_parts, run_python
from racegp.evaluation.interpreter import as_columns, evaluate_forest, make_stack
from racegp.simd import aligned_zeros
from racegp.trees.generation import distinct_trees, make_grammar
from racegp.trees.nodes import first_child, plant
from racegp.trees.operators import ARITY, CONSTANT, NAMES, VARIABLE
from racegp.trees.randomness import random_state

COLUMNS, SIZES = 10, (11, 31, 51, 71, 91)
ARITHMETIC = ("add", "sub", "mul", "div")
OPERATOR_SETS = {"Arithmetic": ARITHMETIC, "With `sin` and `cos`": (*ARITHMETIC, "sin", "cos")}
TREES_BY_ROWS = {400: 1000, 100_000: 200, 1_000_000: 50}


def random_trees(operators, count):
    """Each variable has a weight, as Operon's do."""
    grammar, rng = make_grammar(operators, COLUMNS), np.random.default_rng(0)
    trees = [
        tree for size in SIZES for tree in distinct_trees(grammar, random_state(size), count // len(SIZES), size, False)
    ]
    for tree in trees:
        tree["scale"] = np.where(tree["op"] == VARIABLE, rng.uniform(0.5, 1.5, len(tree)), tree["scale"])
    return trees


def operon_nodes(tree, at, hashes):
    """Operon's postfix order has the first operand last."""
    op, column, scale, shift = tree[["op", "column", "scale", "shift"]][at].tolist()
    if op == CONSTANT:
        return [pyoperon.Node.Constant(shift)]
    if op == VARIABLE:
        node = pyoperon.Node(pyoperon.NodeType.Variable, hashes[column])
        node.Value = scale
        return [node]
    children = (at - 1, first_child.py_func(tree, at))[: ARITY[op]]
    below = [node for child in children for node in operon_nodes(tree, child, hashes)]
    return [*below, getattr(pyoperon.Node, NAMES[op].title())()]


def compare(operators, rows, count):
    """Billions of node-rows a second, ours and Operon's."""
    table, trees = np.random.default_rng(1).uniform(1, 2, (rows, COLUMNS)), random_trees(operators, count)
    forest, inputs, stack = plant(trees), as_columns(table), make_stack()
    single = np.asfortranarray(table, np.float32)  # Operon keeps no reference to it
    dataset = pyoperon.Dataset(single)
    hashes = {variable.Index: variable.Hash for variable in dataset.Variables}
    translated = [pyoperon.Tree(operon_nodes(tree, len(tree) - 1, hashes)).UpdateNodes() for tree in trees]
    ours, theirs = aligned_zeros(count, inputs.shape[1]), np.zeros(count * rows, np.float32)
    seconds = least_seconds(
        lambda: evaluate_forest(forest, inputs, stack, ours),
        lambda: pyoperon.EvaluateTrees(translated, dataset, pyoperon.Range(0, rows), theirs, 1),
        rounds=30 if rows < 1000 else 5,
    )
    agreement = np.isclose(ours[:, :400], theirs.reshape(count, rows)[:, :400], rtol=1e-2, atol=1e-2).mean()
    assert agreement > 0.9, "The two did not evaluate the same expressions."
    return len(forest.nodes) * rows / seconds / 1e9


def native():
    keep_to_one_core()
    lines = []
    for name, operators in OPERATOR_SETS.items():
        for rows, count in TREES_BY_ROWS.items():
            ours, theirs = compare(operators, rows, count)
            lines.append([name, f"{rows:,}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}×"])
    print_table(["Operators", "Rows", "racegp", "Operon", "Ratio"], lines)


def avx2():
    """The same with kernels compiled for an x86 CPU that has no AVX-512."""
    target = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    output = run_python("-m", "benchmarks.interpreter", "native", **target).output
    print(output[output.index("|") :])


if __name__ == "__main__":
    run_parts(native, avx2)
