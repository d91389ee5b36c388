import itertools
import math

import numpy as np
import pytest
from engine.reference import NUMPY, interpreted, seeded
from hypothesis import given
from hypothesis import strategies as st

from racegp.trees.nodes import combine, variable
from racegp.trees.operators import OPERATORS

SPECIAL = [0.0, 1.0, -1.0, 2.0, -3.0, 0.5, -0.5, 5e-324, 2.0**-1022, 709.7, 710.0, -745.0, -746.0, 1.7e308, -1.7e308]
NOT_FINITE = [math.inf, -math.inf, math.nan]


def both(name, *operands):
    tree = combine(name, *map(variable, range(len(operands))))
    with np.errstate(all="ignore"):
        return interpreted(tree, np.column_stack(operands)), NUMPY[name](*map(np.asarray, operands))


def every_magnitude(count=100_000):
    values = np.random.default_rng(0).integers(0, 2**64, count, np.uint64).view(np.float64)
    return values[np.isfinite(values)]


def hard_angles():
    rng = np.random.default_rng(1)
    quarter_turns = np.rint(10 ** rng.uniform(0, 16, 50_000)) * (np.pi / 2)
    near_slow_path = rng.uniform(0.5e14, 2e14, 50_000)
    angles = np.concatenate([quarter_turns, np.nextafter(quarter_turns, 0), near_slow_path, rng.uniform(0, 7, 50_000)])
    return rng.permutation(np.concatenate([angles, -angles, every_magnitude()]))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_angles_of_every_size_are_within_1e_14_of_numpy(name):
    angles = hard_angles()
    for arranged in (angles, np.sort(angles)):  # with and without a huge neighbour in the same vector
        np.testing.assert_allclose(*both(name, arranged), rtol=0, atol=1e-14)


@seeded
@given(st.sampled_from(["sin", "cos"]), st.lists(st.floats(), min_size=1, max_size=20))
def test_any_angle_agrees_with_numpy(name, angles):
    np.testing.assert_allclose(*both(name, angles), rtol=0, atol=1e-14)


@pytest.mark.parametrize("name", [operator.name for operator in OPERATORS if operator.arity == 1])
def test_unary_operators_agree_with_numpy_on_special_values_too(name):
    rng = np.random.default_rng(2)
    usual = [rng.uniform(-750, 750, 20_000), rng.normal(0, 2, 20_000), 1 + rng.normal(0, 1e-6, 1000)]
    values = np.concatenate([SPECIAL, NOT_FINITE, every_magnitude(), *usual])
    np.testing.assert_allclose(*both(name, values), rtol=1e-14, atol=1e-14 if name in ("sin", "cos") else 1e-322)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "div"])
def test_arithmetic_is_exact_and_unprotected(name):
    np.testing.assert_array_equal(*both(name, *zip(*itertools.product(SPECIAL + NOT_FINITE, repeat=2), strict=True)))


def test_powers_agree_with_numpy():
    rng = np.random.default_rng(3)
    bases, exponents = rng.normal(0, 5, 20_000), rng.normal(0, 4, 20_000)
    np.testing.assert_allclose(*both("pow", bases, exponents), rtol=1e-13)
    np.testing.assert_allclose(*both("pow", bases, np.rint(exponents)), rtol=1e-13)


def test_powers_of_special_values_agree_with_numpy():
    pairs = itertools.product(SPECIAL, [0.0, 1.0, -1.0, 2.0, -3.0, 0.5, -0.5, 710.0, -745.0])
    np.testing.assert_allclose(*both("pow", *zip(*pairs, strict=True)), rtol=1e-12, atol=1e-320)


@seeded
@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
@given(ends=st.lists(st.integers(-40, 40).map(lambda fifths: fifths / 5), min_size=4, max_size=4))
def test_an_interval_is_the_range_of_its_operator(operator, ends):
    a, b = tuple(sorted(ends[:2])), tuple(sorted(ends[2:]))
    low, high = operator.bounds(a, b)
    grids = [np.append(np.linspace(*side, 201), np.clip(0, *side)) for side in (a, b)]
    with np.errstate(all="ignore"):
        values = NUMPY[operator.name](*np.meshgrid(*grids[: operator.arity]))
    if not np.isfinite(values).all():
        assert math.isnan(low) and math.isnan(high)
    elif not (operator.name == "pow" and a[0] <= 0):  # whole powers of such bases exist, but are not vouched for
        slack = 1e-12 * np.abs(values).max() + 1e-15
        assert low - slack <= values.min() and values.max() <= high + slack
        assert (low, high) == pytest.approx((values.min(), values.max()), rel=1e-9, abs=1e-3)
