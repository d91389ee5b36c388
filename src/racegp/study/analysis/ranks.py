"""Methods ranked across problems: Friedman's test and Nemenyi's critical difference (Demšar, JMLR 7, 2006)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from racegp.pages.figures import BLACK, series_style
from racegp.study.analysis.comparisons import ALPHA, LABELS, MORE_IS_BETTER, seeds_needed
from racegp.study.analysis.study import Finding, Plot, Study, Table, counted
from racegp.study.analysis.tables import heading

_FEWEST_PROBLEMS = 3


class Ranking(NamedTuple):
    means: pd.Series  # each method's mean rank, the best first
    problems: int
    p_value: float  # NaN with too few problems
    critical_difference: float


def rank(scores: pd.DataFrame) -> Ranking:
    """`scores` has a row per problem and a column per method, and more is better."""
    ranks, (problems, methods) = scores.rank(axis="columns", ascending=False), scores.shape
    means = ranks.mean().sort_values(kind="stable")
    if problems < (seeds_needed() if methods == 2 else _FEWEST_PROBLEMS):
        return Ranking(means, problems, math.nan, math.nan)
    if means.nunique() == 1:
        p_value = 1.0
    elif methods == 2:  # Friedman's test is then the sign test
        p_value = stats.binomtest(*(int(ranks.iloc[:, 0].isin(won).sum()) for won in ([1], [1, 2]))).pvalue
    else:
        p_value = stats.friedmanchisquare(*ranks.to_numpy().T).pvalue
    spread = math.sqrt(methods * (methods + 1) / (12 * problems))
    return Ranking(means, problems, p_value, stats.studentized_range.ppf(1 - ALPHA, methods, math.inf) * spread)


def rankings(study: Study) -> dict[str, Ranking]:
    """By each measure's median over runs, among the methods that have it, on the problems that all of those ran."""
    found = {}
    for measure in LABELS:
        scores = study.medians(measure).dropna(axis="columns", how="all").dropna()
        if len(scores) and len(scores.columns) > 1:
            found[measure] = rank(scores if measure in MORE_IS_BETTER else -scores)
    return found


def cliques(ranking: Ranking) -> list[tuple[float, float]]:
    """The first and last mean rank of each largest group of methods that the tests cannot tell apart."""
    means = ranking.means.to_numpy()
    if ranking.p_value >= ALPHA:
        return [(means[0], means[-1])]
    ends = np.searchsorted(means, means + ranking.critical_difference) - 1
    starts = [first for first, last in enumerate(ends) if last > first and (first == 0 or last > ends[first - 1])]
    return [(means[first], means[ends[first]]) for first in starts]


def _test_text(ranking: Ranking) -> str:
    if math.isnan(ranking.p_value):
        return "too few problems for Friedman's test"
    return f"Friedman p = {ranking.p_value:.2g}, critical difference {ranking.critical_difference:.2f}"


def _diagram(axes: Axes, ranking: Ranking, methods: list[str]) -> None:
    groups = [] if math.isnan(ranking.p_value) else cliques(ranking)
    count, top = len(ranking.means), -0.3 - 0.4 * len(groups)
    for level, (first, last) in enumerate(groups):
        axes.plot([first - 0.04, last + 0.04], [-0.4 - 0.4 * level] * 2, color=BLACK, linewidth=3, zorder=3)
    for place, (method, mean) in enumerate(ranking.means.items()):
        on_left, colour = place < count / 2, series_style(methods.index(method))["color"]
        depth, edge = top - 0.6 - (place if on_left else count - 1 - place), 0.9 if on_left else count + 0.1
        axes.plot([mean, mean, edge], [0, depth, depth], color=colour, linewidth=1)
        axes.text(edge, depth, f" {method} ({mean:.2f}) ", ha="right" if on_left else "left", va="center")
    axes.set(xlim=(0.9, count + 0.1), ylim=(top - math.ceil(count / 2), 0), yticks=[])
    axes.set_xticks(range(1, count + 1, 1 + count // 15))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.grid(False)


def mean_ranks(study: Study) -> Iterator[Finding | Table | Plot]:
    found = rankings(study)
    if not found:
        return
    for measure in ("test_fitness", "test_r2"):
        if ranking := found.get(measure):
            order = ", ".join(f"{method} ({mean:.1f})" for method, mean in ranking.means.items())
            over = f"By mean rank over {counted(ranking.problems, 'problem')}, the order in {LABELS[measure]}"
            doubt = " That order could be chance." * bool(ranking.p_value >= ALPHA)
            yield Finding(f"{over} is {order}; {_test_text(ranking)}.{doubt}")
    caption = f"Rank 1 is the most accurate or the simplest, by the median over runs of {study.scored}."
    rows = [
        [heading(measure), *ranking.means.reindex(study.methods).round(2), *_test_cells(ranking)]
        for measure, ranking in found.items()
    ]
    columns = ["Measure", *study.methods, "Friedman p", "Critical difference"]
    yield Table("mean_ranks", "Mean ranks", caption, pd.DataFrame(rows, columns=columns))
    lines = math.ceil(len(found) / 2)
    figure = Figure(figsize=(10, lines * (1 + 0.14 * len(study.methods))))
    for place, (measure, ranking) in enumerate(found.items()):
        axes = figure.add_subplot(lines, 2, place + 1, title=f"{heading(measure)}\n{_test_text(ranking)}")
        _diagram(axes, ranking, study.methods)
    caption += " A bar joins methods that Friedman's and Nemenyi's tests do not tell apart at 0.05."
    yield Plot("critical_difference", "Critical-difference diagrams", caption, figure)


def _test_cells(ranking: Ranking) -> tuple[float | str, float]:
    p_value = "too few problems" if math.isnan(ranking.p_value) else float(f"{ranking.p_value:.2g}")
    return p_value, round(ranking.critical_difference, 2)
