"""Fits the cost clock to this machine's measured times: `python -m benchmarks.calibrate`.

It prints the operators' costs (trees/operators.py) and the least squares' (evaluation/clocks.py) beside those in use.
"""

import numpy as np
from scipy.optimize import nnls
from sklearn.datasets import make_friedman1

from benchmarks.offspring import offspring
from racegp.evaluation.clocks import UNIT_COSTS, work_done
from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.timing import fit_forest
from racegp.search.methods import resolve
from racegp.search.task import Task
from racegp.trees.generation import distinct_trees, make_grammar
from racegp.trees.nodes import plant
from racegp.trees.operators import CODES, NAMES, OPERATORS
from racegp.trees.randomness import random_state

OPERATOR_ROWS = (64, 256, 512, 1024)
TABLE_SHAPES = ((64, 7), (128, 12), (256, 5), (384, 10), (512, 6), (832, 8))


def quiet_times(batches, rounds):
    """Each tree's time when undisturbed, for (rows, trees) pairs, which take turns so that all share a busy spell."""
    jobs = [(make_fitter(rows, True), plant(trees)) for rows, trees in batches]
    times = [np.concatenate([fit_forest(*job)["time"] for job in jobs]) for _ in range(rounds)]
    # Not the very least: a virtual machine's thread clock now and then reads short, even zero.
    return np.quantile(times, 0.1, axis=0)


def fit_relative(work, seconds, paid=0.0):
    """Non-negative prices that minimise the relative error, so that small trees count as much as large ones."""
    scaled = work / seconds[:, None]
    norms = np.linalg.norm(scaled, axis=0)
    return nnls(scaled / norms, 1 - paid / seconds)[0] / norms


def operator_counts(trees):
    codes = [CODES[operator.name] for operator in OPERATORS]
    return np.array([np.bincount(tree["op"], minlength=len(NAMES))[codes] for tree in trees])


def operator_seconds():
    """What each operator adds per row to random trees of it and `add`, apart from what any node adds."""
    trees = [
        tree
        for operator in OPERATORS
        for size in (5, 11, 21, 41)
        for tree in distinct_trees(make_grammar(["add", operator.name], 5), random_state(size), 25, size, False)
    ]
    trees = [trees[index] for index in np.random.default_rng(0).permutation(len(trees))]
    counts, sizes = operator_counts(trees), [len(tree) for tree in trees]
    work, batches = [], []
    for rows in OPERATOR_ROWS:
        table = np.random.default_rng(rows).uniform(0.5, 1.5, (rows, 6))
        batches.append((make_rows(table[:, :5], table[:, 5]), trees))
        work.append(np.column_stack([rows * counts, sizes, np.ones(len(trees)), np.full(len(trees), rows)]))
    return fit_relative(np.vstack(work), quiet_times(batches, 200))[: len(OPERATORS)]


def unit_seconds(per_operator):
    """What each kind of work takes in real runs' offspring, once the operators are paid for."""
    work, batches, paid = [], [], []
    for seed, (count, columns) in enumerate(TABLE_SHAPES * 2):
        inputs, target = make_friedman1(count, columns, noise=1.0, random_state=seed)
        trees = offspring(resolve("std", {}), Task(inputs, target, seed))[::25]
        rows = make_rows(inputs, target)
        fits = fit_forest(make_fitter(rows, False), plant(trees))
        for tree, fit in zip(trees, fits, strict=True):
            work.append(work_done.py_func(count, len(tree), fit["features"], fit["varying"]))
        batches.append((rows, trees))
        paid.append(count * operator_counts(trees) @ per_operator)
    work, seconds, paid = np.array(work), quiet_times(batches, 30), np.concatenate(paid)
    prices = fit_relative(work, seconds, paid)
    return prices, np.abs((work @ prices + paid) / seconds - 1)


def main():
    per_operator = operator_seconds()
    addition = per_operator[[operator.name for operator in OPERATORS].index("add")]
    per_unit, errors = unit_seconds(per_operator)
    in_use = {operator.name: operator.cost for operator in OPERATORS} | UNIT_COSTS
    print("| Work | Cost in use | Fitted here |\n|---|---:|---:|")
    for (name, cost), seconds in zip(in_use.items(), [*per_operator, *per_unit], strict=True):
        print(f"| {name} | {cost:g} | {seconds / addition:.3g} |")
    print(f"\nOne addition on one row takes {addition * 1e12:.0f} ps.", end=" ")
    print(f"The fit's median error on {len(errors):,} offspring is {np.median(errors):.1%}.")


if __name__ == "__main__":
    main()
