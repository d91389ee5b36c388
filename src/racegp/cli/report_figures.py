"""The figures of the page that `fit --report` writes."""

import textwrap
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from racegp.cli.account import FrontEntry
from racegp.cli.rows import Data
from racegp.model.formula import Formula
from racegp.model.inputs import Column
from racegp.pages.figures import BLACK, BLUE, GREY, VERMILION

GRID_POINTS = 400
CONTEXT_ROWS = 200
LARGE, SMALL = (4.4, 3.4), (3.1, 2.5)


class Effect(NamedTuple):
    column: Column
    grid: np.ndarray  # numbers, or places in the column's levels
    band: np.ndarray  # the 10th percentile, mean and 90th percentile of the predictions at each point
    observed: np.ndarray


def effects(formula: Formula, matrix: np.ndarray) -> list[Effect]:
    """What the formula predicts for training rows as each column alone is varied; the strongest first."""
    found = []
    grid: np.ndarray
    for column in formula.columns:
        places = [place for place, item in enumerate(formula.inputs.flat) if item.column.name == column.name]
        if column.levels:
            grid = observed = np.arange(float(len(column.levels)))
            settings = np.eye(len(grid))[:, 1:]
        else:
            grid, observed = np.linspace(column.low, column.high, GRID_POINTS), np.unique(matrix[:, places[0]])
            settings = grid[:, None]
        rows, predictions = matrix[:CONTEXT_ROWS].copy(), []
        for setting in settings:
            rows[:, places] = setting
            predictions.append(formula.predict(rows))
        defined = np.isfinite(predictions).any(axis=1)
        band = np.full((3, len(grid)), np.nan)
        band[::2, defined] = np.nanpercentile(np.array(predictions)[defined], [10, 90], axis=1)
        band[1, defined] = np.nanmean(np.array(predictions)[defined], axis=1)
        found.append(Effect(column, grid, band, observed))
    return sorted(found, key=lambda effect: np.fmin.reduce(effect.band[1]) - np.fmax.reduce(effect.band[1]))


def _axes(size: tuple[float, float], x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size)
    axes = figure.subplots()
    axes.set_xlabel(textwrap.fill(x, int(11 * size[0]), max_lines=2))
    axes.set_ylabel(textwrap.fill(y, int(11 * size[1]), max_lines=2))
    return figure, axes


def _scatter(axes: Axes, x: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> None:
    axes.scatter(x[train], y[train], s=7, color=GREY, alpha=0.45, linewidths=0, label="training rows")
    if len(test):
        axes.scatter(x[test], y[test], s=11, color=BLUE, alpha=0.8, linewidths=0, marker="D", label="test rows")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, markerscale=1.8, borderaxespad=0)


def agreement(data: Data, predicted: np.ndarray, train: np.ndarray, test: np.ndarray) -> Figure:
    figure, axes = _axes(LARGE, f"actual {data.target}", "predicted")
    _scatter(axes, data.y, predicted, train, test)
    ends = [data.y.min(), data.y.max()]
    axes.plot(ends, ends, color=BLACK, linewidth=0.8)
    if ends[0] > 0 and ends[1] > 1000 * ends[0] and np.nanmin(predicted) > 0:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
    return figure


def residuals(data: Data, predicted: np.ndarray, train: np.ndarray, test: np.ndarray) -> Figure:
    figure, axes = _axes(LARGE, f"predicted {data.target}", "actual − predicted")
    _scatter(axes, predicted, data.y - predicted, train, test)
    axes.axhline(0, color=BLACK, linewidth=0.8)
    return figure


def front(entries: list[FrontEntry], chosen: int, trained_on: np.ndarray) -> Figure:
    figure, axes = _axes(LARGE, "time of a prediction, in additions", "R²")
    costs, spread = [entry.formula.cost for entry in entries], trained_on.std() or np.inf
    fitted = [1 - (entry.formula.rmse / spread) ** 2 for entry in entries]
    axes.plot(costs, fitted, color=GREY, marker="o", linestyle="--", label="training rows")
    if entries[0].test_r2 is not None:
        tested = np.array([entry.test_r2 for entry in entries], dtype=float)
        axes.plot(costs, tested, color=BLUE, marker="D", label="test rows")
    axes.axvline(costs[chosen], color=VERMILION, linewidth=1, label="chosen")
    axes.set_ylim(bottom=max(axes.get_ylim()[0], -1.05))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
    return figure


def effect(found: Effect, target: str) -> Figure:
    column, grid, (low, middle, high), observed = found
    figure, axes = _axes(SMALL, column.name, target)
    if column.levels:
        axes.vlines(grid, low, high, color=BLUE, alpha=0.25, linewidth=min(8, 60 / len(grid)))
        axes.plot(grid, middle, "o", color=BLUE)
        shown = np.argsort(-np.abs(middle - np.median(middle)), kind="stable")[:12]
        labels = [column.levels[place][:14] for place in shown]
        axes.set_xticks(shown, labels, rotation=0 if len(grid) < 4 else 30 if len(grid) < 7 else 90)
        axes.set_xlim(-0.5, len(grid) - 0.5)
    else:
        axes.fill_between(grid, low, high, color=BLUE, alpha=0.18, linewidth=0)
        axes.plot(grid, middle, color=BLUE)
        on_the_axis = axes.get_xaxis_transform()
        axes.vlines(observed, 0, 0.05, transform=on_the_axis, color=BLACK, linewidth=0.9 if len(observed) < 60 else 0.3)
    return figure
