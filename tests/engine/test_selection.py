import math

import numpy as np
import pytest
from scipy import stats

from racegp.evaluation.fitting import Fit
from racegp.search.methods import resolve
from racegp.search.population import MEMBER
from racegp.search.steady.selection import loss_of, make_rules, select_parent, select_victim
from racegp.trees.randomness import random_state

MEMBERS = np.zeros(5, MEMBER)
MEMBERS["loss"], MEMBERS["size"], MEMBERS["time"] = [1, 2, 3, 4, math.inf], [50, 10, 10, 30, 5], [1, 5, 2, 4, 3]


def rules_of(method):
    return make_rules(resolve(method, {}))


def winners(entry, entrants):
    """The chance that each wins, for members listed from the best, who enter with these chances."""
    this_or_worse = np.append(np.cumsum(entry[::-1])[::-1], 0) ** entrants
    return -np.diff(this_or_worse)


def assert_drawn_with(select, rules, chances):
    rng, draws = random_state(0), 12_000
    counts = np.bincount([select(MEMBERS, rules, rng) for _ in range(draws)], minlength=5)
    assert stats.chisquare(counts, chances * draws).pvalue > 0.001


def test_a_parent_is_the_best_of_three():
    assert_drawn_with(select_parent, rules_of("std"), winners(np.full(5, 0.2), 3))


@pytest.mark.parametrize(("method", "measure"), [("bc", "size"), ("tc", "time")])
def test_a_double_tournament_favours_the_simpler_of_two_seven_times_in_ten(method, measure):
    beats = 0.5 + 0.2 * np.sign(MEMBERS[measure] - MEMBERS[measure][:, None])
    assert_drawn_with(select_parent, rules_of(method), winners(2 * beats.sum(axis=1) / 25, 3))


def test_the_victim_is_the_worst_of_five():
    assert_drawn_with(select_victim, rules_of("std"), winners(np.full(5, 0.2), 5)[::-1])


def test_the_loss_of_ar2_orders_models_as_adjusted_r2_does():
    rng = np.random.default_rng(0)
    errors, features = rng.uniform(0.1, 1, 200), rng.integers(2, 29, 200)
    adjusted = 1 - errors**2 * 29 / (30 - features - 1)
    rules = rules_of("ar2")
    losses = [loss_of(Fit(error, 0.0, int(k), 0, 0), 30, rules) for error, k in zip(errors, features, strict=True)]
    np.testing.assert_array_equal(np.argsort(losses), np.argsort(-adjusted))
    assert loss_of(Fit(0.0, 0.0, 29, 0, 0), 30, rules) == math.inf
    assert loss_of(Fit(0.5, 0.0, 29, 0, 0), 30, rules_of("std")) == 0.5
