"""What a second core gains, for the default search and for APGP."""

import time

from sklearn.datasets import make_friedman1

from benchmarks.measuring import print_table
from racegp import RaceRegressor

FITS = (
    ("Default, 500 rows", 500, {}),
    ("Default, 2,500 rows", 2500, {}),
    ("Default, 20,000 rows", 20_000, {}),
    ("Default, 500 rows, 2,000,000 evaluations", 500, {"max_evaluations": 2_000_000}),
)
# Without a limit on size, the two runs would grow different formulas and do unequal work.
EQUAL_WORK = {"method": "apgp", "clock": "measured", "settings": {"max_nodes": 100}}
APGP_FITS = (
    ("`apgp`, 1,000 rows, 400,000 evaluations", 1000, EQUAL_WORK | {"max_evaluations": 400_000}),
    ("`apgp`, 20,000 rows, 40,000 evaluations", 20_000, EQUAL_WORK | {"max_evaluations": 40_000}),
)


def fit(rows, jobs, parameters):
    inputs, target = make_friedman1(rows, noise=1, random_state=0)
    start = time.perf_counter()
    model = RaceRegressor(random_state=0, n_jobs=jobs, **parameters).fit(inputs, target)
    return time.perf_counter() - start, model.text()


def main():
    lines = []
    for name, rows, parameters in (*FITS, *APGP_FITS):
        fit(100, 1, parameters | {"max_evaluations": 1000})
        turns = [[fit(rows, jobs, parameters) for jobs in (1, 2)] for _ in range(4)]  # both share a busy spell
        (one, first), (two, second) = map(min, zip(*turns, strict=True))
        lines.append([name, f"{one:.2f}", f"{one / two:.2f}×", "yes" if first == second else "no"])
    print_table(["Fit", "One core, s", "Two cores are faster by", "Same formula"], lines)


if __name__ == "__main__":
    main()
