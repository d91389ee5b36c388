"""`kill -9` at any moment loses nothing, and two studies keep out of each other's way."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from study.studies import (
    SMALL,
    STD,
    cell_files,
    plan_of,
    repeatable,
    run_here,
    run_study,
    study_command,
    wait_for,
    write_study,
)

from racegp.errors import RaceError
from racegp.study import load_results, runs
from racegp.study.state import exclusive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it tells processes apart as Linux shows them")
APGP = {"name": "apgp", "concurrency": 8, "population": 100, "max_evaluations": 20_000}


@contextmanager
def running(folder=Path(), cores=2):
    arguments = study_command("--cores", cores)
    with subprocess.Popen(arguments, cwd=folder, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def cells_of(snakemake):
    """Its processes that run a cell, each with whether it is a worker of another."""
    found = {}
    with suppress(psutil.Error):
        for child in psutil.Process(snakemake.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "racegp.study.cell" in child.cmdline():
                    found[child] = "racegp.study.cell" in child.parent().cmdline()
    return found


def kill(snakemake, kind, rng):
    """Kill Snakemake, a cell or a worker, and say whether there was one."""
    while snakemake.poll() is None:
        victims = [process for process, worker in cells_of(snakemake).items() if worker == (kind == "worker")]
        for victim in [snakemake] if kind == "snakemake" else rng.sample(victims, len(victims)):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
                return True
        time.sleep(0.005)
    return False


def undisturbed(monkeypatch, **study):
    Path("undisturbed").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir("undisturbed")
        runs.write_runs(load_results(run_here(plan_of(**study))))
    return repeatable(Path("undisturbed"))


def assert_same(expected):
    table = repeatable(Path())
    pd.testing.assert_frame_equal(table[table.method != "apgp"].reset_index(drop=True), expected, check_exact=True)


def test_the_same_command_finishes_a_study_after_each_kind_of_kill(monkeypatch):
    expected, rng = undisturbed(monkeypatch, seeds=3), random.Random(0)
    write_study(seeds=3, methods=[STD, APGP])
    with running() as snakemake:
        assert kill(snakemake, "cell", rng) and kill(snakemake, "worker", rng)
        finished = wait_for(cell_files)
        with pytest.raises(RaceError, match="still running"), exclusive(plan_of()):
            pass
        assert kill(snakemake, "snakemake", rng)
        run_study()  # while the cells that it left may still be running
    assert cell_files().items() >= finished.items() and len(cell_files()) == 6
    assert_same(expected)


def test_a_study_that_is_running_is_not_run_twice():
    write_study()
    with exclusive(plan_of()):
        assert "is still running" in run_study(ok=False)
    assert not cell_files()


@pytest.mark.slow
def test_fifty_kills_at_random_moments(monkeypatch):
    study, rng, kills = {"seeds": 5, "methods": [STD, {"name": "bc", **SMALL}]}, random.Random(1), Counter()
    expected = undisturbed(monkeypatch, **study)
    write_study(seeds=5, methods=[*study["methods"], APGP])
    while kills.total() < 50:
        finished = cell_files()
        with running() as snakemake:
            time.sleep(rng.uniform(0, 3))
            for kind in [*rng.choices(["cell", "worker"], k=2), "snakemake"]:
                time.sleep(rng.uniform(0, 0.6))
                kills[kind] += kill(snakemake, kind, rng)
            assert cell_files().items() >= finished.items()
        if len(finished := cell_files()) >= 12 or kills.total() >= 50:
            run_study()
            assert cell_files().items() >= finished.items() and len(cell_files()) == 15
            assert_same(expected)
            for path in rng.sample(sorted(cell_files()), 12):
                Path(path).unlink()
    assert min(kills[kind] for kind in ("cell", "worker", "snakemake")) >= 5, kills


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="needs two cores")
def test_two_studies_at_once_finish_and_share_no_core():
    folders, together = [Path("one"), Path("two")], 0
    for folder in folders:
        folder.mkdir()
        write_study(folder, seeds=3)
    with running(folders[0]) as one, running(folders[1]) as two:
        while one.poll() is None or two.poll() is None:
            cells = [*cells_of(one), *cells_of(two)]
            with suppress(psutil.Error):
                pinned = [mask[0] for cell in cells if len(mask := cell.cpu_affinity()) == 1]
                time.sleep(0.05)  # a process that is ending has let go of its core, and will be gone by now
                if all(cell.cmdline() for cell in cells):
                    assert len(set(pinned)) == len(pinned)
                    together += len(pinned) > 1
    assert (one.returncode, two.returncode) == (0, 0) and together
    pd.testing.assert_frame_equal(*map(repeatable, folders))
