import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

from racegp.errors import RaceError
from racegp.pages.figures import figure_style
from racegp.study.analysis import curves, regression, report, timings, write_analysis
from racegp.study.analysis.appendix import cautions
from racegp.study.analysis.panels import sheets
from racegp.study.analysis.study import Study
from racegp.study.results import load_results
from racegp.trees.nodes import combine, constant, variable

TINY = {"name": "std", "method": "std", "population": 20, "max_evaluations": 40}


def test_every_figure_of_the_paper_is_written_in_both_forms(folder):
    stems = {kind: {path.stem for path in folder.glob(f"figures/*.{kind}")} for kind in ("png", "pdf")}
    assert stems["png"] == stems["pdf"]
    assert {stem[0] for stem in stems["png"]} >= set("1234567")
    assert stems["png"] >= {"critical_difference", "accuracy_against_time", "curves_size"}
    assert all(path.read_text().isascii() for path in folder.glob("tables/*.tex"))
    assert (folder / "report.html").read_text().count("<img ") == len(stems["png"])


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_opens_offline_and_fits_the_screen(folder, width):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page, fetched, errors = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((folder / "report.html").as_uri())
        assert [url for url in fetched if not url.startswith("data:")] == [page.url]
        assert not errors
        assert page.locator("h2").all_inner_texts() == ["Findings", "Tables", "Figures", "Formulas", "Settings"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("details[open] math").first.bounding_box()["height"] > 5
        assert "0 of 42 cells" in page.locator("tr", has_text="Pinned").inner_text()


def test_a_single_cell_reports_with_no_p_value(run_study):
    results = run_study(seeds=1, problems=["diabetes"], methods=[TINY])
    write_analysis(results)
    folder = results.plan.folder
    assert pd.read_csv(folder / "comparisons.csv").empty
    assert list(pd.read_csv(folder / "summary.csv"))[:6] == ["method", "against", "measure", "unit", "wins", "problems"]
    assert "<math" in (folder / "report.html").read_text()
    assert not psutil.Process().children()


@pytest.fixture
def quick(monkeypatch):
    """Leaves out the figures that only repeat what other tests draw."""
    slow = (timings.time_against_size, timings.spread_of_readings, curves.by_generation)
    monkeypatch.setattr(report, "EXHIBITS", [exhibit for exhibit in report.EXHIBITS if exhibit not in slow])


def test_a_partial_study_with_baselines_an_outside_estimator_and_odd_names(run_study, tmp_path, quick):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60, 2)), columns=["<b>x</b>", "$\\a{$ & _"])
    table.assign(**{"<i>y": table.sum(axis="columns")}).to_csv(tmp_path / "odd.csv", index=False)
    line = {"name": "line", "estimator": "sklearn.linear_model.LinearRegression"}
    problem = {"name": "odd", "path": "odd.csv", "target": "<i>y"}
    methods = [TINY, TINY | {"name": "bc", "method": "bc"}, line]
    plan = run_study(tmp_path, seeds=3, problems=[problem], methods=methods, baselines=["line"]).plan
    plan.cell_path(next(plan.cells())).unlink()
    write_analysis(load_results(plan, partial=True))
    comparisons, page = pd.read_csv(tmp_path / "comparisons.csv"), (tmp_path / "report.html").read_text()
    assert set(comparisons["against"]) == {"line"}
    assert set(comparisons["verdict"]) == {"too few seeds", "missing"}
    assert comparisons.groupby("method")["seeds"].first().to_dict() == {"std": 2, "bc": 3}
    assert all(text in page for text in ("odd/std/0: missing", "too few seeds for a test", "one fit", "&lt;i&gt;y"))
    assert not re.search("<b>x|<i>y", page)


def test_a_new_report_removes_its_own_old_figures_only(results, tmp_path, monkeypatch):
    moved = replace(results, plan=replace(results.plan, folder=tmp_path))
    monkeypatch.setattr(report, "EXHIBITS", [curves.best_models])
    write_analysis(moved)
    (tmp_path / "figures" / "mine.png").touch()
    monkeypatch.setattr(report, "EXHIBITS", [])
    write_analysis(moved)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]


def test_nothing_to_report(results):
    with pytest.raises(RaceError, match="nothing to report"):
        write_analysis(replace(results, cells=[]))


def test_times_from_different_processors_are_flagged(results):
    study = Study(results)
    assert not any("CPU models" in caution for caution in cautions(study))
    study.runs.loc[0, "cpu_model"] = "Other"
    assert "Other" in cautions(study)[0]


def test_curves_are_the_mean_over_runs(results):
    with figure_style():
        plot = next(plot for plot in curves.by_generation(Study(results)) if plot.name == "curves_size")
    line = plot.figure.axes[0].lines[1]
    sizes = [cell.history["size"] for cell in results.cells if (cell.problem, cell.method) == ("diabetes", "tc")]
    assert line.get_label() == "tc"
    assert line.get_ydata() == pytest.approx(np.mean(sizes, axis=0))


def test_the_drawn_tree_marks_each_feature():
    tree = combine("tag", combine("tag", variable(0), combine("sin", variable(1))), constant(2.5))
    axes = regression.draw_tree(tree, ["a", "b"]).axes[0]
    places = {text.get_text(): text.get_position()[0] for text in axes.texts}
    assert [places[name] for name in ("F1", "F2", "F3")] == pytest.approx(
        [places[name] for name in ("a", "sin", "2.5")]
    )
    assert len(axes.patches) == 3


def test_many_problems_take_several_sheets():
    assert [(name, len(shown)) for name, shown in sheets("a", ["p"] * 45)] == [("a", 20), ("a_2", 20), ("a_3", 5)]
