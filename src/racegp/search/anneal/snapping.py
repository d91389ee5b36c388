"""Rounds a formula's constants as far as the fit allows, letting those not yet rounded make up for those that are."""

import math

import numpy as np

from racegp.simd import Floats

# How much the mean squared change in the predictions may be, in units of one coefficient's sampling variance.
_FOR_FEWER_DIGITS, _FOR_A_ROUND_NUMBER = 0.03, 9.0
LAWLIKE = 5e-3  # a fit that leaves less of the variance than this may be an exact formula


def _roundest(value: float, variance: float, lawlike: bool, may_vanish: bool) -> float:
    # Closeness to a round number means something only where the value is sharply known.
    if lawlike:
        for simple in (0.0 if may_vanish else math.inf, round(value * 2) / 2 or math.inf, float(f"{value:.1g}")):
            sharp = simple == 0 or variance < (0.02 * min(abs(value), 1.0)) ** 2
            if sharp and (simple - value) ** 2 <= _FOR_A_ROUND_NUMBER * variance:
                return simple
    if may_vanish and value**2 <= _FOR_FEWER_DIGITS * variance:
        return 0.0
    for digits in range(1, 17):
        rounded = float(f"{value:.{digits}g}")
        if (rounded - value) ** 2 <= _FOR_FEWER_DIGITS * variance:
            return rounded
    return value


def snap(values: Floats, products: Floats, sampling_variance: float, lawlike: bool, count: int) -> Floats:
    """Round the first `count` values. `products` is the mean product of the predictions' derivatives by each pair.

    A `lawlike` fit is close enough for its constants to be exact ones. The last value is the intercept.
    """
    last = len(values) - 1
    # Babai's rounding: the triangular factor gives each value's best setting, given those already settled.
    order = np.roll(np.arange(len(values)), int(lawlike and count > last))[::-1]
    scales = np.sqrt(np.diag(products))[order]
    scales[scales == 0] = 1.0
    factor = (
        np.linalg.cholesky(products[np.ix_(order, order)] / np.outer(scales, scales) + 1e-12 * np.eye(len(order))).T
        * scales
    )
    snapped, changes = values.copy(), np.zeros(len(values))
    for place in range(last, -1, -1):
        index, pivot = order[place], float(factor[place, place])
        snapped[index] -= factor[place] @ changes / pivot
        if index < count:
            snapped[index] = _roundest(float(snapped[index]), sampling_variance / pivot / pivot, lawlike, index == last)
        changes[place] = snapped[index] - values[index]
    return snapped
