"""Do the engine and the DEAP version evolve alike? `python -m benchmarks.deap_check [SEEDS]`; it takes minutes."""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.deap_peer import METHODS, Run
from benchmarks.paper_cells import final_means, print_table, sample_of

PROBLEMS = ("1027_ESL", "207_autoPrice")
REPEATS = 8  # the engine's runs on each split, since they cost so little


def deap_means(method, sample, seed):
    run = Run(method, *sample.train, seed).evolve()
    solving = sum(member.solving_time for member in run.members) / sum(member.time for member in run.members)
    return run.means(*sample.test) | {"solving": solving, "waited": run.waited / run.arrived}


def runs(seeds):
    for problem in PROBLEMS:
        for seed in range(seeds):
            sample = sample_of(problem, seed)
            ours = [
                {"version": "engine", "method": method} | final_means(method, {"workers": 1}, sample, 1000 * seed + run)
                for method in METHODS
                for run in range(REPEATS)
            ]
            theirs = [
                {"version": "DEAP", "method": method} | deap_means(method, sample, seed)
                for method in (*METHODS, "apgp-threads")
            ]
            table = pd.DataFrame(ours + theirs)
            standard = table[(table["version"] == "engine") & (table["method"] == "std")]
            for measure in ("train_fitness", "test_fitness"):
                table[measure] = 100 * (table[measure] / standard[measure].mean() - 1)
            yield table


def with_error(values, form):
    return f"{values.mean():{form}} ± {values.sem():{form.lstrip('+')}}".replace("-", "−")


def main(seeds=4):
    with threadpool_limits(1):
        table = pd.concat(runs(int(seeds)))
    forms = {"size": ".0f", "features": ".0f", "train_fitness": "+.1f", "test_fitness": "+.1f"}
    rows = [
        [f"`{method}`", version, len(group), *(with_error(group[measure], form) for measure, form in forms.items())]
        for method, versions in table.groupby("method", sort=False)
        for version, group in versions.groupby("version", sort=False)
    ]
    print_table(["Method", "Version", "Runs", "Size", "Features", "Training (%)", "Test (%)"], rows, names=2)
    deap = table[table["version"] == "DEAP"].groupby("method")[["solving", "waited"]].agg(np.mean)
    print(f"In DEAP, least squares takes {deap['solving']['std']:.0%} of the time of std's final models.")
    print(f"Others arrive while a child is evaluated: {deap['waited']['apgp']:.0f} on 250 lanes,", end=" ")
    print(f"and {deap['waited']['apgp-threads']:.0f} on 250 Python threads.")


if __name__ == "__main__":
    main(*sys.argv[1:])
