"""`racegp predict` and `racegp export`."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def predict(racegp):
    def run(text, *options):
        Path("new.csv").write_text(text, encoding="utf-8")
        status, out, err = racegp("predict", "model.json", "new.csv", *options)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out), dtype={"code": str, "outside_training": str}).fillna(
            {"outside_training": ""}
        ), err

    return run


def test_rows_keep_their_order_and_text_and_outsiders_are_marked(fit, predict, plant):
    fit(plant)
    rows, err = predict("code;SITE;b;a\n007;Yard;2;2,5\n008;moon;2;9\n009;dock;2\n010;dock;?;2\n")
    assert rows["code"].tolist() == ["007", "008", "009 | dock | 2", "010"]
    assert rows["prediction"][:3].tolist() == pytest.approx([16.5, 31, np.nan], nan_ok=True)
    assert rows["outside_training"].tolist() == ["", "a; site", "broken row", ""]
    assert "'moon' (line 3)" in err and "line 4" in err and "'b': 1 missing value filled" in err


def test_a_missing_column_is_named_and_the_output_kept(fit, racegp, plant):
    fit(plant)
    plant.drop(columns="b").to_csv("new.csv", index=False)
    Path("p.csv").write_text("earlier")
    status, _, err = racegp("predict", "model.json", "new.csv", "--out", "p.csv")
    assert status == 1 and "no column 'b'" in err and Path("p.csv").read_text() == "earlier"
    for taken in ("new.csv", "model.json"):
        assert "also an input" in racegp("predict", "model.json", "new.csv", "--out", taken).err


def test_a_row_outside_the_domain_is_nan_and_named(fit, predict, plant):
    fit({"a": plant["a"], "y": 2 * np.log(plant["a"])})
    rows, err = predict("a\n2\n-1\n")
    assert rows["prediction"].tolist() == pytest.approx([2 * np.log(2), np.nan], nan_ok=True)
    assert "domain: line 3" in err
    assert predict("a\n2\n-1\n", "--clamp")[0]["prediction"].notna().all()
    assert predict("a\n2\n3\n", "--entry", 0)[0]["prediction"].nunique() == 1


def test_a_headerless_table_without_its_target_does_not_shift(racegp, predict, plant):
    plant[["y", "a", "b", "site"]].to_csv("table.data", index=False, header=False, sep=" ")
    racegp("fit", "table.data", "--target", "x0", "--out", "model.json")
    for text in ("2 3 dock\n3 2 yard\n", "0 2 3 dock\n0 3 2 yard\n"):
        assert predict(text)[0]["prediction"].tolist() == pytest.approx([12, 18])


def test_a_workbook_or_parquet_file_can_be_predicted(fit, racegp, plant):
    pytest.importorskip("openpyxl")
    fit(plant)
    dated = plant.assign(day=pd.Timestamp("2024-01-05"), note=[None, 'say "a, b"'] * 60)
    dated.to_excel("new.xlsx", index=False)
    dated.to_parquet("new.parquet")
    for name in ("new.xlsx", "new.parquet"):
        rows = pd.read_csv(io.StringIO(racegp("predict", "model.json", name).out))
        assert rows["prediction"].tolist() == pytest.approx(plant["y"].tolist())
        assert rows.loc[1, ["day", "note"]].tolist() == ["2024-01-05", 'say "a, b"']


def test_levels_that_look_like_numbers(fit, predict, plant):
    fit(plant.replace({"dock": "01", "yard": "02"}), "--category", "site")
    assert predict("a,b,site\n2,2,02\n2,2,01\n")[0]["prediction"].tolist() == pytest.approx([15, 10])


def test_names_are_kept_apart_and_text_stays_text(fit, racegp):
    names = ["N", "n", "lambda", "flow rate", "flow_rate", "T (°C)", "x1", "x11", "=1+1", 'a"); b', "prediction"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (150, len(names))), columns=names)
    frame["y"] = frame.to_numpy() @ np.arange(1, len(names) + 1)
    assert fit(frame)["columns"] == names
    frame.assign(note="@SUM(A1)").to_csv("new.csv", index=False)
    header, *rows = csv.reader(io.StringIO(racegp("predict", "model.json", "new.csv").out))
    assert header[8] == "'=1+1" and header[-3:] == ["note", "prediction (2)", "outside_training"]
    assert {row[-3] for row in rows} == {"'@SUM(A1)"}
    assert [float(row[0]) for row in rows] == frame["N"].tolist()
    assert [float(row[-2]) for row in rows] == pytest.approx(frame["y"].tolist(), abs=1e-4)


@pytest.mark.parametrize("language", ["python", "c", "latex", "excel"])
def test_export_prints_or_writes_the_same_text(fit, racegp, plant, language):
    fit(plant)
    printed = racegp("export", "model.json", "--to", language)
    assert racegp("export", "model.json", "--to", language, "--out", "formula.txt").status == printed.status == 0
    assert "yard" in printed.out and Path("formula.txt").read_text(encoding="utf-8") == printed.out
    assert racegp("export", "model.json", "--to", language, "--clamp").out != printed.out


def test_a_damaged_model_gets_a_clear_error(racegp):
    Path("model.json").write_text('{"version": ')
    status, out, err = racegp("export", "model.json", "--to", "c")
    assert (status, out) == (1, "") and err.startswith("Error:") and "model.json" in err
