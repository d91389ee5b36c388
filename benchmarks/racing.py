"""Racing in the default search, on one core: against LightGBM, against no racing, and against a fixed subsample.

Name the parts to run, or none for all: lightgbm, unraced, subsample, scale.
"""

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

from benchmarks.measuring import keep_to_one_core, print_table, run_parts, run_python, timed
from benchmarks.tables import r2, table, timed_fit

LARGE_TABLES = ("197_cpu_act", "1193_BNG_lowbwt", "344_mv", "564_fried", "1203_BNG_pwLinear")


def friedman(rows, columns=10):
    """Training inputs, test inputs, training target, test target."""
    tested = min(rows, 200_000)
    inputs, target = make_friedman1(rows + tested, columns, noise=1, random_state=0)
    return inputs[:rows], inputs[rows:], target[:rows], target[rows:]


def large_problems():
    for name in LARGE_TABLES:
        yield name, train_test_split(*table(name), random_state=0)
    yield "Friedman 1", friedman(100_000)


def scored(problem, rows=None, seed=0, **parameters):
    inputs, test_inputs, target, test_target = problem
    chosen = np.random.default_rng(seed).permutation(len(target))[:rows] if rows else slice(None)
    model, seconds = timed_fit(inputs[chosen], target[chosen], random_state=seed, **parameters)
    return r2(model.predict(test_inputs), test_target), seconds


def lightgbm():
    from lightgbm import LGBMRegressor

    problem = inputs, test_inputs, target, test_target = friedman(10**6)
    peer, peer_seconds = timed(LGBMRegressor(n_jobs=1, verbose=-1).fit, inputs, target)
    results = {
        "LightGBM": (r2(peer.predict(test_inputs), test_target), peer_seconds),
        "racegp": np.median([scored(problem, seed=seed) for seed in range(3)], axis=0),
    }
    rows = [[name, f"{seconds:.2f}", f"{score:.4f}"] for name, (score, seconds) in results.items()]
    print_table(["A million rows", "CPU seconds", "Test R2"], rows)


def unraced():
    rows = []
    for name, problem in large_problems():
        (raced, seconds), (full, full_seconds) = scored(problem), scored(problem, racing=False)
        rows.append([name, f"{len(problem[0]):,}", f"{raced:.4f}", f"{full:.4f}", f"{full_seconds / seconds:.0f}×"])
    print_table(["Table", "Rows", "R2, racing", "R2, no racing", "Racing is faster by"], rows)


def subsample(seeds=3):
    """The subsample is sized, by a trial fit, to take the CPU time that racing took."""
    lines = []
    for name, problem in large_problems():
        raced, seconds = np.mean([scored(problem, seed=seed) for seed in range(seeds)], axis=0)
        rows = int(3100 * seconds / scored(problem, 3100, racing=False)[1])
        plain, plain_seconds = np.mean([scored(problem, rows, seed, racing=False) for seed in range(seeds)], axis=0)
        lines.append([name, f"{raced:.4f}", f"{plain:.4f}", f"{rows:,}", f"{plain_seconds / seconds:.2f}"])
    print_table(["Table", "R2, racing", "R2, subsample", "Its rows", "Its time, of racing's"], lines)


def one_size(rows, columns):
    """Run in a process of its own, whose peak memory is then this fit's."""
    inputs = np.random.default_rng(0).random((rows, columns))
    a, b, c, d, e = inputs[:, :5].T
    target = np.random.default_rng(1).normal(size=rows)
    for start in range(0, rows, 10_000):  # in parts, so that making the table is not what sets the peak
        at = slice(start, start + 10_000)
        target[at] += 10 * np.sin(np.pi * a[at] * b[at]) + 20 * (c[at] - 0.5) ** 2 + 10 * d[at] + 5 * e[at]
    model, seconds = timed_fit(inputs, target, random_state=0)
    print(seconds, (inputs.nbytes + target.nbytes) / 1e6, 1 - model.rmse_**2 / target.var())


def scale():
    lines = []
    for rows, columns in ((10**5, 10), (10**6, 10), (10**7, 10), (1000, 1000), (10**5, 1000)):
        usage = run_python("-c", f"from benchmarks.racing import one_size; one_size({rows}, {columns})")
        seconds, size, score = map(float, usage.output.split()[-3:])
        lines.append(
            [f"{rows:,}", f"{columns:,}", f"{seconds:.1f}", f"{size:,.0f}", f"{usage.peak_mb:,.0f}", f"{score:.4f}"]
        )
    print_table(["Rows", "Columns", "CPU seconds", "Table, MB", "Peak memory, MB", "Training R2"], lines, names=0)


if __name__ == "__main__":
    keep_to_one_core()
    run_parts(lightgbm, unraced, subsample, scale)
