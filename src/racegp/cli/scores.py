"""Accuracy on test rows, and the straight line that a formula has to beat."""

from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    r2: float | None  # None where the actual values do not vary enough to define it
    rmse: float


def score(actual: np.ndarray, predicted: np.ndarray, fallback: float) -> Score:
    """A row with no prediction counts as if `fallback` had been predicted, rather than not at all."""
    unit = float(np.abs(actual).max()) or 1.0
    with np.errstate(over="ignore"):
        error = min(
            float(np.mean(((actual - np.where(np.isfinite(predicted), predicted, fallback)) / unit) ** 2)), 1e200
        )
    if np.ptp(actual) > 0:
        return Score(1 - error / float(np.var(actual / unit)), error**0.5 * unit)
    return Score(1.0 if error < 1e-24 else None, error**0.5 * unit)


def line_predictions(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """What least squares on all the inputs predicts for the `new` rows."""
    centre, spread = X.mean(axis=0), np.ptp(X, axis=0)
    spread[spread == 0] = np.inf
    scaled, centred = (X - centre) / spread, y - y.mean()
    if len(X) > 10 * X.shape[1]:  # the normal equations are many times faster on a long table
        slopes = np.linalg.lstsq(scaled.T @ scaled, scaled.T @ centred, rcond=1e-13)[0]
    else:
        slopes = np.linalg.lstsq(scaled, centred, rcond=1e-9)[0]
    return y.mean() + ((new - centre) / spread) @ slopes


def wild_rows(actual: np.ndarray, predicted: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
    """Which test rows have a target far beyond both the training targets and the prediction, as a typing slip has."""
    low, high = trained_on.min(), trained_on.max()
    margin = 3 * (high - low)
    with np.errstate(invalid="ignore"):
        beyond = (actual > high + margin) | (actual < low - margin)
        wild = beyond & (np.abs(actual - predicted) > margin)
    return wild if wild.sum() <= max(1, 0.02 * len(actual)) and len(actual) > 3 else np.zeros(len(actual), dtype=bool)
