import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from study.studies import plan_of, run_here, wait_for

from racegp.study import cores, load_results
from racegp.study.cores import claim
from racegp.study.runs import placement_notices

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")


@pytest.fixture
def cpus():
    for core in range(4):
        Path(f"cpus/cpu{core}").mkdir(parents=True)
    return Path("cpus")


def test_claims_stay_in_the_mask_and_never_overlap(cpus):
    assert list(claim([1, 2, 3], 2, cpus, 0)) == [1, 2]
    assert claim([1, 2, 3], 2, cpus, 0.05) == {}  # it gives up, and lets go of core 3
    assert list(claim([1, 2, 3], 1, cpus, 0)) == [3]


def test_cells_that_need_two_cores_neither_starve_nor_block_each_other(cpus):
    busy = claim([0, 1], 2, cpus)

    def cell():
        held = claim([0, 1], 2, cpus, 30)
        for lock in held.values():
            os.close(lock)
        return sorted(held)

    def taken_again():
        held = claim([0], 1, cpus, 0)
        for lock in held.values():
            os.close(lock)
        return not held

    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(cell), pool.submit(cell)]
        os.close(busy[0])
        wait_for(taken_again, 20)
        os.close(busy[1])
        assert [future.result() for future in waiting] == [[0, 1], [0, 1]]


def test_a_killed_process_frees_its_core(cpus):
    script = (
        "import pathlib, racegp.study.cores as c; c.claim([0], 1, pathlib.Path('cpus')); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert not claim([0], 1, cpus, 0)
        holder.kill()
    assert claim([0], 1, cpus, 0)


def test_a_process_is_pinned_within_the_mask_that_it_inherits():
    last = max(os.sched_getaffinity(0))
    script = f"""
import os, racegp.study.cores as cores
os.sched_setaffinity(0, [{last}])
placed = cores.settle(2, 2)
assert (placed.cores, placed.pinned, placed.shared) == ([{last}], True, True), placed
assert placed.priority == os.nice(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_cell_runs_where_pinning_is_denied_and_the_study_says_so_once(monkeypatch):
    def denied(*_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "cpu_affinity", denied)
    assert cores.settle(1, 1) == ([], False, True, os.nice(0), False)
    (notice,) = placement_notices(load_results(run_here(plan_of())))
    assert notice.startswith("2 of 2 cells could not be pinned")
