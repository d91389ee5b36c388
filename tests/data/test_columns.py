"""Which columns and rows are used, and the matrix that they become."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from racegp.data.encoding import encode
from racegp.data.learning import learn_inputs, learn_target, restrict_to
from racegp.data.markers import find_markers
from racegp.data.selection import select
from racegp.data.table import Table, read_table
from racegp.errors import RaceError


@pytest.fixture
def plant():
    return pd.DataFrame(
        {
            "id": range(8),
            "year": range(1990, 1998),
            "flow": [1.0, np.nan, 3, 4, 5, 6, 7, 8],
            "site": ["dock", "Dock ", "yard", "yard", "dock", "pier", None, "dock"],
            "day": ["2024-01-05", "2024-01-06"] * 4,
            "stamp": pd.date_range("2024-01-01", periods=8),
            "date": range(45000, 45008),
            "note": [f"remark {letter}" for letter in "abcdefgh"],
            "wet": [True, False] * 4,
        }
    )


def test_gaps_are_filled_categories_expanded_and_the_rest_left_out(plant):
    inputs, matrix, notices = learn_inputs(plant)
    assert [item.name for item in inputs.flat] == ["year", "flow", "[site = pier]", "[site = yard]", "wet"]
    assert matrix[:3].tolist() == [[1990, 1, 0, 0, 1], [1991, 5, 0, 0, 0], [1992, 3, 0, 1, 1]]
    assert [notice.split("'")[1] for notice in notices if "left out" in notice] == [
        "id",
        "day",
        "stamp",
        "date",
        "note",
    ]
    assert "'flow': 1 missing value filled with 5." in notices
    assert "id" in [column.name for column in learn_inputs(plant, keep=["id"]).inputs.columns]


def test_new_rows_are_matched_by_name(plant):
    inputs, matrix, _ = learn_inputs(plant)
    shuffled = plant[plant.columns[::-1]].assign(extra=1).rename(columns={"flow": " FLOW"})
    np.testing.assert_array_equal(encode(inputs, shuffled)[0], matrix)
    with pytest.raises(RaceError, match="'flow'"):
        encode(inputs, plant.drop(columns="flow"))
    assert encode(inputs, plant[["year"]], needed=["year"])[0][:, 0].tolist() == plant["year"].tolist()


def test_one_of_a_models_columns_never_stands_in_for_another():
    inputs = learn_inputs(pd.DataFrame({"N": [1.0, 2], "n": [3.0, 4]})).inputs
    with pytest.raises(RaceError, match="'N'"):
        encode(inputs, pd.DataFrame({"n": [1.0]}))


def test_a_new_level_is_the_baseline_with_a_notice(plant):
    matrix, notices = encode(learn_inputs(plant).inputs, plant.iloc[:1].assign(site="moon"))
    assert matrix[0, 2:4].tolist() == [0, 0]
    assert "'moon' (row 0)" in notices[0] and "'dock'" in notices[0]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["2", "3", "5 or more"] * 4, ("2", "3", "5 or more")),
        (["AA", "Aa", "aa"] * 4, ("AA", "Aa", "aa")),
        (["EU", "NA"] * 6, ("EU", "NA")),
        (["None", "tile", "NA"] * 4, ("None", "tile")),
        ([*"12345678912", "oops"], ()),
        ([f"{i} kg" for i in range(12)], ()),
    ],
)
def test_numbers_and_categories_are_told_apart(cells, levels):
    assert learn_inputs(pd.DataFrame({"c": cells})).inputs.columns[0].levels == levels


@pytest.mark.parametrize("shape", [(5, 2), (30_000, 3)])
def test_a_clean_array_is_not_copied(shape):
    X = np.random.default_rng(0).normal(size=shape)
    inputs, matrix, _ = learn_inputs(X)
    assert matrix is X and encode(inputs, X)[0] is X
    assert [(column.low, column.high) for column in inputs.columns] == list(zip(X.min(0), X.max(0), strict=True))
    assert inputs == learn_inputs(pd.DataFrame(X)).inputs


def test_infinity_and_a_wrong_width_are_refused():
    inputs = learn_inputs(np.eye(2)).inputs
    with pytest.raises(RaceError, match=r"'x1' contains infinity \(row 0\)"):
        encode(inputs, [[1, np.inf]])
    with pytest.raises(RaceError, match="'x0' reaches 1e"):
        learn_inputs(np.eye(2) * 1e200)
    with pytest.raises(RaceError, match="expects 2 columns"):
        encode(inputs, np.eye(3))


@pytest.mark.parametrize(
    ("values", "markers"),
    [
        ([-200, -200, *range(2, 1400, 9)], (-200,)),
        ([-9999, -9999, -999, -999, *range(-20, 30)], (-9999, -999)),
        ([999, 999, *range(28)], (999,)),
        ([-200, *range(50)], ()),
        ([-200, -100, 0, 100, 200] * 3, ()),
        ([-200, -200, *range(-190, 300, 7)], ()),
        ([999, 999, 99, 149, 199, 249, 499], ()),
        ([0, 9999] * 5, ()),
    ],
)
def test_markers_are_repeated_and_far_from_the_rest(values, markers):
    assert find_markers(np.array(values, dtype=float)) == markers


def test_a_marker_is_announced_applies_to_new_rows_and_can_be_kept():
    X = np.array([[-9999.0, -9999, 1, 2, 3]]).T
    inputs, matrix, notices = learn_inputs(X)
    assert matrix.ravel().tolist() == [2, 2, 1, 2, 3]
    assert "'x0': -9999 is read as missing in 2 rows" in notices[0]
    assert encode(inputs, X[:1])[0].item() == 2
    assert learn_inputs(X, markers=()).matrix is X
    assert learn_inputs(X, markers=["auto", 7]).inputs.columns[0].markers == (7, -9999)
    assert np.isnan(learn_target(X[:, 0])[0]).sum() == 2


def test_fills_and_ranges_can_come_from_the_training_rows_alone(plant):
    flow = restrict_to(learn_inputs(plant).inputs, plant, np.arange(4)).columns[1]
    assert (flow.fill, flow.low, flow.high) == (3, 1, 4)


def test_choosing_columns(plant):
    table = Table(plant, plant, [])
    chosen = select(table, " FLOW", drop=["id,Note"], group="site")
    assert chosen.X.columns.tolist() == ["year", "day", "stamp", "date", "wet"]
    assert chosen.y.tolist() == [1, 3, 4, 5, 6, 7, 8]
    assert chosen.groups.tolist() == [0, 1, 1, 0, 2, 3, 0]
    assert len(learn_inputs(select(table, "flow", columns=["wet"], categories=["wet"]).X).inputs.columns[0].levels) == 2
    with pytest.raises(RaceError, match="Nearest: 'flow'"):
        select(table, "flwo")
    with pytest.raises(RaceError, match="must hold numbers"):
        select(table, "site")


def test_a_group_named_only_on_its_first_row():
    frame = pd.DataFrame({"batch": ["a", "", "", "b", ""], "x": range(5), "y": range(5)})
    assert select(Table(frame, frame, []), "y", group="batch").groups.tolist() == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "target", "drop", "rows", "columns"),
    [
        ("../tables/winequality-red.csv", "quality", [], 1599, 11),
        ("../tables/AirQualityUCI.csv", "C6H6(GT)", [], 8991, 12),
        ("../tables/auto-mpg.data", "x0", [], 398, 7),
        ("../tables/ENB2012_data.xlsx", "Y1", ["Y2"], 768, 8),
        ("../tables/insurance.csv", "charges", [], 1338, 6),
        ("housing.data", "x13", [], 506, 13),
        ("Concrete_Data.xls", "concrete compressive strength(MPa, megapascals)", [], 1030, 8),
        ("1027_ESL.tsv.gz", "target", [], 488, 4),
    ],
)
def test_published_tables(name, target, drop, rows, columns):
    path = Path(os.environ.get("RACEGP_DATA", "absent")) / name
    if not path.exists():
        pytest.skip("needs RACEGP_DATA")
    chosen = select(read_table(path, expected=[target]), target, drop=drop)
    assert (len(chosen.y), len(learn_inputs(chosen.X).inputs.columns)) == (rows, columns)
