"""Is the clock sound? Rank correlations on the paper's problems: `python -m benchmarks.clock [SEEDS]`."""

import sys

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from benchmarks.measuring import print_table
from benchmarks.offspring import offspring
from benchmarks.paper_cells import PROBLEMS, final_population, sample_of
from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.timing import fit_forest, readings
from racegp.search.methods import resolve
from racegp.search.population import member_model
from racegp.search.task import Task
from racegp.study.cores import settle
from racegp.trees.nodes import plant

READINGS = 15
COMPARISONS = {
    "Two single readings": ("first", "second"),
    "`cost` and one reading": ("cost", "first"),
    f"`cost` and the median of {READINGS}": ("cost", "median"),
}


def times(trees, sample):
    rows, forest = make_rows(*sample.train), plant(trees)
    read, cost = readings(make_fitter(rows, True), forest, READINGS), fit_forest(make_fitter(rows, False), forest)
    return pd.DataFrame({"first": read[0], "second": read[1], "median": np.median(read, axis=0), "cost": cost["time"]})


def final_times(problem, seed):
    sample = sample_of(problem, seed)
    population = final_population("std", {}, sample, seed)
    return times([member_model(population, slot).tree for slot in range(len(population.members))], sample)


def offspring_times(problem):
    sample = sample_of(problem, 0)
    return times(offspring(resolve("std", {}), Task(*sample.train, 0))[::30], sample)


def describe(name, tables):
    spread = np.median([table["median"].std() / table["median"].mean() for table in tables])
    cells = []
    for one, other in COMPARISONS.values():
        correlations = [spearmanr(table[one], table[other]).statistic for table in tables]
        cells.append(f"{np.median(correlations):.3f} ({min(correlations):.2f})")
    return [name, f"{spread:.0%}", *cells]


def main(seeds=10):
    placement = settle(1, 1)
    finals = [[final_times(problem, seed) for seed in range(int(seeds))] for problem in PROBLEMS]
    rows = [
        describe("One run's offspring", [offspring_times(problem) for problem in PROBLEMS]),
        describe("A problem's final populations", [pd.concat(runs) for runs in finals]),
        describe("One final population", [run for runs in finals for run in runs]),
    ]
    print_table(["Trees", "Spread of their times", *COMPARISONS], rows)
    print(
        f"Medians, and the least in brackets. Pinned: {placement.pinned}; priority raised: {placement.priority_raised}."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
