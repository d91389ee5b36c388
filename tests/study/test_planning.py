import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from study.studies import CHECKOUT, CURVE, STD, plan_of, write_study, write_table

import racegp
from racegp.errors import RaceError
from racegp.study.batches import batch_size, divide
from racegp.study.planning import plan_file
from racegp.study.progress import progress_line

RIDGE = "sklearn.linear_model.Ridge"
TABLE = {"name": "mine", "path": "table.csv", "target": "y"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 3}, "key 'seed'. Did you mean 'seeds'"),
        ({"seeds": 0}, "seeds = 0"),
        ({"seeds": True}, "seeds = True"),
        ({"seeds": [1, -2]}, "seeds = -2"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"seeds": 10**6, "methods": ["std", "bc"]}, "the limit is 1,000,000"),
        ({"name": "../up"}, "'../up' cannot be a folder's"),
        ({"problems": []}, "problems = []"),
        ({"problems": ["diabetis"]}, "Did you mean 'diabetes'"),
        ({"problems": [{"name": "diabetes", "rows": 5}]}, "problem 'diabetes': Unknown key 'rows'"),
        ({"problems": [CURVE | {"name": "a b"}]}, "'a b' cannot be a folder's"),
        ({"problems": [CURVE, CURVE | {"name": "Curve"}]}, "Two problems are named 'Curve'"),
        ({"problems": [TABLE]}, "table.csv: No such file"),
        ({"problems": [{"path": "table.csv"}]}, "'target' is missing"),
        ({"problems": [CURVE | {"split": "srbench", "ordered": True}]}, "cannot follow group or ordered"),
        ({"methods": ["stf"]}, "Did you mean 'std'"),
        ({"methods": [{"name": "$(id)", "method": "std"}]}, "cannot be a folder's"),
        ({"methods": [{"name": "apgp", "concurency": 3}]}, "Did you mean 'concurrency'"),
        ({"methods": [{"name": "std", "crossover": 1.5}]}, "method 'std': Invalid crossover = 1.5"),
        ({"methods": [{"name": "std", "grid": {"tournament": [2, 0]}}]}, "tournament = 0"),
        ({"methods": [{"name": "std", "tournament": 2, "grid": {"tournament": [3]}}]}, "tournament is set both"),
        ({"methods": [{"name": "std", "loss": "absent.py:f"}]}, "absent.py: No such file"),
        ({"methods": [{"estimator": "sklearn.linear_model.Rigde"}]}, "Cannot import the estimator"),
        ({"methods": [{"estimator": RIDGE, "params": {"alfa": 1}}]}, "'alfa'"),
        ({"methods": [{"estimator": RIDGE, "params": {"alpha": -1}}]}, "'alpha'"),
        ({"methods": [{"estimator": "sklearn.linear_model.LogisticRegression"}]}, "classifier"),
        ({"baselines": ["bc"]}, "baseline 'bc'"),
        ({"cluster": {"batchs": 3}}, "cluster: Unknown key 'batchs'"),
    ],
)
def test_a_mistake_is_refused_by_name(changes, message):
    with pytest.raises(RaceError, match=re.escape(message)):
        plan_of(**changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [("name: a\nname: b", "line 2: the key 'name' is repeated"), ("name: [a", "line 1"), ("- a", "not a study file")],
)
def test_a_file_that_is_not_a_study_is_refused(text, message):
    Path("study.yaml").write_text(text)
    with pytest.raises(RaceError, match=message):
        plan_file(Path("study.yaml"))


SHIPPED = [*CHECKOUT.glob("config/*.yaml"), *CHECKOUT.glob("examples/*/study.yaml")]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_shipped_studies_are_valid(path):
    assert next(plan_file(path).cells())


def test_the_papers_study_has_its_2100_cells_and_takes_at_most_50_jobs():
    plan = plan_file(CHECKOUT / "config/paper.yaml")
    cells = list(plan.cells())
    assert sum(cell.method != "anneal" for cell in cells) == 2100
    batches = divide(plan, cells, 40, "run")
    assert 35 <= len(batches) <= 40
    assert sorted(cell for batch in batches.values() for cell in batch) == sorted(cells)
    for name, batch in batches.items():
        assert {(len(batch), plan.methods[cell.method].cores) for cell in batch} == {batch_size(name)}


