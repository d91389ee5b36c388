"""Time and memory of reporting on the paper's study and on ten times it: `python -m benchmarks.report_scale`.

A few real cells are copied, with a little noise so that they do not tie, to stand for the rest.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table, run_python
from benchmarks.paper_cells import PLAN
from racegp.study.archive import open_archive, write_archive
from racegp.study.cell import run_cell
from racegp.study.cores import Placement
from racegp.study.measures import MEASURES
from racegp.study.plan import STARTED, CellId
from racegp.study.prepare import prepare

REAL_PROBLEM, REAL_SEEDS = "diabetes", 3


def real_cell(plan, method, seed):
    cell = CellId(REAL_PROBLEM, method, seed)
    run_cell(plan, cell, Placement([], False, True, 0, False))
    with open_archive(plan.cell_path(cell)) as (info, arrays):
        return info, {name: arrays[name] for name in arrays if name != "info" and "population/" not in name}


def fill(plan):
    for problem in plan.problems:
        prepare(plan, problem)
    real = {(method, seed): real_cell(plan, method, seed) for method in plan.methods for seed in range(REAL_SEEDS)}
    rng = np.random.default_rng(0)
    for cell in plan.cells():
        info, arrays = real[cell.method, cell.seed % REAL_SEEDS]
        members, factor = arrays["members"].copy(), rng.normal(1, 0.01)
        for measure in MEASURES:
            members[measure] *= factor
        best = {name: value * factor for name, value in info["best"].items()}
        info = info | {"key": plan.keys[cell.problem][cell.method], "seed": cell.seed, "best": best}
        write_archive(plan.cell_path(cell), info, arrays | {"members": members})
    (plan.folder / STARTED).parent.mkdir(exist_ok=True)
    plan.save(STARTED)


def main(*seed_counts):
    rows = []
    for seeds in map(int, seed_counts or (30, 300)):
        with tempfile.TemporaryDirectory() as folder:
            problems = dict.fromkeys(PLAN.problems, PLAN.problems[REAL_PROBLEM])
            plan = replace(PLAN, folder=Path(folder), seeds=list(range(seeds)), problems=problems)
            fill(plan)
            runs = run_python("-m", "racegp.study.runs", folder, 0)
            report = run_python("-m", "racegp.study.analysis", folder)
            seconds = [
                f"{value:.1f}" for value in (runs.seconds, report.seconds, runs.cpu_seconds + report.cpu_seconds)
            ]
            rows.append([f"{len(list(plan.cells())):,}", *seconds, f"{max(runs.peak_mb, report.peak_mb):.0f}"])
    print_table(["Cells", "`runs.csv` (s)", "Report (s)", "CPU in all (s)", "Peak memory (MB)"], rows, names=0)


if __name__ == "__main__":
    main(*sys.argv[1:])
