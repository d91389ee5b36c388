"""Interval arithmetic: an operator's range over ranges of its operands, or UNDEFINED if it can fail in them."""

import math

from racegp.jit import inline

type Interval = tuple[float, float]
UNDEFINED = (math.nan, math.nan)


@inline
def between(one: float, other: float) -> Interval:
    return (one, other) if one < other else (other, one)


@inline
def product(a: Interval, b: Interval) -> Interval:
    low, high = between(a[0] * b[0], a[0] * b[1]), between(a[1] * b[0], a[1] * b[1])
    return min(low[0], high[0]), max(low[1], high[1])


@inline
def quotient(a: Interval, b: Interval) -> Interval:
    return product(a, (1 / b[1], 1 / b[0])) if b[0] > 0 or b[1] < 0 else UNDEFINED


@inline
def magnitude(a: Interval) -> Interval:
    return max(a[0], -a[1], 0.0), max(a[1], -a[0])


@inline
def sine(low: float, high: float) -> Interval:
    ends = between(math.sin(low), math.sin(high))
    has_trough = (-0.5 * math.pi - low) % math.tau <= high - low
    has_crest = (0.5 * math.pi - low) % math.tau <= high - low
    return -1.0 if has_trough else ends[0], 1.0 if has_crest else ends[1]


@inline
def power(a: Interval, b: Interval) -> Interval:
    if a[0] < 0 or (a[0] == 0 and b[0] <= 0):
        return UNDEFINED
    low, high = between(a[0] ** b[0], a[0] ** b[1]), between(a[1] ** b[0], a[1] ** b[1])
    return min(low[0], high[0]), max(low[1], high[1])
