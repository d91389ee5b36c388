"""Fits a list of trees one after another in compiled code, as a search would, and keeps each one's time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.fitting import MAX_COEFFICIENTS, Fitter, fit_tree
from racegp.jit import kernel
from racegp.simd import Floats
from racegp.trees.nodes import Forest, tree_in

FIT = np.dtype([("error", "f8"), ("time", "f8"), ("features", "i8"), ("varying", "i8"), ("rank", "i8")])


@kernel
def _fit_each(fitter: Fitter, forest: Forest, coefficients: Floats, fits: NDArray[Any]) -> None:
    for index in range(len(fits)):
        fit, out = fit_tree(fitter, tree_in(forest, index), coefficients), fits[index]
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
