"""One run, in a process of its own: `python -m racegp.study.cell FOLDER PROBLEM METHOD SEED KEY CORES`."""

import gc
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from racegp.errors import RaceError
from racegp.study.attempts import attempt
from racegp.study.commands import exit_status
from racegp.study.cores import Placement, settle
from racegp.study.plan import STARTED, CellId, Plan, read_plan

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(folder: str, problem: str, method: str, seed: str, key: str, cores: str) -> None:
    plan, cell = read_plan(Path(folder), STARTED), CellId(problem, method, int(seed))
    if plan.keys.get(problem, {}).get(method) != key:
        raise RaceError(f"The cell {cell} with the key {key} is no longer part of the study in {folder}.")
    chosen = plan.methods[method]
    try:
        with attempt(plan.log_path(cell)):
            placement = settle(chosen.cores, int(cores))
            # Read when numpy is first imported, which is why nothing above imports it.
            os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(chosen.cores if chosen.estimator else 1)))
            run_cell(plan, cell, placement)
    except RaceError as error:
        raise RaceError(f"The cell {cell} failed. {error}") from error


def run_cell(plan: Plan, cell: CellId, placement: Placement) -> None:
    gc.disable()  # importing numba makes many objects and no garbage
    from racegp.study.archive import open_archive, write_archive
    from racegp.study.keys import code_key
    from racegp.study.splits import draw_sample

    method = plan.methods[cell.method]
    if code_key(method) != method.code:
        raise RaceError("Its code has changed since the study started, or differs on this host. Run the study again.")
    with open_archive(plan.data_path(cell.problem)) as (described, data):
        sample = draw_sample(dict(data), plan.problems[cell.problem].split, cell.seed)
    if method.method:
        from racegp.study.searching import run_search

        _resume_collection()
        info, arrays = run_search(method.method, method.settings, sample, cell.seed, placement.cores)
    else:
        from racegp.study.outside import find_factory, make_estimator, run_estimator

        factory = find_factory(method.estimator or "", method.search_path)
        _resume_collection()
        info, arrays = run_estimator(make_estimator(factory, method.settings, cell.seed, method.cores), sample)
    info |= {"method": method.method, "estimator": method.estimator, "settings": method.settings}
    info |= {name: described[name] for name in ("inputs", "target")}
    info |= {"key": plan.keys[cell.problem][cell.method], "seed": cell.seed, "machine": _machine(placement)}
    info |= {"split": plan.problems[cell.problem].split}
    info |= {"rows": {"train": len(sample.train.target), "test": len(sample.test.target)}}
    write_archive(plan.cell_path(cell), info, arrays)


def _resume_collection() -> None:
    gc.freeze()
    gc.enable()


def _from_proc(file: str, *labels: str) -> str | None:
    with suppress(OSError, StopIteration), Path("/proc", file).open() as lines:
        return next(line.partition(":")[2].strip() for line in lines if line.startswith(labels))
    return None


def _machine(placement: Placement) -> dict[str, Any]:
    peak = _from_proc("self/status", "VmHWM")  # getrusage would count the parent's memory
    model = _from_proc("cpuinfo", "model name", "CPU part") or platform.processor() or platform.machine()
    versions = {name: sys.modules[name].__version__ for name in ("numpy", "numba", "sklearn") if name in sys.modules}
    where = {"host": platform.node(), "cpu_model": model, "job": os.environ.get("SLURM_JOB_ID")}
    used: dict[str, Any] = {
        "peak_mb": peak and int(peak.split()[0]) // 1024,
        "versions": {"python": platform.python_version(), **versions},
    }
    return where | placement._asdict() | used


if __name__ == "__main__":
    status = exit_status(main)
    if "sklearn" in sys.modules:  # an outside estimator may have workers to stop
        sys.exit(status)
    sys.stdout.flush()
    os._exit(status)  # taking numba apart would last as long as a search
