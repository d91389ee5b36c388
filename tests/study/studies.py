"""Small studies for the tests, and ways to run them."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import yaml

from racegp.study.cell import run_cell
from racegp.study.cores import Placement
from racegp.study.planning import make_plan
from racegp.study.prepare import prepare

CHECKOUT = Path(__file__).parents[2]
SMALL = {"population": 40, "max_evaluations": 200}
STD = {"name": "std", **SMALL}
CURVE = {"name": "curve", "problem": "pagie1", "rows": 60, "test_rows": 20}
UNPINNED = Placement([], False, True, 0, False)
TIMINGS = ["eval_time", "best_eval_time", "cpu_seconds", "wall_seconds"]
PLACES = ["host", "cpu_model", "pinned", "priority_raised"]


def study(**changes):
    return {"name": "t", "seeds": 2, "problems": [CURVE], "methods": [STD]} | changes


def plan_of(**changes):
    return make_plan(study(**changes), Path())


def write_study(folder=Path(), **changes):
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study(**changes)))
    return path


def write_table(path, rows=40, seed=0):
    a, b = np.random.default_rng(seed).uniform(1, 5, (2, rows))
    lines = [f"{a[row]},{b[row]},{row // 4},{2 * a[row] + b[row]}" for row in range(rows)]
    Path(path).write_text("\n".join(["a,b,batch,y", *lines]))


def run_here(plan):
    """Every cell, in this process."""
    for problem in plan.problems:
        prepare(plan, problem)
    for cell in plan.cells():
        run_cell(plan, cell, UNPINNED)
    return plan


def command(*arguments):
    return [sys.executable, "-m", "racegp", *map(str, arguments)]


def study_command(*options):
    """As far as runs.csv: the figures take longer than these studies do."""
    return command("study", "study.yaml", "runs", *options)


def run_study(*options, folder=Path(), ok=True):
    ended = subprocess.run(study_command("--cores", 2, *options), cwd=folder, capture_output=True, text=True)
    assert (ended.returncode == 0) == ok, ended.stderr
    return ended.stdout + ended.stderr


def cell_files(folder=Path()):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("results/t/cells/*/*/*.npz")}


def repeatable(folder):
    """What runs.csv must repeat exactly."""
    import pandas as pd

    return pd.read_csv(folder / "results/t/runs.csv").drop(columns=TIMINGS + PLACES)


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found
