import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from engine.reference import nested, noisy_task, rmse, run

from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.jit import kernel
from racegp.search.population import make_population, member_model, read_tree, replace_if_fitter
from racegp.search.steady import pool
from racegp.trees.nodes import NODE

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")
NODES = 200


@kernel
def hammer(population, own, seen, rounds):
    """Offer slot 0 ever fitter trees, each stamped throughout with its loss. Count torn reads and lost offers."""
    torn = lost = 0
    for _ in range(rounds):
        loss = population.members[0]["loss"] - 1 - (own.members[0]["size"] % 3)
        own.members[0]["loss"], own.members[0]["size"] = loss, NODES - int(-loss) % 50
        own.coefficients[0, 0] = loss
        for at in range(NODES):
            own.trees[0, at]["shift"] = loss
        replace_if_fitter(population, 0, own, 0)
        tree = read_tree(population, 0, seen)
        stamp = tree[0]["shift"]
        whole = len(tree) == NODES - int(-stamp) % 50
        for at in range(len(tree)):
            whole = whole and tree[at]["shift"] == stamp
        torn += not whole
        lost += stamp > loss
    return torn, lost


@linux_only
def test_no_individual_is_torn_or_lost_when_processes_fight_over_one_slot():
    shared = pool.SharedArrays()
    population, faults = make_population(1, NODES, shared.allocate), shared.allocate((2, 2), np.int64)
    population.members["loss"] = 0
    own, seen = make_population(1, NODES), np.zeros(NODES, NODE)
    hammer(population, own, seen, 1)

    def prepare(index):
        def work(rounds):
            faults[index] = hammer(population, own, seen, rounds)

        return work

    with closing(pool.Pool(prepare, 2, ())) as workers:
        workers.run(400_000)
    assert not faults.any() and not population.locks.any()
    assert population.members[0]["loss"] == population.coefficients[0, 0] == population.trees[0, 0]["shift"] < -400_000


@pytest.mark.parametrize("start_method", [pytest.param("fork", marks=linux_only), "spawn"])
def test_two_workers_on_a_tiny_population_spend_the_budget_and_leave_whole_members(start_method, monkeypatch):
    monkeypatch.setattr(pool, "_CONTEXT", multiprocessing.get_context(start_method))
    task = noisy_task(40)
    outcome = run("apgp", task, population=4, concurrency=2, max_nodes=60, max_evaluations=20_000)
    assert outcome.counts["evaluations"] == 20_004 and outcome.worker_seconds > 0
    assert len(set(outcome.population.members["born"])) == 4
    for slot, member in enumerate(outcome.population.members):
        model = member_model(outcome.population, slot)
        assert nested(model.tree).name == "tag"
        assert member["error"] == pytest.approx(rmse(Predictor(model)(task.inputs) - task.target), abs=1e-6)
    assert not multiprocessing.active_children()


@linux_only
def test_workers_are_pinned_to_their_cores():
    core, masks = min(os.sched_getaffinity(0)), []

    def look(generation, population):
        masks.extend(os.sched_getaffinity(worker.pid) for worker in multiprocessing.active_children())

    run("apgp", noisy_task(cores=[core], on_generation=look), max_evaluations=0)
    assert masks == [{core}, {core}]


@linux_only
def test_a_killed_worker_fails_the_run_at_once_and_leaves_nothing_behind():
    workers, shared_files, killed_at = [], [], []

    def kill_one(generation, population):
        workers.extend(psutil.Process(worker.pid) for worker in multiprocessing.active_children())
        maps = Path(f"/proc/{workers[0].pid}/maps").read_text().splitlines()
        shared_files.extend(line.split()[5] for line in maps if line.split()[1] == "rw-s")
        population.locks[:] = 1  # as if it died holding them, so that the survivor spins
        workers[0].kill()
        killed_at.append(time.monotonic())

    with pytest.raises(RaceError, match=r"worker \d .* was killed by SIGKILL"):
        run("apgp", noisy_task(on_generation=kill_one), max_evaluations=10**9)
    assert time.monotonic() - killed_at[0] < 10
    assert len(workers) == 2 and not any(worker.is_running() for worker in workers)
    assert shared_files and not any(Path(name).exists() for name in shared_files)


@linux_only
def test_workers_end_when_their_parent_is_killed():
    script = (
        "import time; from racegp.search.steady.pool import Pool\n"
        "Pool(lambda index: lambda order: (print(flush=True), time.sleep(60)), 2, ()).run(0)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b"\n\n"
        parent.send_signal(signal.SIGKILL)
        parent.communicate(timeout=20)  # the pipe closes only when both workers have gone
