"""How many independent rows a table is worth. Copies, batches and slow drifts all fool a plain leave-one-out."""

from typing import NamedTuple

import numpy as np

from racegp.search.anneal.sample import Sample, input_hashes
from racegp.search.task import Task
from racegp.simd import Floats

_FEWEST_ROWS = 3.0


class Evidence(NamedTuple):
    rows: float
    exposure: Floats  # how many times its own weight is left out with each row


def _chance_repeats(sample: Sample) -> Floats:
    """How many observations each distinct row is.

    Equal rows are copies, and count once, unless the table often has equal inputs with different targets too: then its
    values are few, and equal rows arise by chance.
    """
    whole = np.array_equal(sample.weights, np.rint(sample.weights)) and 1 < sample.weights.max() < 2**53
    if whole and len(np.unique(input_hashes(sample))) < 0.8 * len(sample.weights):
        return sample.weights / np.gcd.reduce(sample.weights.astype(np.int64))
    return np.ones(len(sample.weights))


def _inflation_by_groups(residuals: Floats, groups: np.ndarray) -> float:
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    return float(totals @ totals / (residuals @ residuals))


def _inflation_by_order(residuals: Floats) -> float:
    """The integrated autocorrelation time, summed until the correlation first fades into the noise."""
    rows = len(residuals)
    covariances = np.fft.irfft(abs(np.fft.rfft(residuals, 2 * rows)) ** 2)[:rows]
    correlations = np.append(covariances[1:] / covariances[0], -1.0)
    return float(1 + 2 * correlations[: np.argmax(correlations < rows**-0.5)].sum())


def weigh_evidence(sample: Sample, task: Task, residuals: Floats) -> Evidence:
    """`residuals` are from a model that does not overfit. What they share in a group or in time is no new evidence."""
    repeats, weights = _chance_repeats(sample), sample.weights / sample.weights.max()
    rows = weights.sum() ** 2 / (weights**2 / repeats).sum()
    weighted, inflation = weights * residuals, 1.0
    if weighted @ weighted > 0:
        if task.groups is not None:
            inflation = max(inflation, _inflation_by_groups(weighted, task.groups[sample.origins]))
        if task.ordered:
            inflation = max(inflation, _inflation_by_order(weighted[np.argsort(sample.origins)]))
    inflation = max(1.0, min(inflation, rows / _FEWEST_ROWS))
    return Evidence(float(rows / inflation), inflation / repeats)
