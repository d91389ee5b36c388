"""config/rat.yaml, made small: its cells, its rule and its part of the report."""

import json
import subprocess

import numpy as np
import pytest
import yaml
from study.studies import CHECKOUT, command, run_here, write_study

from racegp.pages.figures import figure_style, render
from racegp.search.methods import resolve
from racegp.search.rat.utility import SHIPPED_MODEL
from racegp.study import operator_model
from racegp.study.analysis import racing
from racegp.study.analysis.study import Plot, Study, Table
from racegp.study.plan import FINISHED
from racegp.study.planning import make_plan
from racegp.study.results import load_results

EXHIBITS = (racing.racing_table, racing.cost_against_rows, racing.cases_by_generation, racing.operator_models)


def small_study(seeds, names, sizes):
    config = yaml.safe_load((CHECKOUT / "config/rat.yaml").read_text())
    methods = [method | {"max_evaluations": 500} for method in config["methods"] if method["name"] in names]
    problems = [problem | {"test_rows": 100} for problem in config["problems"][:sizes]]
    plan = run_here(
        make_plan(config | {"seeds": seeds, "methods": methods, "problems": problems, "baselines": []}, CHECKOUT)
    )
    plan.save(FINISHED)
    study = Study(load_results(plan))
    with figure_style():
        exhibits = [exhibit for make in EXHIBITS for exhibit in make(study)]
    return study, {exhibit.name: exhibit for exhibit in exhibits if isinstance(exhibit, Table | Plot)}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_report_and_the_rule_describe_the_cells():
    study, exhibits = small_study(6, ("paper", "full", "brace"), 2)
    table, runs = exhibits["racing"].frame.set_index("Method"), study.cells["rows1000"]
    cases = {method: [cell.info["counts"]["cases"] for cell in cells.values()] for method, cells in runs.items()}
    fitness = study.runs.query("problem == 'rows1000'").groupby("method")["best_test_fitness"].mean()
    assert cases["paper"] == cases["brace"]
    assert table.loc["paper", "Saving in cases"] == pytest.approx(sum(cases["full"]) / sum(cases["paper"]), abs=1e-4)
    assert table.loc["paper", "Difference"] == pytest.approx(fitness["paper"] - fitness["full"], abs=1e-4)
    assert table.loc["paper", "From"] < table.loc["paper", "Difference"] < table.loc["paper", "To"]
    assert 0 < table.loc["brace", "Mistakes (%)"] < 3 and np.isnan(table.loc["brace", "Saving in time"])
    assert exhibits["racing_cases"].figure.axes[0].lines[0].get_xydata()[1].tolist() == [1000, np.mean(cases["paper"])]
    assert render(exhibits["racing_allocation1"].figure).startswith(b"\x89PNG")
    assert (exhibits["operator_models"].frame.eval("`Brier score` < `Constant's`")).all()

    operator_model.main(str(study.plan.folder))
    path = study.plan.folder / "operator_model.json"
    scores = json.loads(path.read_text())["brier_score_on_later_seeds"]
    assert scores["operator_model"] < scores["constant"]
    assert resolve("rat", {"operator_model": str(path)}).operator_model["operator_model"][5] > 1  # good copies win


@pytest.mark.parametrize("names", [("rat",), ("full",), ("full", "online")])
def test_one_seed_and_any_methods_are_enough(names):
    _, exhibits = small_study(1, names, 1)
    assert list(exhibits["racing"].frame["Method"]) == list(names) and "racing_time" not in exhibits
    assert ("operator_models" in exhibits) == (names != ("full",))


@pytest.mark.slow
def test_the_workflow_fits_the_model_that_comes_with_racegp(tmp_path):
    write_study(**yaml.safe_load((CHECKOUT / "config/rat_pilot.yaml").read_text()))
    subprocess.run(command("study", "study.yaml", "operator_model", "--cores", 2), check=True)
    fitted = json.loads((tmp_path / "results/rat_pilot/operator_model.json").read_text())["models"]
    for model, terms in json.loads(SHIPPED_MODEL.read_text())["models"].items():
        assert fitted[model] == pytest.approx(terms, abs=0.5)
