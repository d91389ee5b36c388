"""The paper's Figures 1 to 3: what the measured clock sees."""

import multiprocessing
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import psutil
from matplotlib.figure import Figure

from racegp.evaluation.fitting import Fitter, make_fitter, make_rows
from racegp.evaluation.timing import readings
from racegp.pages.figures import BLUE, series_style
from racegp.search.settings import PAPER_OPERATORS
from racegp.simd import Floats
from racegp.study.analysis.study import Plot, Study, Table, counted
from racegp.study.cores import Placement, settle
from racegp.trees.generation import distinct_trees, make_grammar
from racegp.trees.nodes import Tree, plant
from racegp.trees.randomness import random_state

ROWS, COLUMNS = 500, 5
OPERATOR_GROUPS = {
    "add, sub": ("add", "sub"),
    "add, sub, mul, div": ("add", "sub", "mul", "div"),
    "all, with sin and cos": ("add", "sub", "mul", "div", "sin", "cos"),
    "sin, cos": ("sin", "cos"),
}
_SIZES, _TREES = range(10, 301, 10), 30
_REPEATED_SIZES, _REPEATS = (25, 50, 100, 200, 300), 3000
_LONGEST_LOAD = 30.0  # seconds, after which a load ends even if nobody is left to stop it
_MOST_POINTS = 3000
_PAPERS_PROBLEM = "207_autoPrice"


def _fitter() -> Fitter:
    table = np.random.default_rng(0).uniform(0.5, 1.5, (ROWS, COLUMNS + 1))
    return make_fitter(make_rows(table[:, :-1], table[:, -1]), True)


def random_trees(operators: Sequence[str], size: int, count: int) -> list[Tree]:
    """Plain trees. With only unary operators a tree is a chain, which needs no more stack however long it is."""
    return distinct_trees(make_grammar(operators, COLUMNS), random_state(size), count, size, False)


def time_against_size(study: Study) -> Iterator[Plot]:
    if not study.tagged:
        return
    trees = [
        tree for group in OPERATOR_GROUPS.values() for size in _SIZES for tree in random_trees(group, size, _TREES)
    ]
    # In a random order, so that a busy spell is no bump in a curve, and the processor learns no tree from the last.
    order, times = np.random.default_rng(0).permutation(len(trees)), np.empty(len(trees))
    times[order] = np.median(readings(_fitter(), plant([trees[index] for index in order]), 3), axis=0) * 1e6
    shape = len(OPERATOR_GROUPS), len(_SIZES), _TREES
    figure = Figure()
    axes = figure.add_subplot(xlabel="Size (nodes)", ylabel="Evaluation time (µs)")
    groups = zip(OPERATOR_GROUPS, np.reshape([len(tree) for tree in trees], shape), times.reshape(shape), strict=True)
    for index, (label, sizes, group) in enumerate(groups):
        style = series_style(index)
        axes.plot(sizes.mean(axis=1), group.mean(axis=1), label=label, **style)
        axes.fill_between(sizes.mean(axis=1), *np.quantile(group, [0.1, 0.9], axis=1), color=style["color"], alpha=0.15)
    axes.set(xlim=(0, None), ylim=(0, None))
    axes.legend(title="Operators", handlelength=3, reverse=True)
    caption = f"The mean of {_TREES} random trees of each size on {ROWS} rows, in a band that holds 80% of them."
    yield Plot("1_time_against_size", "Evaluation time depends on size and on operators", caption, figure)


def _confine(cores: list[int]) -> None:
    with suppress(AttributeError):  # macOS has no affinity
        psutil.Process().cpu_affinity(cores)


def _compete(cores: list[int], started: Any) -> None:
    _confine(cores)
    block, end = np.ones(2**20), time.monotonic() + _LONGEST_LOAD  # larger than a core's own caches
    started.release()
    while time.monotonic() < end:
        np.sqrt(block, out=block)


def _repeat(cores: list[int], settled: bool) -> tuple[Floats, Placement | None]:
    _confine(cores)
    placement = settle(1, 1) if settled else None
    trees = [random_trees(PAPER_OPERATORS, size, 1)[0] for size in _REPEATED_SIZES]
    return readings(_fitter(), plant(trees * _REPEATS), 1).reshape(_REPEATS, -1), placement


