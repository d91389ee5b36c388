"""A cluster job that runs many cells: `python -m racegp.study.batches FOLDER BATCH CORES`."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from pathlib import Path

from racegp.errors import RaceError
from racegp.files import replacing
from racegp.study.commands import exit_status
from racegp.study.plan import STARTED, VERSION, CellId, Plan, read_plan

_LISTS = ".state/batches.json"
_FEWEST_CELLS = 5  # a job takes longer to start than this many short cells take to run


def divide(plan: Plan, cells: Sequence[CellId], most: int, run: str) -> dict[str, list[CellId]]:
    """About `most` batches, named `<run>-<number>-<cells>x<cores>` so that a job can tell its size from its name."""

    def cores(cell: CellId) -> int:
        return plan.methods[cell.method].cores

    # In order of seed, batches are alike in length, and the methods that a test pairs mostly share a node.
    ordered = sorted(cells, key=lambda cell: (cores(cell), cell.seed))
    batches: dict[str, list[CellId]] = {}
    for needed, members in groupby(ordered, cores):
        alike = list(members)
        count = max(1, min(most * len(alike) // len(cells), len(alike) // _FEWEST_CELLS))
        for part in range(count):
            batch = alike[len(alike) * part // count : len(alike) * (part + 1) // count]
            batches[f"{run}-{len(batches)}-{len(batch)}x{needed}"] = batch
    return batches


def batch_size(name: str) -> tuple[int, int]:
    """How many cells a batch has, and how many cores each needs."""
    cells, cores = name.rpartition("-")[2].split("x")
    return int(cells), int(cores)


def save_batches(plan: Plan, batches: Mapping[str, list[CellId]]) -> None:
    with replacing(plan.folder / _LISTS) as scratch:
        scratch.write_text(json.dumps({"version": VERSION, "batches": batches}), "utf-8")


def _run_if_missing(plan: Plan, cores: int, cell: CellId) -> bool:
    arguments = map(str, [plan.folder, *cell, plan.keys[cell.problem][cell.method], cores])
    command = [sys.executable, "-P", "-m", "racegp.study.cell", *arguments]
    return plan.cell_path(cell).exists() or subprocess.run(command, check=False).returncode == 0


def main(folder: str, name: str, cores: str) -> None:
    plan = read_plan(Path(folder), STARTED)
    batches = json.loads((plan.folder / _LISTS).read_bytes())["batches"]
    if name not in batches:
        raise RaceError(f"The batch {name} belongs to an earlier run of the study, and a later one has its cells.")
    cells = list(map(CellId._make, batches[name]))
    each = min(batch_size(name)[1], int(cores))
    with ThreadPoolExecutor(int(cores) // each) as pool:
        ended_well = list(pool.map(partial(_run_if_missing, plan, each), cells))
    failed = [str(cell) for cell, well in zip(cells, ended_well, strict=True) if not well]
    if failed:
        raise RaceError(f"These cells failed: {', '.join(failed)}.")


if __name__ == "__main__":
    sys.exit(exit_status(main))
