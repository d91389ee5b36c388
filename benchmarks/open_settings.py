"""Do the settings that the paper leaves open change its Table 3? `python -m benchmarks.open_settings [SEEDS]`."""

import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.paper_cells import PROBLEMS, final_population, sample_of
from benchmarks.reproduction import MEASURES, PAPER
from racegp.evaluation import clocks
from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.timing import fit_forest
from racegp.search.population import member_model
from racegp.study.analysis.comparisons import ALPHA, LABELS, MORE_IS_BETTER, pooled_test
from racegp.study.scoring import Scorer
from racegp.trees.nodes import operator_cost, plant

CLAIMS = (
    ("tc", "std", "test_fitness"),
    ("tc", "bc", "test_fitness"),
    ("tc", "bc", "size"),
    ("tc", "apgp", "size"),
    ("apgp", "bc", "test_fitness"),
    ("apgp", "bc", "train_fitness"),
    ("apgp", "bc", "size"),
)
METHODS = ("std", "bc", "tc", "apgp")
# Options for every method, APGP's concurrency, and a factor on what the cost clock charges for least squares.
VARIANTS = {
    "Our settings": ({}, 250, 1),
    "Initial size 30": ({"initial_size": 30}, 250, 1),
    "No mutation": ({"mutation": 0}, 250, 1),
    "Concurrency 25": ({}, 25, 1),
    "Least squares free": ({}, 250, 0),
    "Least squares ten times dearer": ({}, 250, 10),
}
_TREE_WORK = ("evaluation", "node")


def solving_share(population, sample):
    """Of the mean cost of one member in ten."""
    trees, rows = [member_model(population, slot).tree for slot in range(0, 500, 10)], make_rows(*sample.train)
    per_evaluation, per_node = (clocks.UNIT_COSTS[name] for name in _TREE_WORK)
    rest = sum(per_evaluation + per_node * len(tree) + len(rows.target) * operator_cost(tree) for tree in trees)
    return 1 - rest / fit_forest(make_fitter(rows, False), plant(trees))["time"].sum()


def run_variant(name, seeds):
    (options, concurrency, _), wins, shares = VARIANTS[name], dict.fromkeys(CLAIMS, 0), []
    for problem in PROBLEMS:
        members = {method: [] for method in METHODS}
        for seed in range(seeds):
            sample = sample_of(problem, seed)
            for method in METHODS:
                lanes = {"clock": "cost", "workers": 1, "concurrency": concurrency if method == "apgp" else 1}
                population = final_population(method, options | lanes, sample, seed)
                members[method].append(Scorer(sample).members(population, 1))
                shares += [solving_share(population, sample)] if method == "std" else []
        for method, against, measure in CLAIMS:
            test = pooled_test(*(np.concatenate(members[side])[measure] for side in (method, against)), seeds)
            better = (test.effect_size > 0) == (measure in MORE_IS_BETTER)
            wins[method, against, measure] += test.p_value < ALPHA and better
    return [name, f"{abs(np.mean(shares)):.0%}", *wins.values()]


def run_with_other_clock(name, seeds):
    """Kernels take the clock's figures as they are compiled, so this needs a new process and a cache of its own."""
    factor = VARIANTS[name][2]
    clocks._UNIT_COSTS = tuple(
        cost * (1.0 if work in _TREE_WORK else factor) for work, cost in clocks.UNIT_COSTS.items()
    )
    return run_variant(name, seeds)


def in_new_process(name, seeds):
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, RACEGP_CACHE=cache),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(run_with_other_clock, name, seeds).result()


def main(seeds=10):
    rows = [
        ["The paper", "–", *(PAPER[method, against][MEASURES.index(measure)] for method, against, measure in CLAIMS)]
    ]
    rows += [
        (run_variant if factor == 1 else in_new_process)(name, int(seeds)) for name, (*_, factor) in VARIANTS.items()
    ]
    claims = [f"`{method}` over `{against}`: {LABELS[measure]}" for method, against, measure in CLAIMS]
    print_table(["Variant", "Least squares' share", *claims], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
