"""Elementary functions on vectors. libm's are scalar, and a call per row would cost more than the rest of a model.

Each reduces its argument to a short interval and applies a polynomial, interpolated at Chebyshev nodes of that
interval, with no branch on the usual path.
"""

import math

from racegp.jit import inline
from racegp.simd import Vector, any_lane, fma, libm_asin, libm_cos, libm_sin, rint, where

# Adding this rounds to an integer and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2.0**52
# Each constant as the sum of two doubles, so that multiples of it can be subtracted without losing digits.
_PI, _PI_REST = math.pi, 1.2246467991473532e-16
_LN2, _LN2_REST = math.log(2), 2.3190468138462996e-17
# Beyond this the reduced angle can leave the polynomial's interval, [-1.6, 1.6].
_LARGEST_ANGLE = 1e14


@inline
def _less_half_turns(x: Vector, half_turns: Vector, rounded: Vector) -> Vector:
    """x - half_turns * pi, negated where the integer in `rounded` is odd."""
    return fma(half_turns, -_PI_REST, fma(half_turns, -_PI, x)) ^ (rounded << 63)


@inline
def reduce_for_sin(x: Vector) -> Vector:
    """The angle within a quarter turn of zero that has the same sine."""
    rounded = fma(x, 1 / _PI, _ROUNDER)
    angle, huge = _less_half_turns(x, rounded - _ROUNDER, rounded), abs(x) > _LARGEST_ANGLE
    return where(huge, libm_asin(libm_sin(x)), angle) if any_lane(huge) else angle


@inline
def reduce_for_cos(x: Vector) -> Vector:
    """The angle within a quarter turn of zero whose sine is this one's cosine."""
    rounded = fma(x, 1 / _PI, 0.5) + _ROUNDER
    angle, huge = _less_half_turns(x, (rounded - _ROUNDER) - 0.5, rounded), abs(x) > _LARGEST_ANGLE
    return where(huge, libm_asin(libm_cos(x)), angle) if any_lane(huge) else angle


@inline
def reduced_sin(angle: Vector) -> Vector:
    z = angle * angle
    p = fma(fma(z, -7.399223452318581e-13, 1.605036165533037e-10), z, -2.5051957219467882e-08)
    p = fma(fma(p, z, 2.7557317871404647e-06), z, -0.00019841269835503347)
    p = fma(fma(p, z, 0.008333333333324111), z, -0.16666666666666644)
    return fma(p, z * angle, angle)


@inline
def _clip(x: Vector, limit: float) -> Vector:
    return where(x > limit, limit, where(x < -limit, -limit, x))


@inline
def _two_to(exponent: Vector) -> Vector:
    return (exponent + (_ROUNDER + 1023)) << 52


@inline
def _split_exp(x: Vector) -> tuple[Vector, Vector]:
    """n and m such that exp(x) = 2**n * (1 + m)."""
    n = rint(x * (1 / _LN2))
    r = fma(n, -_LN2_REST, fma(n, -_LN2, x))
    p = fma(fma(r, 2.51004110820149e-08, 2.7620121717381933e-07), r, 2.7557268406190795e-06)
    p = fma(fma(fma(p, r, 2.4801521225986432e-05), r, 0.00019841269863088255), r, 0.0013888888917258759)
    p = fma(fma(fma(p, r, 0.008333333333330055), r, 0.04166666666662404), r, 0.16666666666666669)
    return n, fma(fma(p, r, 0.5000000000000001), r * r, r)


@inline
def exp(x: Vector) -> Vector:
    if any_lane(abs(x) > 700.0):
        n, m = _split_exp(_clip(x, 800.0))
        half = rint(n * 0.5)  # two factors reach the subnormal numbers and infinity
        return (m + 1.0) * _two_to(half) * _two_to(n - half)
    n, m = _split_exp(x)
    return (m + 1.0) * _two_to(n)


@inline
def tanh(x: Vector) -> Vector:
    n, m = _split_exp(_clip(x + x, 40.0))
    scale = _two_to(n)
    exp_minus_one = fma(scale, m, scale - 1.0)
    return exp_minus_one / (exp_minus_one + 2.0)


@inline
def _ordinary_log(x: Vector, doublings: Vector) -> Vector:
    """log(x * 2**doublings), for an x that is far from under- and overflow."""
    unit = (x * math.sqrt(2.0)) & math.inf  # the nearest power of two
    exponent = ((unit >> 52) | 2.0**52) - (2.0**52 + 1023 - doublings)
    s = (x - unit) / (x + unit)
    z = s * s
    p = fma(fma(fma(z, 0.14616878919029822, 0.15331686868638428), z, 0.1818289017031397), z, 0.22222211120449298)
    p = fma(fma(fma(p, z, 0.2857142862606338), z, 0.3999999999989931), z, 0.666666666666667)
    return fma(exponent, _LN2, fma(p, z * s, s + s))


@inline
def log(x: Vector) -> Vector:
    tiny, huge = x < 1e-300, x > 1e300
    if not (any_lane(tiny) or any_lane(huge)):
        return _ordinary_log(x, 0.0)
    doublings = where(tiny, -64.0, where(huge, 64.0, 0.0))
    value = _ordinary_log(x * _two_to(-doublings), doublings)
    return where(x > 0.0, where(x < math.inf, value, x), where(x == 0.0, -math.inf, math.nan))


@inline
def power(base: Vector, exponent: Vector) -> Vector:
    magnitude = where(exponent == 0.0, 1.0, exp(exponent * log(abs(base))))
    signed = where(rint(exponent) == exponent, magnitude ^ ((exponent + _ROUNDER) << 63), math.nan)
    return where(base < 0.0, signed, magnitude)
