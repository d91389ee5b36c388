"""The default search beside Operon at a million evaluations, on SRBench's tables and splits.

`accuracy` takes about an hour the first time, and keeps Operon's results in results/operon.csv.
`speed` times both afresh.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.operon_peer import run_operon
from benchmarks.tables import SEEDS, TABLES, r2, split, sympy_nodes, table, timed_fit

KEPT = Path("results/operon.csv")


def operon_result(name, seed):
    kept = pd.read_csv(KEPT) if KEPT.exists() else pd.DataFrame(columns=["table", "seed", "r2", "size"])
    if not (found := kept.query("table == @name and seed == @seed")).empty:
        return found["r2"].item(), found["size"].item()
    train, test = split(name, seed)
    predictions, _, size = run_operon(*train, test.inputs, seed)
    kept.loc[len(kept)] = name, seed, r2(predictions, test.target), size
    kept.to_csv(KEPT, index=False)
    return operon_result(name, seed)


def our_result(name, seed):
    train, test = split(name, seed)
    model = timed_fit(*train, random_state=seed)[0]
    return r2(model.predict(test.inputs), test.target), sympy_nodes(model.sympy())


def accuracy():
    seeds = {name: SEEDS[: 1 if len(table(name)[1]) > 10_000 else 2] for name in TABLES}
    ours, theirs = (
        np.array([np.median([result(name, seed) for seed in seeds[name]], axis=0) for name in TABLES])
        for result in (our_result, operon_result)
    )
    wins = ours[:, 0] > theirs[:, 0]
    print("| | Better test R2 on | Median R2 | Median size |\n|---|---:|---:|---:|")
    for name, results, won in (("racegp", ours, wins), ("Operon", theirs, ~wins)):
        score, size = np.median(results, axis=0)
        print(f"| {name} | {won.sum()} tables ({won.mean():.0%}) | {score:.3f} | {size:.0f} |")
    print()


def speed():
    """On the tables at these quantiles of the number of rows."""
    by_rows = sorted(TABLES, key=lambda name: len(table(name)[1]))
    print("| Table | Training rows | Operon, CPU s | racegp, CPU s | Ratio |\n|---|---:|---:|---:|---:|")
    for quantile in (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.84):
        name = by_rows[int(quantile * len(by_rows))]
        train, test = split(name, SEEDS[0])
        theirs, ours = run_operon(*train, test.inputs, SEEDS[0])[1], timed_fit(*train, random_state=SEEDS[0])[1]
        print(f"| {name} | {len(train.target):,} | {theirs:.1f} | {ours:.2f} | {theirs / ours:.0f} |")


if __name__ == "__main__":
    for part in (accuracy, speed):
        if len(sys.argv) == 1 or part.__name__ in sys.argv:
            part()
