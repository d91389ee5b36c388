"""Judgements about the target: which of its values are slips, and whether its logarithm is worth trying."""

import numpy as np

from racegp.search.anneal.sample import Sample
from racegp.simd import Floats, Integers

_MOST_SLIPS = 3
_LEAST_GAP = 2.5  # a slip deviates at least this many times as far as any other value
_CHANCE = 2e-3  # and the tail below it would leave such a gap this rarely
_EXTREME_INPUT = 6.0  # spreads


def find_slips(sample: Sample, values: Floats) -> Integers:
    """The few rows whose `values` lie far beyond the tail of the others, with nothing in their inputs to explain it.

    The tail is taken to be a power law, with Hill's estimate of its index, so a truly heavy tail keeps its extremes.
    """
    none = np.zeros(0, np.int64)
    deviations = abs(values - np.median(values))
    order, tail = np.argsort(-deviations), int(np.clip(len(values) // 5, 0, 30))
    if tail < 4:
        return none
    for count in range(min(_MOST_SLIPS, 1 + len(values) // 100), 0, -1):
        suspect, *others = deviations[order[count - 1 : count + tail + 1]]
        if others[-1] <= 0 or suspect < _LEAST_GAP * others[0]:
            continue
        spacings = np.log(np.array(others[:-1]) / others[-1]).sum()
        if (spacings / (spacings + np.log(suspect / others[0]))) ** tail < _CHANCE:
            spreads = abs(sample.inputs[order[:count]] - sample.inputs.mean(axis=0))
            return order[:count][(spreads <= _EXTREME_INPUT * sample.inputs.std(axis=0)).all(axis=1)]
    return none


def spans_decades(target: Floats, smallest: float) -> bool:
    """`smallest` is the least value in the whole table."""
    if smallest <= 0:
        return False
    low, high = np.quantile(target, [0.02, 0.98])
    return bool(high > 300 * low)
