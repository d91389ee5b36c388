"""The paper's Figures 4 and 5: what a tag tree is, and what least squares adds to plain GP."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from racegp.model.printing import formula_text
from racegp.pages.figures import BLUE, GREY, series_style
from racegp.search.methods import resolve, search
from racegp.search.population import member_model
from racegp.search.task import Task
from racegp.study.analysis.curves import draw_curve
from racegp.study.analysis.panels import problem_panels
from racegp.study.analysis.study import Plot, Study, counted
from racegp.study.results import Cell
from racegp.study.scoring import Scorer
from racegp.trees.nodes import Tree
from racegp.trees.operators import ARITY, CONSTANT, NAMES, TAG, VARIABLE

_SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷"}
_DRAWN_ROWS, _DRAWN_FEATURES, _DRAWN_NODES = 500, 4, 22
_MOST_SEEDS, _MOST_SECONDS = 10, 30.0


def _layout(tree: Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's place across and down, and its parent (the root's is itself). Leaves stand one apart."""
    across, depth, parents = np.zeros(len(tree)), np.zeros(len(tree)), np.arange(len(tree))
    waiting: list[int] = []
    for at, arity in enumerate(ARITY[tree["op"]]):
        children = [waiting.pop() for _ in range(arity)]
        across[at] = across[children].mean() if children else np.sum(ARITY[tree["op"][:at]] == 0)
        parents[children] = at
        waiting.append(at)
    for at in reversed(range(len(tree) - 1)):
        depth[at] = depth[parents[at]] + 1
    return across, -depth, parents


def draw_tree(tree: Tree, names: list[str]) -> Figure:
    x, y, parents = _layout(tree)
    figure = Figure(figsize=(1.5 + 0.85 * x.max(), 1.2 - 0.6 * y.min()))
    axes, features = figure.add_subplot(xlim=(-0.6, x.max() + 0.6), ylim=(y.min() - 0.9, 0.4)), 0
    axes.set_axis_off()
    for at, (node, parent) in enumerate(zip(tree, parents, strict=True)):
        op, name = node["op"], names[node["column"]]
        leaves = {VARIABLE: "\n".join(textwrap.wrap(name, 11)[:3]), CONSTANT: f"{node['shift']:g}"}
        box = {"boxstyle": "round,pad=0.35", "facecolor": "#DDDDDD" if op == TAG else "white", "linewidth": 0.8}
        axes.plot(x[[at, parent]], y[[at, parent]], color=GREY, linewidth=1)
        label = leaves.get(op) or _SIGNS.get(NAMES[op], NAMES[op])
        axes.text(x[at], y[at], label, ha="center", va="center", bbox=box, fontsize=8)
        if op != TAG and tree[parent]["op"] == TAG:
            features, own = features + 1, slice(at + 1 - node["size"], at + 1)
            corner, extent = (x[own].min() - 0.38, y[own].min() - 0.6), (np.ptp(x[own]) + 0.76, np.ptp(y[own]) + 0.85)
            axes.add_patch(FancyBboxPatch(corner, *extent, boxstyle="round,pad=0.08", color=(BLUE, 0.13), lw=0))
            axes.text(corner[0] + extent[0] / 2, corner[1], f"F{features}", ha="center", va="bottom", weight="bold")
    return figure


def _first_cell(study: Study) -> Cell | None:
    return next((cell for cell in study.results.cells if cell.method == study.tagged), None)


def tag_tree(study: Study) -> Iterator[Plot]:
    """A final model has hundreds of nodes, so this one comes from the first generations of a run."""
    if (cell := _first_cell(study)) is None:
        return
    inputs, target = (part[:_DRAWN_ROWS] for part in study.sample(cell.problem, cell.seed).train)
    population = search("std", resolve("std", {"max_evaluations": 1000}), Task(inputs, target, cell.seed)).population
    assert population is not None
    members = population.members
    slot = np.lexsort((members["loss"], abs(members["features"] - _DRAWN_FEATURES), members["size"] > _DRAWN_NODES))[0]
    model, names = member_model(population, slot), cell.info["inputs"]
    caption = (
        f"A model of {cell.problem} after two generations. Each shaded subtree below a tag is a feature, and least "
        f"squares gives its coefficient: {formula_text(model, names, 3)}."
    )
    yield Plot("4_tag_tree", "A model as its tag tree", caption, draw_tree(model.tree, names))


def _plain_history(study: Study, cell: Cell) -> pd.DataFrame:
    """The same run with no tags and no least squares."""
    sample, preset = study.sample(cell.problem, cell.seed), cell.info["method"]
    scorer, settings = Scorer(sample), resolve(preset, cell.info["settings"] | {"regression": False, "workers": 1})
    outcome = search(preset, settings, Task(*sample.train, cell.seed, on_generation=scorer.on_generation))
    if outcome.interruption:
        raise outcome.interruption
    return pd.DataFrame(scorer.history())


def plain_against_regression(study: Study) -> Iterator[Plot]:
    """Plain GP is run here, on as many of the study's splits as a report can afford."""
    if (first := _first_cell(study)) is None:
        return
    runs = {name: list(cells[first.method].values()) for name, cells in study.cells.items() if first.method in cells}
    per_seed = sum(cells[0].info["cpu_seconds"] for cells in runs.values())
    seeds = min(_MOST_SEEDS, int(_MOST_SECONDS / per_seed), max(map(len, runs.values())))

    def draw(axes: Axes, problem: str) -> None:
        cells = runs[problem][:seeds]
        tagged = pd.concat(pd.DataFrame(cell.history) for cell in cells)
        plain = pd.concat(_plain_history(study, cell) for cell in cells)
        for index, (kind, history) in enumerate({"MLRGP": tagged, "Plain GP": plain}.items()):
            for measure, rows, dash in (("train_fitness", "training", "-"), ("test_fitness", "test", "--")):
                draw_curve(axes, history, measure, **series_style(index, label=f"{kind}, {rows}", linestyle=dash))

    caption = f"Population means with 95% intervals, for {first.method} with and without least squares, "
    about = "5_plain_gp_and_mlrgp", "Plain GP and MLRGP", f"{caption}on the first {counted(seeds, 'seed')}."
    yield from problem_panels(about, ("Generation", "Fitness"), list(runs) if seeds else [], draw)
