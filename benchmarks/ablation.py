"""Does penalising evaluation time beat penalising size, or nothing? The default search with each, on SRBench's tables.

Each arm's weight is chosen on splits of its own, and the arms are then compared on SRBench's. Tables of over 1,000 rows
are left out: any of the penalties is slight beside their evidence.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.stats import wilcoxon

from benchmarks.measuring import print_table
from benchmarks.tables import SEEDS, TABLES, r2, split, sympy_nodes, table, timed_fit

WEIGHTS = {"time": (0.5, 1, 2, 4), "size": (0.5, 1, 2, 4), "none": (1,)}
TUNING_SEEDS = (0, 1)


def measure(penalty, weight, seeds, name):
    """Medians over the seeds of test R2, sympy nodes and the cost of a prediction."""
    results = []
    for seed in seeds:
        train, test = split(name, seed)
        model = timed_fit(*train, random_state=seed, settings={"penalty": penalty, "penalty_weight": weight})[0]
        cost = model.formula_.front[model.formula_.chosen].cost
        results.append((r2(model.predict(test.inputs), test.target), sympy_nodes(model.sympy()), cost))
    return np.median(results, axis=0)


def log_error(results):
    return np.log(np.clip(1 - results[:, 0], 1e-3, 2))


def main():
    names = [name for name in TABLES if len(table(name)[1]) <= 1000]
    with ProcessPoolExecutor() as pool:

        def arm(penalty, weight, seeds):
            return np.array(list(pool.map(partial(measure, penalty, weight, seeds), names)))

        chosen = {
            penalty: min(weights, key=lambda weight: log_error(arm(penalty, weight, TUNING_SEEDS)).mean())
            for penalty, weights in WEIGHTS.items()
        }
        results = {penalty: arm(penalty, weight, SEEDS[:5]) for penalty, weight in chosen.items()}
    rows = []
    for penalty, result in results.items():
        change, (_, size, cost) = log_error(result) - log_error(results["time"]), np.median(result, axis=0)
        test = ["", "", ""]
        if change.any():
            test = [f"{np.expm1(change.mean()):+.1%}", (change < 0).sum(), f"{wilcoxon(change).pvalue:.2f}"]
        rows.append([f"`{penalty}`", "" if penalty == "none" else chosen[penalty], *test, f"{size:.0f}", f"{cost:.0f}"])
    against = ["Test error against `time`", f"Better than `time`, of {len(names)}", "p"]
    print_table(["Penalty", "Weight", *against, "Size", "Cost"], rows)


if __name__ == "__main__":
    main()