def test_a_grid_gives_a_method_for_each_combination():
    grid = {"tournament": [2, 3], "operators": [["add", "mul"]]}
    plan = plan_of(methods=[{"name": "bc", "grid": grid}, {"estimator": RIDGE, "grid": {"alpha": ["1e-3"]}}])
    assert list(plan.methods) == [f"bc-tournament={size}-operators=add+mul" for size in (2, 3)] + ["Ridge-alpha=1e-3"]
    first, _, ridge = plan.methods.values()
    assert (first.settings["tournament"], first.settings["parsimony"], ridge.settings) == (2, "size", {"alpha": 0.001})


def changed(before, after):
    """The problems and methods whose cells would be run."""
    known = set(map(before.cell_path, before.cells()))
    return {cell[:2] for cell in after.cells() if after.cell_path(cell) not in known}


def test_a_change_reaches_exactly_the_cells_that_it_concerns():
    write_table("table.csv")
    base = {"problems": [CURVE, TABLE], "methods": [STD, "bc"]}
    before = plan_of(**base)
    assert not changed(before, plan_of(problems=[TABLE, CURVE], methods=["bc", STD | {"tournament": 3}]))
    tuned = plan_of(**base | {"methods": [STD | {"mutation": 0.2}, "bc"]})
    assert changed(before, tuned) == {("curve", "std"), ("mine", "std")}
    mine = {("mine", "std"), ("mine", "bc")}
    for option in ({"group": "batch"}, {"ordered": True}, {"test_share": 0.3}):
        assert changed(before, plan_of(**base | {"problems": [CURVE, TABLE | option]})) == mine
    shutil.copy("table.csv", "moved.csv")
    assert not changed(before, plan_of(**base | {"problems": [CURVE, TABLE | {"path": "moved.csv"}]}))
    write_table("table.csv", seed=1)
    assert changed(before, plan_of(**base)) == mine


def test_editing_a_users_code_reaches_exactly_its_cells():
    Path("choosing_helper.py").write_text("FIRST = 0\n")
    Path("own.py").write_text("from choosing_helper import FIRST\ndef first(members, rng):\n    return FIRST\n")
    Path("own_ridge.py").write_text("from sklearn.linear_model import Ridge\ndef make():\n    return Ridge()\n")
    methods = [STD, {"name": "own", "method": "std", "selection": "own.py:first"}, {"estimator": "own_ridge.make"}]
    for file, method in [("own.py", "own"), ("choosing_helper.py", "own"), ("own_ridge.py", "make")]:
        before = plan_of(methods=methods)
        Path(file).write_text(Path(file).read_text() + "EDITED = 1\n")
        assert changed(before, plan_of(methods=methods)) == {("curve", method)}


def test_editing_the_engine_changes_keys_and_editing_the_report_does_not():
    package = shutil.copytree(Path(racegp.__file__).parent, Path("racegp"))
    write_study(methods=["std", "anneal"])
    script = "import pathlib, racegp.study.planning as p; print(*p.plan_file(pathlib.Path('study.yaml')).keys['curve'].values())"  # noqa: E501

    def keys_after_editing(*patterns):
        for pattern in patterns:
            for path in list(package.glob(pattern)) or pytest.fail(f"nothing matches {pattern}"):
                path.write_text(path.read_text() + "\nEDITED = 1\n")
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    std, anneal = plan_file(Path("study.yaml")).keys["curve"].values()
    reporting = ["study/analysis/*.py", "pages/*.py", "cli/*.py", "model/*.py", "study/runs.py", "study/results.py"]
    assert keys_after_editing(*reporting) == [std, anneal]
    edited = keys_after_editing("search/steady/selection.py")
    assert edited[0] != std and edited[1] == anneal
    assert not set(edited) & set(keys_after_editing("trees/vector_math.py"))


def test_paths_start_from_the_study_file():
    Path("elsewhere").mkdir()
    write_table("elsewhere/table.csv")
    path = write_study(Path("elsewhere"), problems=[TABLE])
    assert plan_file(path).problems["mine"].source["path"] == str(Path("elsewhere/table.csv").resolve())
    write_table("table.csv")
    with pytest.raises(RaceError, match="could be"):
        plan_file(path)


def test_time_left_follows_the_pace_of_this_run():
    assert progress_line(2000, 1000, 900, 600) == "1,100 of 2,000 cells done (55%), about 1 h 30 min left"
    assert progress_line(10, 10, 1, 9).endswith("under a minute left")
