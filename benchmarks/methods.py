"""Every method through the estimator, beside LightGBM, on tables of many shapes that no setting was chosen on."""

import json
import time

import numpy as np

from benchmarks.measuring import print_table, run_python

METHODS = ("anneal", "std", "bc", "tc", "ar2", "apgp", "rat", "LightGBM")
SHAPES = ((100, 2), (1000, 20), (1000, 1000), (10_000, 100), (1_000_000, 10))
TEST_ROWS = 5000
# The first paper's methods read every row for every child, so their full budget would take minutes on this many.
LONG_TABLE, SHORT_BUDGET, STEADY_STATE = 1_000_000, 1000, ("std", "bc", "tc", "ar2", "apgp")


def make_table(rows, columns, seed):
    """Up to four columns matter, and noise is a tenth of the variance."""
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(0.5, 3, (rows, columns))
    a, b, c, d = (inputs[:, column % columns] for column in range(4))
    signal = a * np.log1p(b) + 2 / (1 + (c - 1.5) ** 2) + np.maximum(d, 2)
    return inputs, signal + signal.std() / 3 * rng.normal(size=rows)


def make_model(method, rows):
    if method == "LightGBM":
        from lightgbm import LGBMRegressor

        return LGBMRegressor(n_jobs=1, verbose=-1)
    from racegp import RaceRegressor

    budget = SHORT_BUDGET if rows >= LONG_TABLE and method in STEADY_STATE else None
    return RaceRegressor(method=method, max_evaluations=budget, random_state=0)


def fit_here(method, rows, columns, warm):
    if warm:
        make_model(method, LONG_TABLE).fit(*make_table(50, 2, 0))
    table, model = make_table(rows, columns, 0), make_model(method, rows)
    started = time.perf_counter()
    model.fit(*table)
    print(json.dumps([time.perf_counter() - started, model.score(*make_table(TEST_ROWS, columns, 1))]))


def measure(method, shape, warm=True, cold=False):
    """The new process's usage, its fit's seconds, and the test R2."""
    code = f"from benchmarks.methods import fit_here; fit_here({method!r}, *{shape}, {warm})"
    usage = run_python("-W", "ignore", "-c", code, cold=cold)
    return usage, *json.loads(usage.output.splitlines()[-1])


def start_up(method):
    measure(method, SHAPES[0])  # compiles, if need be
    usages = [measure(method, SHAPES[0], warm=False, cold=cold)[0] for cold in (True, False)]
    return [f"{usage.seconds:.1f} s, {usage.peak_mb:,.0f} MB" for usage in usages]


def describe(usage, seconds, score):
    return f"{seconds:.2f} s, {usage.peak_mb:,.0f} MB, {score:.3f}"


def main():
    print_table(
        ["A whole script, 100 × 2", "Cold", "Warm"],
        [[method, *start_up(method)] for method in ("anneal", "std", "rat", "LightGBM")],
    )
    print_table(
        ["Fit, peak memory, test R2", *(f"{rows:,} × {columns:,}" for rows, columns in SHAPES)],
        [[method, *(describe(*measure(method, shape)) for shape in SHAPES)] for method in METHODS],
    )


if __name__ == "__main__":
    main()
