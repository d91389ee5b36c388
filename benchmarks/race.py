"""What does APGP's race do, beyond delaying every child? `python -m benchmarks.race [SEEDS]`."""

import sys

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.measuring import print_table
from benchmarks.paper_cells import PROBLEMS, final_means, sample_of

CONCURRENCIES = (2, 10, 50, 100, 250, 500)
COST = {"workers": 1, "clock": "cost"}
VARIANTS = {
    "std": COST | {"concurrency": 1},
    **{
        f"{n} {delays}": COST | {"concurrency": n, "delays": delays}
        for n in CONCURRENCIES
        for delays in ("own", "others")
    },
    "measured": {"workers": 1},
    "measured control": {"workers": 1, "delays": "others"},
    "2 workers": {"workers": 2},
    "4 workers": {"workers": 4},
    "literal 2": {"workers": 2, "concurrency": 2},
    "literal 16": {"workers": 16, "concurrency": 16},
}


def run_all(seeds):
    rows = [
        {"problem": problem, "seed": seed, "variant": name} | final_means("apgp", options, sample, seed)
        for seed in range(seeds)
        for problem in PROBLEMS
        for sample in [sample_of(problem, seed)]
        for name, options in VARIANTS.items()
    ]
    return pd.DataFrame(rows).pivot(index=["problem", "seed"], columns="variant")


def change(runs, measure, variant, reference):
    """The geometric mean of the ratio on the same split, with half of its 95% interval."""
    logs = np.log(runs[measure, variant] / runs[measure, reference])
    ratio, margin = np.exp(logs.mean()), logs.sem() * stats.t.ppf(0.975, len(logs) - 1)
    return f"{100 * (ratio - 1):+.0f} ± {100 * ratio * margin:.0f}%".replace("-", "−")


def fitter_share(runs, variant, reference):
    return f"{(runs['test_fitness', variant] > runs['test_fitness', reference]).mean():.0%}"


def print_race(runs):
    pairs = {str(n): (f"{n} own", f"{n} others") for n in CONCURRENCIES}
    pairs["250, `measured`"] = "measured", "measured control"
    rows = [["1", *[f"{runs['size', 'std'].mean():.0f}"] * 2, *"––––"]]
    for name, (race, control) in pairs.items():
        sizes = [f"{runs['size', variant].mean():.0f}" for variant in (control, race)]
        changes = [change(runs, measure, race, control) for measure in ("size", "eval_time")]
        rows.append([name, *sizes, *changes, fitter_share(runs, control, "std"), fitter_share(runs, race, control)])
    columns = ["Concurrency", "Control's size", "APGP's size", "Race: size", "Race: time"]
    print_table([*columns, "Control beats `std`", "APGP beats control"], rows)


def print_workers(runs):
    pairs = {f"250 lanes, {n} workers against 1": (f"{n} workers", "measured") for n in (2, 4)}
    pairs |= {f"{n} workers of one lane against `std`": (f"literal {n}", "std") for n in (2, 16)}
    rows = [
        [name, *(change(runs, measure, *pair) for measure in ("size", "eval_time")), fitter_share(runs, *pair)]
        for name, pair in pairs.items()
    ]
    print_table(["Comparison", "Size", "Time", "Better test fitness"], rows)


def main(seeds=10):
    runs = run_all(int(seeds))
    print_race(runs)
    print_workers(runs)


if __name__ == "__main__":
    main(*sys.argv[1:])
