"""What a user does with a model that the default search has fitted."""

import shutil

import numpy as np
import pandas as pd
import pytest
import sympy
from model.formulas import assert_same, by_sympy, run_c, run_python, run_spreadsheet
from sklearn.datasets import load_diabetes

from racegp import RaceRegressor, load

pytestmark = pytest.mark.filterwarnings("ignore:No prediction")
NAMES = ["N", "E", "I", "S", "lambda", "pi", "capital", "flow rate", "flow_rate", "T (°C)", "x1", "x11"]
NAMES += ["=1+1", "<b>x</b>", 'a"); b']


def uniform(rows, columns):
    return np.random.default_rng(0).uniform(1, 5, (rows, columns))


def tables():
    X, rng = uniform(300, 3), np.random.default_rng(1)
    a, b, c = X.T
    frame, noise = pd.DataFrame(X, columns=list("abc")), rng.normal(size=300)
    diabetes = load_diabetes(as_frame=True, scaled=False)
    awkward = pd.DataFrame(uniform(300, len(NAMES)), columns=NAMES)
    return {
        "diabetes": (diabetes.data, diabetes.target),
        "curved": (frame, a * np.sin(2 * b) + np.log(c) / a + 0.05 * noise),
        "five decades": (frame, np.exp(2 * a - b / c + 0.05 * noise)),
        "tiny and huge": (frame * [1e-30, 1e30, 1], 1e30 * (a * b + c + 0.05 * noise)),
        "near 1e18": (frame.assign(a=10**18 + (a * 1e6).astype(int)), a * b + 0.05 * noise),
        "awkward names": (awkward, awkward.to_numpy() @ np.arange(1.0, len(NAMES) + 1)),
        "constant": (frame.assign(zero=0.0, copy=a), np.full(300, 4.2)),
    }


@pytest.fixture(scope="module")
def fits():
    """Each model, rows to try it on (zeros and negatives among them), and its target's spread."""
    fitted = {}
    for name, (X, y) in tables().items():
        rows = pd.concat([X[:6], X[6:8] * 0, -X[8:11]], ignore_index=True).astype(float)
        rows = rows.assign(a=X["a"][:11].astype(float)) if name == "near 1e18" else rows
        fitted[name] = RaceRegressor(random_state=0).fit(X, y), rows, np.std(y)
    return fitted


@pytest.mark.parametrize("name", tables())
def test_sympy_and_the_python_export_equal_predict(fits, name, tmp_path):
    model, rows, spread = fits[name]
    expected = model.predict(rows)
    assert np.isfinite(expected[:6]).all()
    assert_same(run_python(model.export("python"), rows, tmp_path), expected, spread)
    defined = np.isfinite(expected)
    assert_same(by_sympy(model.sympy(), rows.columns, rows.to_numpy())[defined], expected[defined], spread)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("name", tables())
def test_the_c_export_equals_predict(fits, name, tmp_path):
    model, rows, spread = fits[name]
    assert_same(run_c([model.export("c")], model.formula_.inputs, rows, tmp_path)[0], model.predict(rows), spread)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_excel_export_equals_predict(fits, tmp_path):
    chosen = [fit for name, fit in fits.items() if name != "near 1e18"]  # a cell keeps only 15 digits
    results = run_spreadsheet([(model.export("excel"), rows) for model, rows, _ in chosen], tmp_path)
    for (model, rows, spread), values in zip(chosen, results, strict=True):
        assert_same(values, model.predict(rows), spread)


def test_awkward_names_are_kept_apart(fits):
    model = fits["awkward names"][0]
    slopes = [float(model.sympy().diff(sympy.Symbol(name))) for name in NAMES]
    assert slopes == pytest.approx(range(1, len(NAMES) + 1))
    assert all(name in model.text() for name in NAMES)


def test_a_constant_target_gives_the_constant(fits):
    model, rows, _ = fits["constant"]
    assert (model.text(), model.rmse_, model.predict(rows).tolist()) == ("4.2", 0.0, [4.2] * len(rows))


def test_years_stay_years():
    years = pd.DataFrame({"year": range(1990, 2021)})
    assert RaceRegressor(random_state=0).fit(years, 2 * years["year"] + 3).sympy() == 2 * sympy.Symbol("year") + 3


