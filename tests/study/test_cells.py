import errno
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from study.studies import CHECKOUT, CURVE, SMALL, STD, UNPINNED, plan_of, run_here, write_table

from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.study import load_results, load_runs, packing, runs
from racegp.study.archive import open_archive, write_archive
from racegp.study.cell import run_cell
from racegp.study.plan import STARTED, CellId
from racegp.study.prepare import prepare
from racegp.study.splits import draw_sample
from racegp.study.state import absences

EXAMPLE = CHECKOUT / "examples/own-operators/operators.py"
FIRST = CellId("curve", "std", 0)


def sample_of(plan, cell, rule=None):
    with open_archive(plan.data_path(cell.problem)) as (_, data):
        return draw_sample(dict(data), plan.problems[cell.problem].split | (rule or {}), cell.seed)


def fitness(model, part):
    with np.errstate(all="ignore"):
        return np.nan_to_num(1 / (1 + np.sqrt(np.mean((Predictor(model)(part.inputs) - part.target) ** 2))))


@pytest.mark.parametrize(
    "method",
    [STD, {"name": "apgp", "concurrency": 8, **SMALL}, {"name": "rat", "population": 30}],
    ids=lambda method: method["name"],
)
def test_stored_measures_are_those_of_the_stored_models(method):
    plan = run_here(plan_of(seeds=1, methods=[method], problems=[CURVE | {"test_rows": 2500}]))
    (cell,) = load_results(plan).cells
    sample, population = sample_of(plan, cell), cell.population()
    for name, part in (("train_fitness", sample.train), ("test_fitness", sample.test)):
        assert list(cell.members[name]) == pytest.approx([fitness(model, part) for model in population], abs=1e-6)
    assert list(cell.members["size"]) == [model.tree[-1]["size"] for model in population]
    assert cell.members["eval_time"].mean() > 0
    expected = r2_score(sample.test.target, Predictor(cell.model())(sample.test.inputs))
    assert cell.info["best"]["test_r2"] == pytest.approx(expected)


def test_the_history_ends_at_the_final_population():
    results = load_results(run_here(plan_of()))
    history, table = results.history(), results.runs()
    assert list(history.generation) == [*range(6)] * 2
    last, names = history[history.generation == 5], ["train_fitness", "test_fitness", "size", "best_test_fitness"]
    np.testing.assert_allclose(last[names], table[names])
    assert history.groupby("seed").best_train_fitness.is_monotonic_increasing.all()
    assert len(results.members()) == 80


def test_a_method_with_no_population_keeps_its_model_and_front():
    plan = run_here(plan_of(seeds=1, methods=[{"name": "anneal", "max_evaluations": 2000}]))
    (cell,) = load_results(plan).cells
    assert not cell.has_population and not len(cell.history) and len(cell.front()) == len(cell.info["front"]) > 0
    (member,) = cell.members
    assert member["test_fitness"] == pytest.approx(fitness(cell.model(), sample_of(plan, cell).test))
    assert member["eval_time"] > 0


def test_test_rows_do_not_reach_the_search():
    formulas = []
    for last_target in (1.0, 1000.0):
        write_table("table.csv")
        Path("table.csv").write_text(Path("table.csv").read_text() + f"\n2,3,9,{last_target}")
        plan = run_here(plan_of(seeds=1, problems=[{"path": "table.csv", "target": "y", "ordered": True}]))
        (cell,) = load_results(plan).cells
        formulas.append((runs.formula(cell), list(cell.members["train_fitness"]), cell.info["best"]["test_r2"]))
    assert formulas[0][:2] == formulas[1][:2] and formulas[0][2] != formulas[1][2]


def test_a_model_fitted_to_standardised_rows_is_stored_in_raw_units():
    plan = run_here(plan_of(seeds=1, split="srbench"))
    (cell,) = load_results(plan).cells
    sample = sample_of(plan, cell)
    raw = np.column_stack(sample.test) * sample.scaling[1] + sample.scaling[0]
    assert r2_score(raw[:, -1], Predictor(cell.model())(raw[:, :-1])) == pytest.approx(cell.info["best"]["test_r2"])


