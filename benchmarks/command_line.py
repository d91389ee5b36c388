"""Times the command line from command to answer: `python -m benchmarks.command_line [--quick]`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_MAKE_TABLE = """
import sys, numpy as np, pandas as pd
rng = np.random.default_rng(0)
x = rng.uniform(1, 5, (int(sys.argv[1]), 8))
y = x[:, 0] * x[:, 1] / x[:, 2] + np.sin(x[:, 3]) + 0.1 * rng.normal(size=len(x))
pd.DataFrame(x).add_prefix("x").assign(y=y).round(5).to_csv(sys.argv[2], index=False)
"""

SMALL = [
    ("--help", "0.3"),
    ("fit 1000.csv --target y --out model.json", "3"),
    ("fit 1000.csv --target y --report page.html", ""),
    ("predict model.json 1000.csv --out predictions.csv", ""),
    ("export model.json --to python", ""),
]
LARGE = [
    ("fit 1000000.csv --target y --max-time 5", ""),
    ("predict model.json 1000000.csv --out predictions.csv", ""),
]


def measure(command: str, folder: Path) -> tuple[float, float]:
    """The wall seconds and the peak megabytes of one run."""
    with (folder / "log").open("w+") as log:
        started = time.perf_counter()
        child = subprocess.Popen([sys.executable, "-m", "racegp", *command.split()], cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        sys.exit((folder / "log").read_text())
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    quick = "--quick" in sys.argv
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in ["1000"] if quick else ["1000", "1000000"]:
            # In a process of its own, as a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, "-c", _MAKE_TABLE, rows, folder / f"{rows}.csv"], check=True)
        measure(SMALL[2][0], folder)  # compiles the kernels, if need be
        print("| Command | Seconds | Target | Peak MB |\n|---|---:|---:|---:|")
        for command, target in SMALL if quick else SMALL + LARGE:
            seconds, megabytes = zip(*(measure(command, folder) for _ in range(1 if quick else 3)), strict=True)
            print(f"| `racegp {command}` | {statistics.median(seconds):.2f} | {target} | {max(megabytes):.0f} |")


if __name__ == "__main__":
    main()
