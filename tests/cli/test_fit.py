"""`racegp fit`: what it says, how it tests, and what it writes."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from racegp.cli import assessment
from racegp.cli.scores import line_predictions, score
from racegp.model.storage import load_formula


@pytest.fixture
def searches(monkeypatch):
    """The arguments of each search that is run."""
    calls, real = [], assessment.fit_formula

    def spy(inputs, matrix, y, **options):
        calls.append({"y": y, **options})
        return real(inputs, matrix, y, **options)

    monkeypatch.setattr(assessment, "fit_formula", spy)
    return calls


def test_the_answer_in_words(racegp, plant):
    plant.assign(name=[f"run {i}" for i in range(120)]).to_csv("plant.csv", index=False)
    status, out, err = racegp("fit", "plant.csv", "--target", " Y")
    assert status == 0
    assert "120 rows" in err and "'name' is left out" in err
    for part in ("y = ", "[site = yard]", "On 24 rows", "straight line", "fitted on 96 of the 120", "Simpler formulas"):
        assert part in out
    assert list(Path().iterdir()) == [Path("plant.csv")]


def test_the_score_is_the_saved_formulas_on_rows_it_never_saw(fit, racegp, plant, searches):
    plant["y"] += np.random.default_rng(1).normal(size=120)
    result = fit(plant)
    assert (result["rows"], result["columns"]) == (120, ["a", "b", "site"])
    assert result["formula"] == load_formula("model.json").text()
    racegp("predict", "model.json", "table.csv", "--out", "p.csv")
    rows = pd.read_csv("p.csv")
    unseen = rows[~np.isclose(rows[["y"]], searches[0]["y"], rtol=1e-12).any(axis=1)]
    assert len(unseen) == result["test_rows"] == 24
    assert result["test_r2"] == pytest.approx(1 - ((unseen.y - unseen.prediction) ** 2).mean() / unseen.y.var(ddof=0))


def test_refit_and_no_test_use_all_rows(fit, plant):
    refitted, untested = fit(plant, "--refit"), fit(plant, "--test-share", 0)
    assert refitted["fitted_rows"] == untested["fitted_rows"] == load_formula("model.json").rows == 120
    assert refitted["test_r2"] > 0.999 and untested["test_r2"] is None


def test_five_rows_and_a_constant_target(fit, plant):
    assert fit(plant[:5])["test_r2"] is None
    constant = fit(plant.assign(y=4.2, zero=0, copy=plant["a"]), "--report", "page.html")
    assert (constant["formula"], constant["test_r2"]) == ("4.2", 1)


def test_long_names_are_shortened_only_on_the_screen(fit, racegp, plant):
    long = "Water (component 4)(kg in a cubic metre)"
    assert long in fit(plant.rename(columns={"a": long}))["formula"]
    out = racegp("fit", "table.csv", "-t", "y").out
    assert re.search(r"3\*Water( \+|\n)", out) and f"Water is {long}" in out


def test_a_table_sorted_by_an_input_is_not_taken_for_a_time_series(fit, searches):
    x = np.linspace(0, 6, 200)
    assert fit({"x": x, "y": np.sin(x) + 0.1 * np.random.default_rng(0).normal(size=200)})["split"] == "random"
    assert len(searches) == 1


def test_years_stay_years(fit):
    years = np.arange(1990, 2021)
    assert fit({"year": years, "y": 2 * years + 3})["formula"] == "2*year + 3"


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_units_do_not_change_the_score(fit, plant, scale):
    plant["y"] += np.random.default_rng(1).normal(size=120)
    usual, scaled = fit(plant), fit(plant.assign(a=plant["a"] * scale, y=plant["y"] * scale))
    assert scaled["line_r2"] == pytest.approx(usual["line_r2"])
    assert scaled["test_r2"] == pytest.approx(usual["test_r2"], abs=0.01)


def test_repeated_rows_do_not_change_the_score(fit, plant):
    plant["y"] += np.random.default_rng(1).normal(size=120) * 3
    repeated = fit(plant.loc[plant.index.repeat(3)])
    assert (repeated["split"], repeated["test_rows"]) == ("random", 72)
    assert repeated["test_r2"] == pytest.approx(fit(plant)["test_r2"], abs=0.02)


def batches(seed):
    rng = np.random.default_rng(seed)
    batch = rng.permutation(np.repeat(np.arange(40), 10))
    values = rng.normal(size=(40, 6))[batch] + 0.01 * rng.normal(size=(400, 6))
    return pd.DataFrame(values, columns=[*"abcdey"]), batch


def test_batches_get_no_high_score_unasked(fit):
    assert fit(batches(0)[0])["test_r2"] < 0.3


@pytest.mark.parametrize("seed", range(3))
def test_unrelated_walks_get_no_high_score_unasked(fit, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 400)).cumsum(axis=1)
    result = fit({"x": x, "y": y})
    assert max(entry["test_r2"] or 0 for entry in [result, *result["front"]]) < 0.3


def test_named_groups_and_order_govern_the_split_and_the_search(fit, plant, searches):
    frame, batch = batches(1)
    result = fit(frame.assign(batch=batch), "--group", "Batch")
    assert result["split"] == "groups" and "batch" not in result["columns"]
    assert np.unique(searches[0]["groups"], return_counts=True)[1].tolist() == [10] * 32
    assert fit(plant, "--ordered")["split"] == "later"
    assert searches[1]["ordered"] and searches[1]["y"].tolist() == plant["y"][:96].tolist()


def test_searches_share_the_time_limit(fit, plant, searches):
    fit(plant, "--refit", "--max-time", 8)
    assert 0 < searches[0]["settings"].max_time < 4 and 0 < searches[1]["settings"].max_time < 8


@pytest.mark.parametrize("tested", [False, True])
def test_a_mistyped_target_is_named_by_line(fit, plant, tested):
    plant["y"] += np.random.default_rng(1).normal(size=120)
    row = assessment.split_rows(np.zeros((120, 1)), plant["y"].to_numpy(), 0)[tested][3]
    plant.loc[row, "y"] *= 100
    result = fit(plant)
    assert result["outlying_lines"] == [row + 2]
    assert any(f"line {row + 2}:" in notice for notice in result["notices"])


def test_markers_are_found_declared_or_kept(fit, plant):
    plant.loc[:2, "a"], plant.loc[3, "b"], plant.loc[4:5, "y"] = -9999, -1, -200
    result = fit(plant, "--missing", "-1")
    assert result["rows"] == 118
    assert any("'a': -9999 is read as missing in 3 rows" in notice for notice in result["notices"])
    assert [column.markers for column in load_formula("model.json").inputs.columns[:2]] == [(-1, -9999), (-1,)]
    assert fit(plant, "--keep-markers")["rows"] == 120


def test_either_scale_can_be_forced(fit, plant):
    assert fit(plant, "--scale", "log")["formula"] and load_formula("model.json").model.log_target
    assert (
        "exp"
        not in fit(plant.assign(y=np.exp(3 * plant["a"])), "--scale", "linear", "--operators", "add,mul")["formula"]
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "sight"], "Nearest: 'site'"),
        (["--target", "site"], "must hold numbers"),
        (["--drop", "a,b,site"], "no column besides"),
        (["--method", "aneal"], "'anneal'"),
        (["--max-time", "-1"], "max_time"),
        (["--test-share", "20"], "--test-share"),
        (["--sheet", "2"], "not a workbook"),
        (["--out", "./plant.csv"], "also an input"),
        (["--report", "link.csv"], "also an input"),
        (["--report", "model.json"], "another output"),
        (["--report", "absent/page.html"], "no folder"),
        (["--report", "."], "a folder"),
    ],
)
def test_a_failed_run_names_the_cause_and_loses_nothing(racegp, plant, options, cause):
    plant.to_csv("plant.csv", index=False)
    os.link("plant.csv", "link.csv")
    Path("model.json").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = racegp("fit", "plant.csv", "--target", "y", "--out", "model.json", *options)
    assert (status, out) == (1, "") and cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_ctrl_c_keeps_the_best_so_far_beside_an_earlier_model(racegp, plant, monkeypatch):
    @contextmanager
    def interrupting(_):
        yield lambda share: signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(assessment, "progress_bar", interrupting)
    plant.assign(y=plant["y"] + np.random.default_rng(1).normal(size=120)).to_csv("plant.csv", index=False)
    Path("m.json").write_text("earlier")
    status, out, _ = racegp("fit", "plant.csv", "-t", "y", "-o", "m.json", "--json", "--max-evaluations", 10**7)
    assert status == 130 and json.loads(out)["interrupted"]
    assert Path("m.json").read_text() == "earlier"
    assert load_formula("m.interrupted.json").text() == json.loads(out)["formula"]


def test_help_imports_nothing_heavy_and_fit_neither_scikit_learn_nor_sympy(plant, tmp_path):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "racegp", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.split("|")[-1].strip() for line in log.splitlines()}

    plant.to_csv(tmp_path / "plant.csv", index=False)
    assert not imports("--help") & {"numpy", "pydantic", "rich"}
    assert imports("fit", tmp_path / "plant.csv", "-t", "y") & {"pandas", "sklearn", "sympy", "matplotlib"} == {
        "pandas"
    }


@pytest.mark.parametrize("rows", [8, 200])
def test_the_straight_line_is_least_squares(rows):
    X = np.random.default_rng(0).normal(size=(rows, 3)) * [1, 1e9, 0]
    y, design = np.sin(X[:, 0]), np.column_stack([np.ones(rows), X[:, 0], X[:, 1] / 1e9])
    np.testing.assert_allclose(line_predictions(X, y, X), design @ np.linalg.lstsq(design, y)[0], atol=1e-10)


def test_a_row_with_no_prediction_counts_against_the_score():
    assert score(np.array([0.0, 2]), np.array([0, np.nan]), 1.0).r2 == 0.5
