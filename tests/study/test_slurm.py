"""Studies through real SLURM daemons. `make test-slurm` starts them."""

import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from study.studies import SMALL, STD, cell_files, repeatable, run_study, study_command, wait_for, write_study

from racegp.study import load_results

pytestmark = [pytest.mark.slow, pytest.mark.skipif("RACEGP_SLURM_NODE" not in os.environ, reason="make test-slurm")]
APGP = {"name": "apgp", "clock": "cost", "workers": 1, "concurrency": 10, **SMALL}


def jobs(states):
    fields = "%i %P %a %f %m %l"
    listing = subprocess.check_output(["squeue", "--noheader", f"--states={states}", f"--format={fields}"], text=True)
    return [line.split() for line in listing.splitlines()]


def test_a_study_survives_a_cancelled_job_and_equals_a_local_run():
    local, cluster = Path("local"), Path("cluster")
    for folder in (local, cluster):
        folder.mkdir()
        write_study(folder, seeds=10, methods=[STD, APGP], cluster={"batches": 2})
    run_study(folder=local)

    arguments = study_command("--partition", "work", "--account", "lab", "--constraint", "fast", "--jobs", 2)
    cold = os.environ | {"RACEGP_CACHE": str(Path("cache").resolve())}
    with subprocess.Popen(arguments, cwd=cluster, env=cold) as snakemake:
        try:
            finished = wait_for(lambda: cell_files(cluster), 600)
            cancelled = jobs("RUNNING")[0][0]
            subprocess.run(["scancel", cancelled], check=True)
            assert snakemake.wait(600) == 0
        finally:
            snakemake.kill()

    assert cell_files(cluster).items() >= finished.items()
    pd.testing.assert_frame_equal(repeatable(cluster), repeatable(local), check_exact=True)
    ours, theirs = (load_results(folder / "results/t").cells for folder in (cluster, local))
    for cell, twin in zip(ours, theirs, strict=True):
        assert cell.info["machine"]["pinned"] and cell.info["machine"]["job"]
        for model, other in zip(cell.population(), twin.population(), strict=True):
            assert (model.tree == other.tree).all() and (model.coefficients == other.coefficients).all()

    first, second, retry = sorted(jobs("all"), key=lambda job: int(job[0]))
    assert first[1:] == second[1:] == ["work", "lab", "fast", "1500M", "10:00"]
    assert retry[4:] == ["3000M", "20:00"] and [job[0] for job in jobs("CANCELLED")] == [cancelled]
