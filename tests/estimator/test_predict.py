import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from model.formulas import A, B, assert_same, formula_of

from racegp import load
from racegp.errors import RaceError
from racegp.model.inputs import Column
from racegp.model.storage import save_formula
from racegp.trees.nodes import combine

SIZES = pytest.mark.parametrize("rows", [5, 40_000])  # a long DataFrame takes another way


def estimator_with(columns, folder):
    """1 + 2*log(first) + 3/second"""
    formula = formula_of([combine("log", A), combine("div", B, combine("square", B))], [1, 2, 3], columns)
    save_formula(formula, folder / "model.json")
    return load(folder / "model.json")


@pytest.fixture
def model(tmp_path):
    return estimator_with([Column(name, fill=2.0, low=1.0, high=5.0) for name in "abc"], tmp_path)


def table(rows):
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (rows, 3)).astype(float), columns=list("abc"))
    return frame, (1 + 2 * np.log(frame["a"]) + 3 / frame["b"]).to_numpy(copy=True)


@SIZES
def test_every_kind_of_table_gives_the_same_predictions(model, rows):
    frame, expected = table(rows)
    array = np.ascontiguousarray(frame)
    arrays = [array, np.asfortranarray(array), np.repeat(array, 2, 1)[:, ::2], array.astype("f4"), array.astype(int)]
    frames = [frame, frame[["b", "a"]], frame.assign(note="text", c=np.nan)[["note", "c", "b", "a"]]]
    frames += [frame.astype({"a": int, "b": "Int64"}), frame.astype({"a": "u1"}), pd.DataFrame(array)]
    with warnings.catch_warnings(action="error"):
        for X in [*arrays, *frames, array.tolist()]:
            assert_same(model.predict(X), expected)
    assert array.flags.writeable


def test_no_rows(model):
    assert model.predict(np.zeros((0, 3))).shape == model.predict(table(5)[0][:0]).shape == (0,)


@SIZES
def test_a_missing_column_is_named(model, rows):
    with pytest.raises(RaceError, match="no column 'b'"):
        model.predict(table(rows)[0][["a", "c"]])
    with pytest.raises(RaceError, match=r"2 features.*expecting 3"):
        model.predict(np.ones((rows, 2)))


@SIZES
def test_a_row_outside_the_domain_is_nan_and_named(model, rows):
    frame, expected = table(rows)
    frame.loc[[1, 3], "a"], expected[[1, 3]] = [-1.0, 0.0], np.nan
    with pytest.warns(UserWarning, match="outside the formula's domain: rows 1, 3"):
        assert_same(model.predict(frame.to_numpy()), expected)
    with pytest.warns(UserWarning, match="rows 101, 103"):
        assert_same(model.predict(frame.set_axis(frame.index + 100)), expected)


@SIZES
@pytest.mark.parametrize("gap", [np.nan, -9999.0])
def test_gaps_and_markers_are_filled_with_a_notice(tmp_path, rows, gap):
    markers = () if np.isnan(gap) else (gap,)
    model = estimator_with([Column("a"), Column("b", fill=2.0, markers=markers), Column("c")], tmp_path)
    frame, expected = table(rows)
    frame.loc[2], expected[2] = [1.0, gap, 1.0], 2.5
    for X in (frame, frame.to_numpy()):
        with pytest.warns(UserWarning, match="'b': 1 missing value filled with 2"):
            assert_same(model.predict(X), expected)


def test_clamp_holds_inputs_in_the_training_range_and_leaves_the_table_alone(model):
    X = np.array([[-1.0, 30.0, 0.0]])
    assert model.predict(X, clamp=True) == pytest.approx([1 + 3 / 5])
    assert X.tolist() == [[-1, 30, 0]]
    assert {name: rows.tolist() for name, rows in model.formula_.outside(X * [-1, 1, 1]).items()} == {
        "a": [False],
        "b": [True],
    }


def test_a_model_from_an_array_reads_a_data_frame_by_position(tmp_path):
    model = estimator_with([Column(f"x{place}") for place in range(3)], tmp_path)
    frame, expected = table(5)
    assert not hasattr(model, "feature_names_in_")
    assert_same(model.predict(frame), expected)
    assert model.get_feature_names_out(list("uvw")).tolist() == ["log(u)", "1/v"]


@pytest.mark.parametrize("names", [("x0", "x1", "x2"), ("0", "1", "2")])
def test_numbered_columns_are_matched_by_their_numbers(tmp_path, names):
    frame, expected = table(5)
    model = estimator_with([Column(name) for name in names], tmp_path)
    assert_same(model.predict(frame.set_axis([0, 1, 2], axis=1)[[2, 1, 0]]), expected)


def test_a_masked_number_is_a_gap(model):
    with pytest.warns(UserWarning, match="filled with 2"):
        assert model.predict(np.ma.masked_equal([[1, 0, 1]], 0)) == pytest.approx([2.5])


def test_threads_can_share_a_model(model):
    frame, expected = table(200_000)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(model.predict, np.split(frame.to_numpy(), 8))
    assert_same(np.concatenate(list(parts)), expected)
