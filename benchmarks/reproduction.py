"""The paper's Table 3 beside a finished study's: `python -m benchmarks.reproduction results/paper`."""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.measuring import print_table
from racegp.study.analysis.comparisons import ALPHA, holm, paired_test
from racegp.study.analysis.reaching import reaching_runs
from racegp.study.analysis.study import Study
from racegp.study.analysis.tables import heading
from racegp.study.results import load_results

MEASURES = ("test_fitness", "train_fitness", "size", "eval_time", "features")
# Sambo et al. (GECCO 2021), Table 3: of ten problems, those on which the first method was significantly better.
PAPER = {
    ("tc", "std"): (9, 0, 10, 10, 10),
    ("tc", "bc"): (7, 0, 9, 10, 10),
    ("tc", "apgp"): (6, 0, 10, 10, 10),
    ("tc", "ar2"): (6, 6, 1, 3, 1),
    ("apgp", "std"): (9, 0, 10, 10, 10),
    ("apgp", "bc"): (7, 6, 0, 0, 0),
    ("apgp", "tc"): (4, 9, 0, 0, 0),
    ("apgp", "ar2"): (6, 8, 0, 0, 0),
}


def table_3(study):
    wins = study.summary.set_index(["method", "against", "measure", "unit"])["wins"]

    def counts(pair, measure, published):
        return f"{published} / {wins[*pair, measure, 'pooled']} / **{wins[*pair, measure, 'runs']}**"

    rows = [
        [*(f"`{name}`" for name in pair), *(counts(pair, *entry) for entry in zip(MEASURES, published, strict=True))]
        for pair, published in PAPER.items()
    ]
    print_table(["Method", "Against", *map(heading, MEASURES)], rows, names=2)


def methods_table(study):
    runs, reaching = study.runs.groupby("method"), reaching_runs(study, "std").groupby("Method")["evaluations"]
    ranks = {name: study.medians(name).rank(axis="columns", ascending=False).mean() for name in MEASURES[:2]}
    columns = {
        "Size": runs["size"].mean().map("{:.0f}".format),
        "Features": runs["features"].mean().map("{:.0f}".format),
        "Rank, training": ranks["train_fitness"].map("{:.1f}".format),
        "Rank, test": ranks["test_fitness"].map("{:.1f}".format),
        "Median test R²": study.medians("test_r2").median().map("{:.2f}".format),
        "Test R² below 0": runs["test_r2"].agg(lambda scores: f"{(scores < 0).mean():.0%}"),
        "Never reach `std`": reaching.agg(lambda evaluations: f"{evaluations.isna().mean():.0%}"),
    }
    rows = [[f"`{name}`", *(column[name] for column in columns.values())] for name in study.evolving]
    print_table(["Method", *columns], rows)


def early_stopping(study):
    """APGP beside `std` stopped at the first generation that trains as well, which looks at no test row."""
    verdicts = []
    for cells in study.cells.values():
        pairs = []
        for seed, cell in cells["apgp"].items():
            last, history = cell.history[-1], cells["std"][seed].history
            reached = history[history["train_fitness"] >= last["train_fitness"]]
            pairs.append((last, reached[0] if len(reached) else history[-1]))
        apgp, stopped = np.array(pairs).T
        test = paired_test(apgp["test_fitness"], stopped["test_fitness"])
        verdicts.append((test.p_value, test.effect_size, stopped["generation"].mean(), stopped["size"].mean()))
    p_values, effects, generations, sizes = np.array(verdicts).T
    better, worse = ((holm(p_values) < ALPHA) & (sign * effects > 0) for sign in (1, -1))
    print(f"`std` reaches APGP's final training fitness in generation {generations.mean():.0f} on average,", end=" ")
    print(f"at a size of {sizes.mean():.0f}. Against `std` stopped there, APGP has better test fitness", end=" ")
    print(f"on {better.sum()} problems and worse on {worse.sum()}.")


def main(folder="results/paper"):
    results = load_results(folder)
    study = Study(replace(results, cells=[cell for cell in results.cells if cell.has_population]))
    table_3(study)
    methods_table(study)
    early_stopping(study)


if __name__ == "__main__":
    main(*sys.argv[1:])
