"""Do the engine and the DEAP version evolve alike? `python -m benchmarks.deap_check [SEEDS]`; it takes minutes."""

import sys

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.deap_peer import METHODS, Run
from benchmarks.measuring import print_table
from benchmarks.paper_cells import final_means, sample_of

PROBLEM = "1027_ESL"
REPEATS = 8  # the engine's runs on each split, since they cost so little


def deap_means(method, sample, seed):
    run = Run(method, *sample.train, seed).evolve()
    solving = sum(member.solving_time for member in run.members) / sum(member.time for member in run.members)
    return run.means(*sample.test) | {"solving": solving, "waited": run.waited / run.arrived}


def runs(seeds):
    for seed in range(seeds):
        sample = sample_of(PROBLEM, seed)
        for method in METHODS:
            for run in range(REPEATS):
                means = final_means(method, {"workers": 1}, sample, 1000 * seed + run)
                yield {"version": "engine", "method": method} | means
        for method in (*METHODS, "apgp-threads"):
            yield {"version": "DEAP", "method": method} | deap_means(method, sample, seed)


def with_error(values, form):
    return f"{values.mean():{form}} ± {values.sem():{form}}"


def main(seeds=3):
    with threadpool_limits(1):
        table = pd.DataFrame(runs(int(seeds)))
    forms = {"size": ".0f", "features": ".0f", "train_fitness": ".3f"}
    rows = [
        [f"`{method}`", version, len(group), *(with_error(group[measure], form) for measure, form in forms.items())]
        for method, versions in table.groupby("method", sort=False)
        for version, group in versions.groupby("version", sort=False)
    ]
    print_table(["Method", "Version", "Runs", "Size", "Features", "Training fitness"], rows, names=2)
    deap = table[table["version"] == "DEAP"].groupby("method")[["solving", "waited"]].mean()
    print(f"In DEAP, least squares takes {deap['solving']['std']:.0%} of the time of std's final models.")
    print(f"Others arrive while a child is evaluated: {deap['waited']['apgp']:.0f} on 250 lanes,", end=" ")
    print(f"and {deap['waited']['apgp-threads']:.0f} on 250 Python threads.")


if __name__ == "__main__":
    main(*sys.argv[1:])
