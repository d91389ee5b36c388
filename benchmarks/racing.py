"""Racing in the default search, on one core: against LightGBM, against no racing, and against a fixed subsample.

Name the parts to run, or none for all: lightgbm, unraced, subsample, scale.
"""

import subprocess
import sys
import time

import numpy as np
import psutil
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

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
    start = time.process_time()
    peer = LGBMRegressor(n_jobs=1, verbose=-1).fit(inputs, target)
    peer_seconds = time.process_time() - start
    score, seconds = np.median([scored(problem, seed=seed) for seed in range(3)], axis=0)
    print("| A million rows | CPU seconds | Test R2 |\n|---|---:|---:|")
    print(f"| LightGBM | {peer_seconds:.2f} | {r2(peer.predict(test_inputs), test_target):.4f} |")
    print(f"| racegp | {seconds:.2f} | {score:.4f} |\n")


def unraced():
    print("| Table | Rows | R2, racing | R2, no racing | Racing is faster by |\n|---|---:|---:|---:|---:|")
    for name, problem in large_problems():
        (raced, seconds), (full, full_seconds) = scored(problem), scored(problem, racing=False)
        print(f"| {name} | {len(problem[0]):,} | {raced:.4f} | {full:.4f} | {full_seconds / seconds:.0f}× |")
    print()


def subsample(seeds=3):
    """The subsample is sized, by a trial fit, to take the CPU time that racing took."""
    print("| Table | R2, racing | R2, subsample | Its rows | Its time, of racing's |\n|---|---:|---:|---:|---:|")
    for name, problem in large_problems():
        raced, seconds = np.mean([scored(problem, seed=seed) for seed in range(seeds)], axis=0)
        rows = int(3100 * seconds / scored(problem, 3100, racing=False)[1])
        plain, plain_seconds = np.mean([scored(problem, rows, seed, racing=False) for seed in range(seeds)], axis=0)
        print(f"| {name} | {raced:.4f} | {plain:.4f} | {rows:,} | {plain_seconds / seconds:.2f} |")
    print()


def one_size(rows, columns):
    """Run in a process of its own, whose peak memory is then this fit's."""
    import resource

    inputs = np.random.default_rng(0).random((rows, columns))
    a, b, c, d, e = inputs[:, :5].T
    target = np.random.default_rng(1).normal(size=rows)
    for start in range(0, rows, 10_000):  # in parts, so that making the table is not what sets the peak
        at = slice(start, start + 10_000)
        target[at] += 10 * np.sin(np.pi * a[at] * b[at]) + 20 * (c[at] - 0.5) ** 2 + 10 * d[at] + 5 * e[at]
    model, seconds = timed_fit(inputs, target, random_state=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    size, score = (inputs.nbytes + target.nbytes) / 1e6, 1 - model.rmse_**2 / target.var()
    print(f"| {rows:,} | {columns:,} | {seconds:.1f} | {size:,.0f} | {peak:,.0f} | {score:.4f} |")


def scale():
    print(
        "| Rows | Columns | CPU seconds | Table, MB | Peak memory, MB | Training R2 |\n|---:|---:|---:|---:|---:|---:|"
    )
    for rows, columns in ((10**5, 10), (10**6, 10), (10**7, 10), (1000, 1000), (10**5, 1000)):
        code = f"from benchmarks.racing import one_size; one_size({rows}, {columns})"
        subprocess.run([sys.executable, "-c", code], check=True)


def main(*names):
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[-1:])
    for part in (lightgbm, unraced, subsample, scale):
        if not names or part.__name__ in names:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
