"""What a second core gains, for the default search and for APGP."""

import time

from sklearn.datasets import make_friedman1

from racegp import RaceRegressor

FITS = (
    ("Default, 500 rows", 500, {}),
    ("Default, 2,500 rows", 2500, {}),
    ("Default, 20,000 rows", 20_000, {}),
    ("Default, 500 rows, 2,000,000 evaluations", 500, {"max_evaluations": 2_000_000}),
)
APGP = ("`apgp`, 20,000 rows", 20_000, {"method": "apgp", "clock": "measured", "max_evaluations": 30_000})


def timed(rows, jobs, parameters):
    inputs, target = make_friedman1(rows, noise=1, random_state=0)
    start = time.perf_counter()
    model = RaceRegressor(random_state=0, n_jobs=jobs, **parameters).fit(inputs, target)
    return time.perf_counter() - start, model.text()


def main():
    print("| Fit | One core, s | Two cores are faster by | Same formula |\n|---|---:|---:|---|")
    for name, rows, parameters in (*FITS, APGP):
        timed(100, 1, parameters | {"max_evaluations": 1000})
        repeats = 1 if name == APGP[0] else 3
        (one, first), (two, second) = (min(timed(rows, jobs, parameters) for _ in range(repeats)) for jobs in (1, 2))
        print(f"| {name} | {one:.2f} | {one / two:.2f}× | {'yes' if first == second else 'no'} |")


if __name__ == "__main__":
    main()