def test_any_entry_of_the_front_can_be_picked_and_has_its_stored_error():
    X, y = tables()["curved"]
    weights = np.random.default_rng(2).uniform(0.1, 3, len(y))
    model = RaceRegressor(random_state=0, racing=True).fit(X, y, sample_weight=weights)
    front = model.front_
    assert len(front) > 2
    assert front["cost"].is_monotonic_increasing
    assert front["formula"][front["chosen"]].tolist() == [model.text()]
    for entry in front.itertuples():
        errors = model.pick(entry.Index).predict(X) - y
        assert np.sqrt(np.average(errors**2, weights=weights)) == pytest.approx(entry.rmse, abs=1e-6 * y.std())
        assert (model.rmse_, model.text()) == (entry.rmse, entry.formula)
    with pytest.raises(ValueError, match="no entry"):
        model.pick(len(front))


def test_transform_gives_the_features_of_the_sum(fits):
    model, rows, spread = fits["diabetes"]
    features = model.transform(rows[:6])
    assert features.shape[1] == len(model.get_feature_names_out()) > 1
    assert_same(model.intercept_ + features @ model.coef_, model.predict(rows[:6]), spread)


def test_a_saved_model_works_from_another_folder(fits, tmp_path):
    model, rows, _ = fits["diabetes"]
    model.save(tmp_path / "model.json")
    (tmp_path / "elsewhere").mkdir()
    loaded = load((tmp_path / "model.json").rename(tmp_path / "elsewhere" / "other name"))
    assert np.array_equal(loaded.predict(rows), model.predict(rows), equal_nan=True)
    assert loaded.front_.equals(model.front_)
    assert loaded.sympy() == model.sympy()
    assert loaded.feature_names_in_.tolist() == rows.columns.tolist()


def test_a_hundred_times_the_budget_saves_no_larger_a_model(tmp_path):
    X, y = tables()["diabetes"]
    sizes = []
    for budget in (10_000, 1_000_000):
        RaceRegressor(max_evaluations=budget, random_state=0).fit(X[:150], y[:150]).save(tmp_path / "model.json")
        sizes.append((tmp_path / "model.json").stat().st_size)
    assert sizes[1] < 3 * sizes[0]


def test_a_notebook_shows_the_formula_once_there_is_one(fits):
    assert "RaceRegressor" in RaceRegressor()._repr_html_()
    model = fits["diabetes"][0]
    assert model._repr_html_() is None
    assert model._repr_mimebundle_()["text/latex"] == rf"$\displaystyle \mathrm{{target}} = {model.latex()}$"


def test_gaps_categories_and_markers_in_a_data_frame():
    rng = np.random.default_rng(0)
    site, depth = rng.choice(["north", "south", "east"], 200, p=[0.5, 0.3, 0.2]), rng.uniform(1, 5, 200)
    y = 2 * depth + 5 * (site == "south") + rng.normal(0, 0.01, 200)
    other = np.r_[[-9999.0] * 3, np.nan, rng.uniform(1, 5, 196)]
    frame = pd.DataFrame({"id": range(200), "site": site, "depth": depth, "other": other})
    with pytest.warns(UserWarning, match="left out|missing"):
        model = RaceRegressor(random_state=0).fit(frame, y)
    assert {symbol.name for symbol in model.sympy().free_symbols} == {"depth", "[site = south]"}
    assert "'other': -9999 is read as missing in 3 rows" in " ".join(model.notices_)
    with pytest.warns(UserWarning, match="does not know 'west'"):
        values = model.predict(pd.DataFrame({"site": ["west", "South"], "depth": [2, 2]}))
    assert values == pytest.approx([4, 9], abs=0.05)
    with pytest.warns(UserWarning, match="left out|missing"):
        kept = RaceRegressor(max_evaluations=500, missing_values=None).fit(frame, y)
    assert kept.formula_.inputs.columns[-1].low == -9999


def test_a_mistyped_target_is_named_by_the_users_label():
    X, y = tables()["curved"]
    y, weights = np.where(np.arange(300) == 17, 100 * (np.abs(y) + 1), y), np.arange(300) > 4
    with pytest.warns(UserWarning, match="did not believe it: row 1017"):
        model = RaceRegressor(random_state=0).fit(X.set_axis(range(1000, 1300)), y, sample_weight=weights)
    assert model.outliers_.tolist() == [17]
