"""Whole studies, through Snakemake."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from study.studies import (
    CHECKOUT,
    CURVE,
    STD,
    cell_files,
    command,
    plan_of,
    run_here,
    run_study,
    write_study,
    write_table,
)
from typer.testing import CliRunner

from racegp.cli import app
from racegp.study import load_runs, runs
from racegp.study.plan import STARTED
from racegp.study.planning import plan_file


def racegp(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def seeds_in_table():
    return list(pd.read_csv("results/t/runs.csv").seed)


def test_only_what_is_missing_is_run_and_the_table_is_never_stale():
    write_study(problems=[CURVE | {"name": "größe=1+x"}])
    run_study()
    first = cell_files()
    assert len(first) == 2 and seeds_in_table() == [0, 1]

    # As if copied from another machine: no record of Snakemake's, and file times in any order.
    shutil.rmtree(".snakemake")
    shutil.rmtree("results/t/data")
    os.utime("results/t/runs.csv", (0, 0))
    assert "Nothing to be done" in run_study()

    write_study(problems=[CURVE | {"name": "größe=1+x"}], seeds=[1, 2])
    run_study()
    assert len(cell_files()) == 3 and cell_files().items() > first.items() and seeds_in_table() == [1, 2]

    write_study(problems=[CURVE | {"name": "größe=1+x"}])
    assert "rule cell" not in run_study()
    assert seeds_in_table() == [0, 1]


def test_a_failing_cell_stops_no_other_and_is_named():
    Path("own.py").write_text("def pick(members, rng): return -1")
    broken = STD | {"name": "broken", "method": "std", "selection": "own.py:pick"}
    write_table("table.csv")
    write_study(seeds=1, methods=[broken, STD], problems=[CURVE, {"path": "table.csv", "target": "yield"}])
    said = run_study(ok=False)
    assert "curve/broken/0: failed. The selection function returned" in said and "Traceback" not in said
    assert "table/std/0: failed. Problem table: There is no column" in said
    assert len(cell_files()) == 1 and not Path("results/t/runs.csv").exists()
    assert "1 done, 0 running, 0 missing, 3 failed" in racegp("status", "study.yaml")


def test_the_checkouts_snakefile_refuses_a_mistake_before_any_job():
    write_study(methods=[{"name": "std", "populaton": 3}])
    options = ["--snakefile", CHECKOUT / "Snakefile", "--configfile", "study.yaml", "--cores", "1"]
    ended = subprocess.run([sys.executable, "-m", "snakemake", *options], capture_output=True, text=True)
    assert ended.returncode and "Did you mean 'population'" in ended.stderr and "Traceback" not in ended.stderr
    assert not Path("results").exists()


def test_a_finished_study_is_reported_after_an_upgrade_without_being_run(monkeypatch):
    write_study()
    plan = run_here(plan_of())
    plan.save(STARTED)
    runs.main("results/t", "edition")
    before = cell_files()
    shutil.rmtree("results/t/data")
    monkeypatch.setattr("racegp.study.planning.code_key", lambda _: "another engine")
    said = racegp("status", "study.yaml")
    assert "2 missing" in said and "racegp report results/t" in said
    racegp("report", "results/t")
    assert Path("results/t/report.html").exists() and len(load_runs("results/t")) == 2 and cell_files() == before


def test_init_writes_a_valid_study_and_overwrites_none():
    racegp("init", "new folder")
    assert plan_file(Path("new folder/study.yaml")).name == "mine"
    Path("new folder/study.yaml").write_text("mine")
    ended = subprocess.run(command("init", "new folder"), capture_output=True, text=True)
    assert "exists already" in ended.stderr and Path("new folder/study.yaml").read_text() == "mine"
