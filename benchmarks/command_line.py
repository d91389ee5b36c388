"""Times the command line from command to answer."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table, run_python

STUDY = "{name: one, seeds: 1, problems: [friedman1], methods: [std, bc, tc, ar2, apgp, anneal]}"
FIRST_FIT, FIRST_STUDY = "fit 1000.csv --target y --out model.json", "study study.yaml --forceall"
COMMANDS = (
    "--help",
    FIRST_FIT,
    "fit 1000.csv --target y --report page.html",
    "predict model.json 1000.csv --out predictions.csv",
    "export model.json --to python",
    "fit 1000000.csv --target y",
    "predict model.json 1000000.csv --out predictions.csv",
    FIRST_STUDY,
)


def write_table(rows, folder):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (rows, 8))
    y = x[:, 0] * x[:, 1] / x[:, 2] + np.sin(x[:, 3]) + 0.1 * rng.normal(size=rows)
    pd.DataFrame(x).add_prefix("x").assign(y=y).round(5).to_csv(Path(folder, f"{rows}.csv"), index=False)


def measure(command, folder):
    """The median of three runs, which a first compile does not move, and for some commands a cold run."""
    arguments = "-m", "racegp", *command.split()
    warm = sorted(run_python(*arguments, cwd=folder) for _ in range(3))[1]
    row = [f"`racegp {command}`", f"{warm.seconds:.2f}", f"{warm.peak_mb:.0f}"]
    if command not in (FIRST_FIT, FIRST_STUDY):
        return [*row, "", ""]
    cold = run_python(*arguments, cwd=folder, cold=True)
    return [*row, f"{cold.seconds:.0f}", f"{cold.peak_mb:.0f}"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        for rows in (1000, 1_000_000):
            write_table(rows, folder)
        Path(folder, "study.yaml").write_text(STUDY)
        rows = [measure(command, folder) for command in COMMANDS]
    print_table(["Command", "Seconds", "Peak MB", "Cold: seconds", "Cold: peak MB"], rows)


if __name__ == "__main__":
    main()
