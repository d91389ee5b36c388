import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from racegp.search.racing import Sample, brace_settled, critical_value, from_sums, merged, race_settled


def sample_of(values):
    values = np.asarray(values, float)
    return from_sums(len(values), values.sum(), values @ values)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.floats(-100, 100), min_size=1, max_size=9), min_size=1, max_size=6))
def test_merged_parts_describe_the_whole(parts):
    whole, values = Sample(0, 0.0, 0.0), np.concatenate(parts)
    for part in parts:
        whole = merged(whole, sample_of(part))
    assert whole == pytest.approx((len(values), values.mean(), values.var() * len(values)), abs=1e-8)


def test_both_tests_compare_the_chance_of_a_mistake_with_delta():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(300):
        delta, gamma, shared = rng.uniform(0.001, 0.3), rng.uniform(0, 0.2), rng.normal(size=30)
        worse, better = shared + rng.normal(0.1, 0.4, 30), shared + rng.normal(0, 0.4, 30)
        gap, z = np.mean(worse - better), critical_value(delta)
        paired = stats.norm.cdf(-gamma, gap, stats.sem(worse - better)) < delta
        unpaired = stats.norm.cdf(-gamma, gap, math.hypot(stats.sem(worse), stats.sem(better))) < delta
        assert brace_settled(sample_of(worse - better), gamma, z) == paired
        assert race_settled(sample_of(worse), sample_of(better), gamma, z) == unpaired
        verdicts.add((paired, unpaired))
    assert len(verdicts) == 3


def test_twins_are_settled_with_no_tolerance_but_not_on_one_case():
    assert brace_settled(sample_of([0, 0]), 0.0, critical_value(0.01))
    assert not brace_settled(sample_of([5]), 0.0, critical_value(0.01))


def test_the_better_model_is_not_the_one_dropped():
    good, bad, z = sample_of([1, 2, 1, 2]), sample_of([8, 9, 8, 9]), critical_value(0.01)
    assert race_settled(bad, good, 0.1, z)
    assert not race_settled(good, bad, 0.1, z)