def repeated_readings(loaded: bool, settled: bool) -> tuple[Floats, Placement | None]:
    """In new processes, which alone are pinned and given priority. They keep to two cores of a larger machine."""
    cores = psutil.Process().cpu_affinity()[:2] if sys.platform == "linux" else []
    context: Any = multiprocessing.get_context("fork")
    started = context.Semaphore(0)
    loads = [context.Process(target=_compete, args=(cores, started), daemon=True) for _ in range(2 * loaded)]
    try:
        for load in loads:
            load.start()
            started.acquire(timeout=_LONGEST_LOAD)
        with ProcessPoolExecutor(1, context) as pool:
            return pool.submit(_repeat, cores, settled).result()
    finally:
        for load in filter(lambda load: load.pid, loads):
            load.kill()
            load.join()


def _condition(placement: Placement | None) -> str:
    if placement is None:
        return "Neither pinned nor raised"
    if not placement.pinned:
        return "Pinning was not possible"
    return "Pinned, with priority" if placement.priority_raised else "Pinned; priority not permitted"


def spread_of_readings(study: Study) -> Iterator[Plot]:
    if not study.tagged:
        return
    readings(_fitter(), plant(random_trees(PAPER_OPERATORS, 5, 1)), 1)  # the new processes inherit these kernels
    figure = Figure(figsize=(7.5, 5.2))
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for loaded, settled in np.ndindex(2, 2):
        times, placement = repeated_readings(bool(loaded), bool(settled))
        deviations = 100 * (times / np.median(times, axis=0) - 1)
        look = {"showfliers": False, "patch_artist": True, "boxprops": {"facecolor": (BLUE, 0.4)}}
        labels = [str(size) for size in _REPEATED_SIZES]
        panels[loaded, settled].boxplot(
            deviations, whis=(5, 95), tick_labels=labels, medianprops={"color": "k"}, **look
        )
        load = "beside a competing load" if loaded else "no load added"
        off = f"{np.mean(np.abs(deviations) > 10):.1%} of readings are over 10% off"
        panels[loaded, settled].set_title(f"{_condition(placement)}, {load}\n{off}", fontsize=8.5)
    figure.supxlabel("Size (nodes)")
    figure.supylabel("Difference from the tree's median reading (%)")
    caption = (
        f"{_REPEATS:,} readings of one tree of each size, taken as this report was made. Whiskers hold 90% of them. "
        "The clock counts the thread's CPU time, so waiting for a core does not show, and a disturbed cache does."
    )
    yield Plot("2_spread_of_readings", "The spread of repeated timings", caption, figure)


def time_against_features(study: Study) -> Iterator[Table | Plot]:
    if (method := study.tagged) is None:
        return
    problems = [problem for problem in study.problems if method in study.cells[problem]]
    shown, rows = _PAPERS_PROBLEM if _PAPERS_PROBLEM in problems else problems[0], []
    figure = Figure(figsize=(7.5, 3.3))
    panels = dict(zip(("features", "size"), figure.subplots(1, 2, sharey=True), strict=True))
    for problem in problems:
        members = pd.DataFrame(np.concatenate([cell.members for cell in study.cells[problem][method].values()]))
        pearson, spearman = (members.corr(kind)["eval_time"].round(3) for kind in ("pearson", "spearman"))
        rows.append([problem, pearson["features"], pearson["size"], spearman["features"], spearman["size"]])
        if problem == shown:
            points = members.sample(min(len(members), _MOST_POINTS), random_state=0)
            for measure, axes in panels.items():
                axes.plot(points[measure], points["eval_time"] * 1e6, ".", markersize=2.5, alpha=0.4)
                axes.set_title(f"Pearson {pearson[measure]:.2f}, Spearman {spearman[measure]:.2f}")
    panels["features"].set(xlabel="Features", ylabel="Evaluation time (µs)")
    panels["size"].set(xlabel="Size (nodes)")
    runs = counted(len(study.cells[shown][method]), "run")
    caption = f"The final populations of {method} on {shown}, from {runs}. At most {_MOST_POINTS:,} members are drawn."
    yield Plot("3_time_against_features", "Evaluation time against features and against size", caption, figure)
    columns = ["Problem", "Features, Pearson", "Size, Pearson", "Features, Spearman", "Size, Spearman"]
    caption = f"Over all members of {method}'s final populations."
    yield Table(
        "time_correlations", "Correlations of evaluation time", caption, pd.DataFrame(rows, columns=columns), True
    )
