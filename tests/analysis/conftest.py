from dataclasses import replace

import pytest

from racegp.study.analysis import write_analysis
from racegp.study.cell import run_cell
from racegp.study.cores import Placement
from racegp.study.planning import make_plan
from racegp.study.prepare import prepare
from racegp.study.results import load_results

SMALL = {"population": 40, "max_evaluations": 200}


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Runs a study's cells in this process, and returns its results."""

    def run(folder=None, **config):
        folder = folder or tmp_path_factory.mktemp("study")
        plan = replace(make_plan({"name": "trial", **config}, folder), folder=folder)
        for problem in plan.problems:
            prepare(plan, problem)
        for cell in plan.cells():
            run_cell(plan, cell, Placement([], False, True, 0, False))
        return load_results(plan)

    return run


@pytest.fixture(scope="session")
def results(run_study):
    methods = [{"name": name, "method": name, **SMALL} for name in ("std", "tc")]
    methods.append({"name": "apgp", "method": "apgp", "workers": 1, "concurrency": 20, **SMALL})
    return run_study(seeds=7, problems=["diabetes", "friedman1"], methods=methods)


@pytest.fixture(scope="session")
def folder(results):
    write_analysis(results)
    return results.plan.folder
