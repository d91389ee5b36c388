"""Fits a list of trees one after another in compiled code, as a search would, and keeps each one's time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.fitting import MAX_COEFFICIENTS, Fitter, fit_tree
from racegp.jit import kernel
from racegp.simd import Floats, Integers
from racegp.trees.nodes import NODE, Tree

FIT = np.dtype([("error", "f8"), ("time", "f8"), ("features", "i8"), ("varying", "i8"), ("rank", "i8")])


class Forest(NamedTuple):
    """Trees end to end: tree i is `nodes[bounds[i]:bounds[i + 1]]`."""

    nodes: Tree
    bounds: Integers


def plant(trees: Sequence[Tree]) -> Forest:
    return Forest(np.concatenate(trees, dtype=NODE), np.cumsum([0, *map(len, trees)]))


@kernel
def _fit_each(fitter: Fitter, forest: Forest, coefficients: Floats, fits: NDArray[Any]) -> None:
    for index in range(len(fits)):
        fit, out = (
            fit_tree(fitter, forest.nodes[forest.bounds[index] : forest.bounds[index + 1]], coefficients),
            fits[index],
        )
        out["error"], out["time"], out["features"], out["varying"], out["rank"] = fit


def fit_forest(fitter: Fitter, forest: Forest) -> NDArray[Any]:
    """One FIT for each tree, with its time on the fitter's clock."""
    fits = np.zeros(len(forest.bounds) - 1, FIT)
    _fit_each(fitter, forest, np.zeros(MAX_COEFFICIENTS), fits)
    return fits


def readings(fitter: Fitter, forest: Forest, count: int) -> Floats:
    """A (count, trees) array of times, from as many passes. An earlier pass pays for touching the fitter's memory."""
    fit_forest(fitter, forest)
    return np.array([fit_forest(fitter, forest)["time"] for _ in range(count)])
