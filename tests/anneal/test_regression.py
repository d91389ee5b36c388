import numpy as np
import pytest
from engine.reference import interpreted

from racegp.evaluation.fitting import make_rows
from racegp.search.anneal.line import fit_line
from racegp.search.anneal.rung import (
    SLOTS,
    TARGET,
    TRIAL_RESIDUAL,
    adopt,
    find_residuals,
    leave_one_out_error,
    make_bench,
    make_rung,
    place_feature,
    regress,
    screen,
)
from racegp.search.anneal.snapping import snap
from racegp.search.anneal.tuning import Goal, make_tuner, tune
from racegp.trees.nodes import combine, variable

RNG = np.random.default_rng(0)
TABLE, WEIGHTS = RNG.normal(size=(45, 6)), RNG.uniform(0.5, 2, 45)
NOISY = TABLE[:, 0] - TABLE[:, 1] * TABLE[:, 2] + RNG.normal(size=45)
FEATURES = [*map(variable, range(5)), combine("mul", variable(1), variable(2))]
NO_RIDGE = np.zeros(SLOTS)


def loaded(features, target):
    rows = make_rows(TABLE, target, WEIGHTS)
    rung, bench = make_rung(rows, np.ones(45)), make_bench(len(rows.target))
    for slot, feature in enumerate(features):
        assert place_feature(rung, feature, slot, np.array([TARGET, *range(slot)]), bench.stack)
    return rung, bench


def slow_residuals(chosen, kept=slice(None)):
    """In spreads of the target, and weighted so that their squares sum to the error."""
    design = np.column_stack([np.ones(45), *(interpreted(FEATURES[index], TABLE) for index in chosen)])
    roots = np.sqrt(WEIGHTS / WEIGHTS.sum())
    solution = np.linalg.lstsq((design * roots[:, None])[kept], (NOISY * roots)[kept])[0]
    return roots * (NOISY - design @ solution) / np.sqrt(np.cov(NOISY, aweights=WEIGHTS, ddof=0))


@pytest.mark.parametrize("terms", [0, 1, 5])
def test_the_error_leave_one_out_and_screen_equal_refits_from_nothing(terms):
    (rung, bench), slots, errors = loaded(FEATURES, NOISY), np.arange(terms), np.zeros(32)
    error = regress(rung, slots, NO_RIDGE, bench.solver)
    find_residuals(rung, slots, bench.solver)
    assert error == pytest.approx(np.sum(slow_residuals(slots) ** 2))
    np.testing.assert_allclose(rung.columns[TRIAL_RESIDUAL, :45], slow_residuals(slots), atol=1e-12)

    left_out = [slow_residuals(slots, np.arange(45) != row)[row] for row in range(45)]
    assert leave_one_out_error(rung, slots, 0.0, bench) == pytest.approx(np.sum(np.square(left_out)))
    magnitude = np.abs(left_out) @ np.sqrt(WEIGHTS / WEIGHTS.sum())
    assert leave_one_out_error(rung, slots, 1.0, bench) == pytest.approx(np.pi / 2 * magnitude**2)

    adopt(rung, terms, error, bench)
    screen(rung, slots, 5, 0.0, bench, errors)
    refits = [np.sum(slow_residuals([*slots[slots != leaving], 5]) ** 2) for leaving in range(terms + 1)]
    np.testing.assert_allclose(errors[: terms + 1], refits)


def test_tuning_finds_the_constants_beside_another_feature():
    guess = combine("sin", variable(1, 1.3, 0.2))
    rung, bench = loaded([variable(0), guess], 2 * TABLE[:, 0] + 3 * np.sin(1.5 * TABLE[:, 1] + 0.4))
    slots = np.array([TARGET, 0, 1, 0, 0])
    tune(rung, guess, slots, 2, NO_RIDGE.copy(), Goal(1.0, 1e-6, 0.0), bench, make_tuner())
    assert guess[0][["scale", "shift"]].tolist() == pytest.approx((1.5, 0.4), abs=1e-6)


def test_the_line_is_least_squares_when_there_is_little_noise():
    line = fit_line(TABLE, TABLE @ np.arange(6) + 7, WEIGHTS, np.ones(6))
    np.testing.assert_allclose([*line.slopes, line.intercept], [*range(6), 7], atol=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_snapping_stays_within_its_allowance_however_collinear_the_terms(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(100, 1)) + rng.normal(size=(100, 6)) * 10.0 ** rng.uniform(-4, 0, 6)
    design *= (scales := 10.0 ** rng.uniform(-8, 8, 6))
    values = rng.normal(size=6) / scales
    snapped = snap(values, design.T @ design / 100, 1e-4, False, 6)
    assert np.mean((design @ (snapped - values)) ** 2) <= 6 * 0.03 * 1e-4
    assert all(float(f"{value:.6g}") == value for value in snapped)


def test_only_a_lawlike_fit_gets_round_numbers():
    values, products = np.array([1.998, 6.2831, 0.002]), np.eye(3)
    assert snap(values, products, 1e-6, True, 3).tolist() == [2, 6.283, 0]
    assert snap(values, products, 1e-6, False, 3).tolist() == [1.998, 6.283, 0.002]
