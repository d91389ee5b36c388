"""Splits keep related rows together, and related rows are noticed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from racegp.data.split import distinct_rows, split_rows
from racegp.data.structure import find_batches, follows_order
from racegp.errors import RaceError


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, -1.0, 2.0])] * 3), max_size=40), st.booleans())
def test_equal_rows_never_straddle_a_split(rows, ordered):
    rows = [(7.0, 7.0, 7.0), *rows, (8.0, 8.0, 8.0)]
    X, y = np.array(rows)[:, :2], np.array(rows)[:, 2]
    assert distinct_rows(X, y).tolist() == [list(dict.fromkeys(rows)).index(row) for row in rows]
    train, test = split_rows(X, y, 0, ordered=ordered)
    assert len(train) and len(test)
    assert not {rows[i] for i in train} & {rows[i] for i in test}
    assert train.max() < test.min() if ordered else len(train) + len(test) == len(rows)


def test_repeats_and_units_do_not_change_the_split():
    X = np.random.default_rng(0).normal(size=(50, 2))
    test = split_rows(X, X[:, 0], 3)[1]
    repeated = np.repeat(X, 3, axis=0) * 1e30
    assert len(test) == 10
    assert np.unique(split_rows(repeated, repeated[:, 0], 3)[1] // 3).tolist() == test.tolist()
    assert split_rows(X, X[:, 0], 4)[1].tolist() != test.tolist()


def test_groups_stay_whole():
    X, groups = np.arange(50.0)[:, None], np.arange(50) % 10
    train, test = split_rows(X, X[:, 0], 0, groups=groups)
    assert len(test) == 10 and not set(groups[train]) & set(groups[test])
    assert set(groups[split_rows(X, X[:, 0], 0, groups=groups, ordered=True)[1]]) == {8, 9}
    with pytest.raises(RaceError, match="two different groups"):
        split_rows(X, X[:, 0], 0, groups=np.zeros(50))


@pytest.mark.parametrize(("width", "jitter"), [(2, 0.003), (3, 0.02), (4, 0.05), (20, 0.1)])
def test_batches_are_found_in_any_order(width, jitter):
    rng = np.random.default_rng(width)
    truth = rng.permutation(np.repeat(np.arange(40), 10))
    X = rng.normal(size=(40, width))[truth] + jitter * rng.normal(size=(400, width))
    found = find_batches(X, rng.normal(size=400))
    assert 36 <= len(set(found)) <= len(set(zip(found, truth, strict=True))) <= 46


@pytest.mark.parametrize("width", [1, 2, 10])
def test_independent_rows_and_their_copies_are_not_batches(width):
    X = np.random.default_rng(width).normal(size=(300, width))
    assert find_batches(X, X[:, 0]) is None
    assert find_batches(np.repeat(X, 3, axis=0), np.repeat(X[:, 0], 3)) is None


def test_a_walk_follows_order_but_noise_and_sorted_values_do_not():
    noise = np.random.default_rng(0).normal(size=200)
    assert follows_order(noise.cumsum()) and follows_order(noise.cumsum() * 1e-200)
    assert not follows_order(noise) and not follows_order(np.sort(noise)) and not follows_order(np.ones(200))
