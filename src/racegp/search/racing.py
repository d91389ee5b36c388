"""The one statistical test behind everything that races (Moore and Lee, 1994; Teller and Andre, 1997).

Errors are minimised. A contest between a seemingly worse and a seemingly better model is settled when the chance that
the worse one is in truth better by more than gamma is below delta. A case's weight is a multiplier on its error.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

from racegp.jit import inline


class Sample(NamedTuple):
    """Per-case errors, or their differences between two models. `Sample(0, 0.0, 0.0)` is empty."""

    cases: int
    mean: float
    scatter: float  # the sum of squared deviations from the mean


def critical_value(delta: float) -> float:
    """z, the normal quantile of 1 - delta."""
    return -NormalDist().inv_cdf(delta)


@inline
def from_sums(cases: int, total: float, squares: float) -> Sample:
    """The sample with this sum and sum of squares. Long samples keep their digits better when merged from parts."""
    mean = total / cases
    return Sample(cases, mean, max(squares - total * mean, 0.0))


@inline
def merged(one: Sample, other: Sample) -> Sample:
    cases, step = one.cases + other.cases, other.mean - one.mean
    share = other.cases / cases
    return Sample(cases, one.mean + step * share, one.scatter + other.scatter + step * step * one.cases * share)


@inline
def variance_of_mean(sample: Sample) -> float:
    """NaN for fewer than two cases, which settle nothing."""
    return sample.scatter / (sample.cases - 1) / sample.cases if sample.cases > 1 else math.nan


@inline
def settled(gap: float, variance: float, gamma: float, z: float) -> bool:
    """`gap` estimates error(worse) - error(better), with this variance. Equality counts, so twins are settled."""
    return gap + gamma >= z * math.sqrt(variance)


@inline
def brace_settled(differences: Sample, gamma: float, z: float) -> bool:
    """BRACE, on error(worse) - error(better) over the cases that both have seen."""
    return settled(differences.mean, variance_of_mean(differences), gamma, z)


@inline
def race_settled(worse: Sample, better: Sample, gamma: float, z: float) -> bool:
    """RACE, which does not pair the cases."""
    return settled(worse.mean - better.mean, variance_of_mean(worse) + variance_of_mean(better), gamma, z)
