"""Measures by generation, and accuracy against evaluation time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from racegp.pages.figures import series_style
from racegp.study.analysis.comparisons import LABELS, MORE_IS_BETTER
from racegp.study.analysis.panels import problem_panels
from racegp.study.analysis.study import Plot, Study
from racegp.study.analysis.tables import heading
from racegp.study.measures import MEASURES

_LOWEST_R2 = -1.0
_SETTLED = 3  # the generation from which fitness sets a panel's scale


def draw_curve(axes: Axes, history: pd.DataFrame, measure: str, **style: Any) -> pd.Series:
    """Draw and return the mean over runs by generation, in a band of its 95% t interval."""
    curve = history.groupby("generation")[measure].agg(["mean", "sem", "count"])
    margin = curve["sem"] * stats.t.ppf(0.975, curve["count"] - 1)
    axes.fill_between(
        curve.index, curve["mean"] - margin, curve["mean"] + margin, color=style["color"], alpha=0.13, lw=0
    )
    axes.plot(curve.index, curve["mean"], markevery=max(1, len(curve) // 5), **style)
    return curve["mean"]


def _in_microseconds(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(eval_time=table["eval_time"] * 1e6)


def _axis_label(measure: str) -> str:
    return heading(measure) + " (µs)" * (measure == "eval_time")


def by_generation(study: Study) -> Iterator[Plot]:
    histories = dict(iter(_in_microseconds(study.history).groupby(["problem", "method"], observed=True)))
    levels = _in_microseconds(study.runs).groupby(["problem", "method"])[list(MEASURES)].mean()

    def draw(measure: str, axes: Axes, problem: str) -> None:
        settled = []
        for index, method in enumerate(study.methods):
            style = series_style(index, label=method)
            if (problem, method) in histories:
                settled += list(draw_curve(axes, histories[problem, method], measure, **style).iloc[_SETTLED:])
            elif not np.isnan(level := levels[measure].get((problem, method), np.nan)):
                axes.axhline(level, **series_style(index, label=method, marker=""))
                settled.append(level)
        if measure in MORE_IS_BETTER and len(set(settled)) > 1:
            room = 0.25 * np.ptp(settled)
            axes.set_ylim(max(0, min(settled) - room), max(settled) + room)

    for measure in MEASURES if histories else ():
        caption = "The population's mean, averaged over runs, with its 95% interval where there are two runs or more."
        caption += " The first generations can lie below the scale." * (measure in MORE_IS_BETTER)
        caption += " A level line is a method with no population." * (study.evolving != study.methods)
        about = f"curves_{measure}", f"{heading(measure)} by generation", caption
        yield from problem_panels(about, ("Generation", _axis_label(measure)), study.problems, partial(draw, measure))


def accuracy_against_time(study: Study) -> Iterator[Plot]:
    runs = dict(iter(_in_microseconds(study.scores).groupby(["problem", "method"])))

    def draw(axes: Axes, problem: str) -> None:
        for index, method in enumerate(study.methods):
            if (problem, method) not in runs:
                continue
            low, middle, high = (
                runs[problem, method][["eval_time", "test_fitness"]].quantile([0.25, 0.5, 0.75]).to_numpy()
            )
            if np.isnan(middle[0]):
                axes.axhline(middle[1], **series_style(index, label=method, marker=""))
                continue
            across, up = np.array([middle - low, high - middle]).T[:, :, None]
            style = series_style(index, label=method, linestyle="", markersize=6)
            axes.errorbar(middle[0], middle[1], up, across, ecolor=(style["color"], 0.4), **style)
        axes.set_xlim(left=0)

    caption = f"Medians and quartiles over runs of {study.scored}. Up and to the left is better."
    caption += " A level line is a method that has no evaluation time." * bool(study.scores["eval_time"].isna().any())
    about = "accuracy_against_time", "Test fitness against evaluation time", caption
    yield from problem_panels(about, (_axis_label("eval_time"), "Test fitness"), study.problems, draw)


def best_models(study: Study) -> Iterator[Plot]:
    scores = dict(
        iter(study.runs["test_r2"].clip(lower=_LOWEST_R2).groupby([study.runs["problem"], study.runs["method"]]))
    )

    def draw(axes: Axes, problem: str) -> None:
        for index, method in enumerate(study.methods):
            if (values := scores.get((problem, method))) is not None:
                style = series_style(index, label=method, linestyle="", markersize=3, alpha=0.6)
                axes.plot(index + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1], values, **style)
                axes.hlines(values.median(), index - 0.42, index + 0.42, "black", zorder=3)
        axes.set_xticks([])

    caption = f"A point for each run, and a bar at the median. Values below {_LOWEST_R2:g} are drawn there."
    about = "test_r2", f"The best model's {LABELS['test_r2']}", caption
    yield from problem_panels(about, ("Method", heading("test_r2")), study.problems, draw)
