"""The engine beside the DEAP version, on one core: `python -m benchmarks.engine_speed [PROBLEM ...]`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from deap import gp
from threadpoolctl import threadpool_limits

from benchmarks.deap_peer import METHODS, Language, Run, evaluate
from benchmarks.measuring import keep_to_one_core, print_table, run_python, timed
from benchmarks.offspring import offspring
from benchmarks.paper_cells import sample_of
from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.timing import fit_forest
from racegp.search.methods import resolve
from racegp.search.task import Task
from racegp.study import load_results
from racegp.trees.nodes import plant
from racegp.trees.operators import ARITY, CONSTANT, NAMES, TAG, VARIABLE

PROBLEMS = ("diabetes",)
STUDY_SEEDS = 10  # enough cells that Snakemake's own start does not pass for theirs


def deap_tree(language, tree):
    stack, known = [], language.primitives.mapping
    for op, column, value in tree[["op", "column", "shift"]].tolist():
        if op == CONSTANT:
            nodes = [gp.Terminal(value, False, object)]
        else:
            nodes = [language.tag if op == TAG else known[f"ARG{column}" if op == VARIABLE else NAMES[op]]]
        for child in reversed([stack.pop() for _ in range(ARITY[op])]):
            nodes += child
        stack.append(nodes)
    return gp.PrimitiveTree(stack[0])


def same_trees(problem):
    """One run's offspring, once, in order. Each clock's fitter is new, so its cache is cold."""
    inputs, target = sample_of(problem, 0).train
    trees, rows = offspring(resolve("std", {}), Task(inputs, target, 0)), make_rows(inputs, target)
    language, columns, forest = Language(inputs.shape[1]), np.ascontiguousarray(inputs.T), plant(trees)
    translated = [deap_tree(language, tree) for tree in trees]
    errors, theirs = timed(lambda: [evaluate(language, tree, columns, target).error for tree in translated])
    fit_forest(make_fitter(rows, False), plant(trees[:1]))  # loads the kernel
    row = [problem, f"{len(forest.nodes) / len(trees):.0f}", f"{len(trees) / theirs:,.0f}"]
    for measured in (False, True):
        fits, ours = timed(fit_forest, make_fitter(rows, measured), forest)
        row += [f"{len(trees) / ours:,.0f} ({theirs / ours:.0f}×)"]
    return [*row, f"{np.isclose(fits['error'], errors, rtol=1e-3).mean():.1%}"]


def engine_cells(problem):
    """The runs of a real study, and its wall seconds per cell up to runs.csv, with start-up and Snakemake."""
    methods = [{"name": name, "method": name, "workers": 1} for name in METHODS]
    with tempfile.TemporaryDirectory() as folder:
        for name, seeds in (("warm", 1), ("timed", STUDY_SEEDS)):
            study = {"name": name, "seeds": seeds, "problems": [problem], "methods": methods}
            Path(folder, "study.yaml").write_text(json.dumps(study))
            command = ["-m", "snakemake", f"results/{name}/runs.csv", "--cores", "1"]
            command += ["--snakefile", Path(__file__).parents[1] / "Snakefile", "--configfile", "study.yaml"]
            seconds = run_python(*command, cwd=folder).seconds
        runs = load_results(Path(folder, "results", "timed")).runs()
    return runs, seconds / len(runs)


def whole_cells(problem):
    """DEAP runs the first seed of each method, and is charged its imports and its test scores in the last row."""
    (runs, our_wall), sample = engine_cells(problem), sample_of(problem, 0)
    ours, theirs = runs[runs["seed"] == 0].set_index("method")["cpu_seconds"], {}
    started = time.perf_counter()
    for method in METHODS:
        subprocess.run([sys.executable, "-c", "import benchmarks.deap_peer"], check=True)
        run, theirs[method] = timed(lambda name: Run(name, *sample.train, 0).evolve(), method)
        run.means(*sample.test)
    their_wall = (time.perf_counter() - started) / len(METHODS)
    pairs = {f"`{method}`, search CPU": (theirs[method], ours[method]) for method in METHODS}
    pairs["All five, search CPU"] = np.mean(list(pairs.values()), axis=0)
    pairs["All five, with start-up and Snakemake"] = their_wall, our_wall
    return [[problem, name, f"{deap:.1f}", f"{us:.3f}", f"{deap / us:.0f}×"] for name, (deap, us) in pairs.items()]


def main(*problems):
    problems = problems or PROBLEMS
    keep_to_one_core()
    with threadpool_limits(1):
        columns = ["Problem", "Mean nodes", "DEAP, evaluations/s", "`cost` clock", "`measured` clock", "Same error"]
        print_table(columns, [same_trees(problem) for problem in problems])
        rows = [row for problem in problems for row in whole_cells(problem)]
        print_table(["Problem", "One cell", "DEAP (s)", "racegp (s)", "Ratio"], rows, names=2)


if __name__ == "__main__":
    main(*sys.argv[1:])
