"""The default search beside Operon at a million evaluations, on SRBench's tables and splits.

`accuracy` takes about twenty minutes of CPU time at first, and keeps Operon's results in results/operon.
`speed` times both afresh.
"""

import numpy as np
from joblib import Memory, Parallel, delayed

from benchmarks.measuring import print_table, run_parts
from benchmarks.operon_peer import run_operon
from benchmarks.tables import SEEDS, TABLES, r2, split, sympy_nodes, table, timed_fit

BUDGETS = (100_000, 50_000, 20_000, 10_000, 5000, 2000, 1000)


@Memory("results/operon", verbose=0).cache
def operon_result(name, seed):
    train, test = split(name, seed)
    predictions, _, size = run_operon(*train, test.inputs, seed)
    return r2(predictions, test.target), size


def our_result(name, seed):
    train, test = split(name, seed)
    model = timed_fit(*train, random_state=seed)[0]
    return r2(model.predict(test.inputs), test.target), sympy_nodes(model.sympy())


def median_over_splits(result, name):
    return np.median([result(name, seed) for seed in SEEDS[:2]], axis=0)


def accuracy():
    """On the tables of at most 1,000 rows: on the others, one run of Operon takes minutes."""
    names = [name for name in TABLES if len(table(name)[1]) <= 1000]
    ours, theirs = (
        np.array(Parallel(-1, batch_size=1)(delayed(median_over_splits)(result, name) for name in names))
        for result in (our_result, operon_result)
    )
    wins = ours[:, 0] > theirs[:, 0]
    rows = []
    for name, results, won in (("racegp", ours, wins), ("Operon", theirs, ~wins)):
        score, size = np.median(results, axis=0)
        rows.append([name, f"{won.sum()} tables ({won.mean():.0%})", f"{score:.3f}", f"{size:.0f}"])
    print_table(["", "Better test R2 on", "Median R2", "Median size"], rows)


def seconds_to_reach(goal, train, test):
    """Of the least budget from which every larger one, up to the default, scores at least `goal`."""
    least = np.inf
    for budget in (None, *BUDGETS):
        model, seconds = timed_fit(*train, random_state=SEEDS[0], max_evaluations=budget)
        if r2(model.predict(test.inputs), test.target) < goal:
            break
        least = seconds
    return least


def speed():
    """On every third table by rows, up to 10,000."""
    names = sorted((name for name in TABLES if len(table(name)[1]) <= 10_000), key=lambda name: len(table(name)[1]))
    rows, ratios = [], []
    for name in names[::3]:
        train, test = split(name, SEEDS[0])
        predictions, theirs, _ = run_operon(*train, test.inputs, SEEDS[0])
        ours, reached = (
            timed_fit(*train, random_state=SEEDS[0])[1],
            seconds_to_reach(r2(predictions, test.target), train, test),
        )
        ratios.append((theirs / ours, theirs / reached))
        sooner = f"{theirs / reached:,.0f}×" if reached < np.inf else "never"
        rows.append([name, f"{len(train.target):,}", f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.0f}×", sooner])
    rows.append(["Median", "", "", "", *(f"{ratio:.0f}×" for ratio in np.median(ratios, axis=0))])
    print_table(
        ["Table", "Training rows", "Operon, CPU s", "racegp, CPU s", "Faster by", "As accurate, sooner by"], rows
    )


if __name__ == "__main__":
    run_parts(accuracy, speed)
