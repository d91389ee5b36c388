"""Where a study's cell spends its time, and what it needs: python -m benchmarks.cell_startup"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import print_table
from racegp.study.plan import STARTED, CellId, Plan
from racegp.study.planning import make_plan
from racegp.study.prepare import prepare
from racegp.study.results import read_cell

REPEATS = 5
METHODS = [{"name": "empty", "method": "std", "population": 2, "max_evaluations": 0}, "std", "tc", "apgp", "anneal"]
# The cell's own command, with a stopwatch. Until numba is imported it does only what that import needs.
_TIMED_CELL = """
import gc, os, sys, time
gc.disable()
from numba.core import event
imported = time.process_time()
from racegp.study.searching import KernelLoading
with event.install_listener("numba:compiler_lock", KernelLoading()) as loading:
    from racegp.study.cell import main
    main(*sys.argv[1:])
print([imported, float(loading.seconds[0]), time.process_time() + sum(os.times()[2:4])], flush=True)
os._exit(0)
"""


def measure(plan: Plan, method: str) -> list[float]:
    cell, cores = CellId("friedman1", method, 0), plan.methods[method].cores
    arguments = map(str, [plan.folder, *cell, plan.keys["friedman1"][method], cores])
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    imported, loading, total = json.loads(
        subprocess.check_output([sys.executable, "-c", _TIMED_CELL, *arguments], env=single)
    )
    info = read_cell(plan, cell).info
    seconds = [total, imported, loading, info["cpu_seconds"], total - imported - loading - info["cpu_seconds"]]
    return [*seconds, info["machine"]["peak_mb"], plan.cell_path(cell).stat().st_size / 1000]


def main() -> None:
    problem = {"name": "friedman1", "rows": 800, "test_rows": 200}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        plan = make_plan({"name": "startup", "seeds": 1, "problems": [problem], "methods": METHODS}, Path())
        plan.save(STARTED)
        prepare(plan, "friedman1")
        rows = []
        for method in plan.methods:
            measure(plan, method)  # compiles
            runs = [measure(plan, method) for _ in range(REPEATS)]
            *seconds, peak, size = map(statistics.median, zip(*runs, strict=True))
            rows.append([method, *(f"{value:.3f}" for value in seconds), f"{peak:.0f}", f"{size:.0f}"])
    print_table(
        ["Method", "Total", "Python and numba", "Loading kernels", "Search", "All else", "Peak MB", "File kB"], rows
    )


if __name__ == "__main__":
    main()
