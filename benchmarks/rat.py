"""RAT against full evaluation on the Gudermannian at 100,000 cases: `python -m benchmarks.rat [SEEDS]`.

The settings are those of config/rat.yaml. The target is a saving of 72 in CPU time, with quality no worse.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.measuring import print_table, timed
from racegp.data.problems import generate
from racegp.evaluation.prediction import Predictor
from racegp.search.methods import resolve, search
from racegp.search.task import Task
from racegp.study.planning import plan_file

ROWS, FRESH_ROWS = 100_000, 10_000
METHODS = ("full", "paper", "rat")


def measure(settings, seeds):
    """CPU seconds, cases per individual, and the returned model's fitness on fresh points, for each seed."""
    data = generate("gudermannian", ROWS + FRESH_ROWS, 0.0)
    search("rat", settings, Task(data.inputs[:100], data.target[:100], 0))  # loads the kernels
    for seed in range(seeds):
        outcome, seconds = timed(search, "rat", settings, Task(data.inputs[:ROWS], data.target[:ROWS], seed))
        misses = Predictor(outcome.best.model)(data.inputs[ROWS:]) - data.target[ROWS:]
        fitness = np.nan_to_num(1 / (1 + np.sqrt(np.mean(misses**2))))
        yield seconds, outcome.counts["cases"] / outcome.counts["evaluations"], fitness


def main(seeds=30):
    methods = plan_file(Path(__file__).parents[1] / "config/rat.yaml").methods
    # The methods take turns, so that all share a busy spell.
    turns = zip(*(measure(resolve("rat", methods[name].settings), seeds) for name in METHODS), strict=True)
    runs = dict(zip(METHODS, np.array([*turns]).transpose(1, 2, 0), strict=True))
    rows = []
    for name, (seconds, cases, fitness) in runs.items():
        gains, saving = fitness - runs["full"][2], runs["full"][0].sum() / seconds.sum()
        against = f"{gains.mean():+.3f} ± {stats.sem(gains) * stats.t.ppf(0.975, seeds - 1):.3f}" * (name != "full")
        rows.append(
            [
                name,
                f"{1e3 * seconds.mean():.1f}",
                f"{saving:.0f}",
                f"{cases.mean():,.0f}",
                f"{fitness.mean():.3f}",
                against,
            ]
        )
    print_table(
        ["Method", "CPU ms per run", "Saving", "Cases per individual", "Test fitness", "Against full (95% interval)"],
        rows,
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
