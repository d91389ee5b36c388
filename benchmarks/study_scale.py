"""Time and memory of a study's other steps at 21,000 cells: python -m benchmarks.study_scale [SEEDS]

Seven cells are run, and the others are copies of them under their own seeds and keys. The copies leave out the final
population's trees, which none of these steps reads.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.measuring import Usage, print_table, run_python
from racegp.study.archive import open_archive, write_archive
from racegp.study.cell import run_cell
from racegp.study.cores import Placement
from racegp.study.plan import CellId, Plan
from racegp.study.planning import plan_file
from racegp.study.prepare import prepare

PROBLEMS = [{"name": f"problem{number}", "problem": "friedman1"} for number in range(10)]
METHODS = ["std", "bc", "tc", "ar2", {"name": "apgp", "grid": {"concurrency": [100, 250, 500]}}]


def fill(plan: Plan) -> None:
    for problem in plan.problems:
        prepare(plan, problem)
    for method in plan.methods:
        first = CellId("problem0", method, 0)
        run_cell(plan, first, Placement([], False, True, 0, False))
        with open_archive(plan.cell_path(first)) as (info, stored):
            arrays = {name: stored[name] for name in stored if not name.startswith(("population/", "info"))}
        for cell in plan.cells():
            if cell.method == method:
                own = {"seed": cell.seed, "key": plan.keys[cell.problem][method]}
                write_archive(plan.cell_path(cell), info | own, arrays)


def run_racegp(*arguments: str) -> Usage:
    return run_python("-m", "racegp", *arguments)


def main(seeds: int = 300) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        study = {"name": "scale", "seeds": seeds, "problems": PROBLEMS, "methods": METHODS}
        Path("study.yaml").write_text(yaml.safe_dump(study))
        plan = plan_file(Path("study.yaml"))
        steps = {
            "Plan every job (dry run)": run_racegp("study", "study.yaml", "--dry-run", "--quiet", "rules", "progress")
        }
        fill(plan)
        steps["Write runs.csv"] = run_racegp("study", "study.yaml", "runs")
        steps["Statistics, figures and report"] = run_racegp("study", "study.yaml")
        steps["A run with nothing to do"] = last = run_racegp("study", "study.yaml")
        steps["racegp status"] = run_racegp("status", "study.yaml")
    if "Nothing to be done" not in last.output:
        sys.exit("The last run found something to do.")
    rows = [[name, f"{use.seconds:.1f}", f"{use.cpu_seconds:.1f}", f"{use.peak_mb:.0f}"] for name, use in steps.items()]
    print_table([f"Step, with {len(list(plan.cells())):,} cells", "Seconds", "CPU seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
