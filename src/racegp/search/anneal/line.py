"""The straight line: a yardstick for the search, and the model that it falls back towards."""

from typing import NamedTuple

import numpy as np

from racegp.simd import Floats

_RIDGES = np.logspace(-4, 1, 11)
_MOST_COLUMNS = 30


class Line(NamedTuple):
    columns: np.ndarray
    slopes: Floats
    intercept: float
    error: float  # leave-one-out, as a share of the target's variance

    def predict(self, inputs: Floats) -> Floats:
        return inputs[:, self.columns] @ self.slopes + self.intercept


def _standardised(table: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted columns of unit length, or of zeros; their means; and what they were multiplied by."""
    means = shares @ table
    centred = (table - means) * np.sqrt(shares)[:, None]
    peaks = abs(centred).max(axis=0)
    usable = (peaks > 1e-12 * abs(means)) & (peaks > 1e-150) & (peaks < 1e150)
    scales = np.zeros(len(means))
    scales[usable] = 1 / np.linalg.norm(centred[:, usable], axis=0)
    return centred * scales, means, scales


def relevance(inputs: Floats, target: Floats) -> Floats:
    """The chance with which to propose each column: half is even, and half follows its link with the target."""
    shares = np.full(len(target), 1 / len(target))
    columns, goal = _standardised(inputs, shares)[0], _standardised(target[:, None], shares)[0][:, 0]
    bends, sizes = _standardised(columns**2, shares)[0], _standardised(goal[:, None] ** 2, shares)[0][:, 0]
    links = np.minimum(len(target) * ((goal @ columns) ** 2 + (goal @ bends) ** 2 + (sizes @ bends) ** 2), 30.0) ** 3
    return 0.5 / len(links) + 0.5 * (links + 1e-9) / (links + 1e-9).sum()


def fit_line(inputs: Floats, target: Floats, weights: Floats, chances: Floats) -> Line:
    """Ridge regression on the most relevant columns, its strength chosen by leave-one-out."""
    shares, columns = weights / weights.sum(), np.argsort(-chances, kind="stable")[:_MOST_COLUMNS]
    design, means, scales = _standardised(inputs[:, columns], shares)
    goal = (target - shares @ target) * np.sqrt(shares)
    strengths, directions = np.linalg.eigh(design.T @ design)
    rotated, shrinkage = design @ directions, 1 / (strengths[:, None] + _RIDGES)
    solutions = (goal @ rotated)[:, None] * shrinkage
    left = np.maximum(1 - shares[:, None] - rotated**2 @ shrinkage, 0.02)
    errors = (((goal[:, None] - rotated @ solutions) / left) ** 2).sum(axis=0)
    slopes = directions @ solutions[:, errors.argmin()] * scales
    return Line(columns, slopes, float(shares @ target - means @ slopes), float(errors.min() / (goal @ goal or 1.0)))