def test_stored_trees_survive_a_renumbering_of_the_operators():
    (cell,) = load_results(run_here(plan_of(seeds=1))).cells
    population = cell.population()
    arrays = packing.pack_models("p", population)
    last = len(arrays["p/names"]) - 1
    arrays["p/names"], arrays["p/nodes"] = (
        arrays["p/names"][::-1],
        arrays["p/nodes"] & 192 | last - (arrays["p/nodes"] & 63),
    )
    for model, read in zip(population, packing.unpack_models("p", arrays), strict=True):
        assert (model.tree == read.tree).all()


def test_an_outside_estimator_gets_the_seed_and_split_and_lacks_our_measures():
    forest = {"name": "forest", "estimator": "sklearn.ensemble.RandomForestRegressor", "params": {"n_estimators": 5}}
    plan = run_here(plan_of(seeds=[7], methods=[forest]))
    plan.save(STARTED)
    (cell,) = load_results(plan).cells
    sample, (row,) = sample_of(plan, cell), load_runs(plan.folder).itertuples()
    assert row.test_r2 == pytest.approx(RandomForestRegressor(5, random_state=7).fit(*sample.train).score(*sample.test))
    assert pd.isna([row.size, row.eval_time, row.features, row.formula]).all()
    assert cell.info["budget"] == "n_estimators=5"


def test_a_cell_with_no_result_is_never_silently_left_out():
    plan = run_here(plan_of())
    plan.cell_path(FIRST).unlink()
    with pytest.raises(RaceError, match="curve/std/0: missing"):
        load_results(plan)
    results = load_results(plan, partial=True)
    assert [item.cell for item in results.absent] == [FIRST] and len(results.cells) == 1


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_truncated_cell_is_named(kept):
    plan = run_here(plan_of(seeds=1))
    path = plan.cell_path(FIRST)
    os.truncate(path, int(kept * path.stat().st_size))
    with pytest.raises(RaceError, match=f"{re.escape(str(path))} is truncated"):
        load_results(plan)
    assert [item.state for item in absences(plan) if str(path) in item.reason] == ["failed"]


def test_another_cells_file_or_a_newer_format_is_refused():
    plan = run_here(plan_of())
    shutil.copy(plan.cell_path(FIRST._replace(seed=1)), plan.cell_path(FIRST))
    with pytest.raises(RaceError, match="another cell's result"):
        load_results(plan)
    write_archive(plan.cell_path(FIRST), {"version": 2}, {})
    with pytest.raises(RaceError, match="newer racegp"):
        load_results(plan)


def test_a_full_disk_is_named_and_leaves_nothing(monkeypatch):
    plan = plan_of()
    prepare(plan, "curve")

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(zipfile._ZipWriteFile, "write", full)
    with pytest.raises(RaceError, match=f"{re.escape(str(plan.cell_path(FIRST)))}: No space left"):
        run_cell(plan, FIRST, UNPINNED)
    assert not list(plan.cell_path(FIRST).parent.iterdir())


def test_a_cell_refuses_code_that_was_edited_after_the_study_started():
    shutil.copy(EXAMPLE, "own.py")
    plan = plan_of(methods=[STD | {"selection": "own.py:lexicographic"}])
    Path("own.py").write_text(EXAMPLE.read_text().replace("range(6)", "range(2)"))
    with pytest.raises(RaceError, match="code has changed"):
        run_here(plan)


def test_a_formula_stays_text_in_a_spreadsheet(monkeypatch):
    plan = run_here(plan_of(seeds=1))
    monkeypatch.setattr(runs, "formula", lambda _: "-a + 1")
    runs.write_runs(load_results(plan))
    table = pd.read_csv(plan.folder / "runs.csv")
    assert list(table.formula) == [" -a + 1"]
    assert " ".join(table.columns[:10]) == (
        "problem method seed train_fitness test_fitness size eval_time features test_r2 formula"
    )


def test_a_cell_imports_no_heavy_library():
    plan = plan_of()
    prepare(plan, "curve")
    plan.save(STARTED)
    script = "import sys; from racegp.study.cell import main; main(*sys.argv[1:]); print(*sys.modules)"
    arguments = ["results/t", "curve", "std", "0", plan.keys["curve"]["std"], "1"]
    modules = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split()
    assert plan.cell_path(FIRST).exists() and not plan.log_path(FIRST).exists()
    assert not {"pandas", "sklearn", "sympy", "matplotlib", "pydantic"} & set(modules)
