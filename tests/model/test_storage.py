import contextlib
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model.formulas import AWKWARD_NAMES, A, assert_same, formula_of, random_formula, untidy_formula, untidy_rows

from racegp.errors import RaceError
from racegp.fitting import predict_table
from racegp.model import storage
from racegp.model.exports import FORMATS, export
from racegp.model.inputs import Column
from racegp.model.storage import load_formula, save_formula
from racegp.trees.nodes import MAX_HEIGHT, MAX_NODES

VERSION_1 = Path(__file__).with_name("version_1.json")
NODES = ("front", 0, "terms", 0, "nodes")
LEAF = [0, 1, 0]


def edited(path, value):
    content = parent = json.loads(VERSION_1.read_text(encoding="utf-8"))
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return json.dumps(content)


def places_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, item in items for place in [(*path, key), *places_in(item, (*path, key))]]


def test_a_saved_front_comes_back_exactly(tmp_path):
    front = tuple(random_formula(seed).front[0] for seed in range(20))
    formula = replace(random_formula(0), front=front, chosen=3, target="größe", rows=7, layout=("größe", *"cba"))
    save_formula(formula, tmp_path / "model.json")
    for copy in (load_formula(tmp_path / "model.json"), pickle.loads(pickle.dumps(formula))):
        assert (copy.inputs, copy.chosen, copy.target, copy.rows) == (formula.inputs, 3, "größe", 7)
        assert copy.layout == formula.layout
        for (model, rmse), (original, original_rmse) in zip(copy.front, front, strict=True):
            assert (model.tree == original.tree).all()
            assert (model.coefficients == original.coefficients).all()
            assert (model.log_target, rmse) == (original.log_target, original_rmse)


def test_names_survive(tmp_path):
    formula = formula_of([A], [0, 1], [Column(name) for name in AWKWARD_NAMES])
    save_formula(formula, tmp_path / "model.json")
    assert load_formula(tmp_path / "model.json").inputs == formula.inputs


def test_version_1_still_loads():
    formula = load_formula(VERSION_1)
    assert formula.inputs == untidy_formula().inputs
    by_hand = [0.5 + 1.25 * np.sqrt(2), 0.5 + 1.25 * np.sqrt(3) + 2 - 0.75 * (2 * -9 + 1)]
    assert_same(predict_table(formula, untidy_rows()[:2]).values, np.array(by_hand))


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["format"], "other", "not a racegp model"),
        (["version"], 2, "version is 2"),
        (["chosen"], 1, "entry 1 is chosen"),
        (["chosen"], -1, "chosen"),
        (["front"], [], "front"),
        (["header"], ["depth"], "header"),
        (["layout"], ["depth"], "layout"),
        (["columns", 0, "low"], 6, "range"),
        (["columns", 0, "fill"], float("nan"), "columns.0.fill"),
        (["columns", 2, "levels"], ["a", "a"], "levels"),
        (["front", 0, "intercept"], float("inf"), "intercept"),
        (["front", 0, "intercept"], "__import__('os')", "intercept"),
        (["front", 0, "surprise"], 1, "surprise"),
        (NODES, [], "nodes"),
        (NODES, [[8, 1, 0]], "reads input 8"),
        (NODES, [[-1, 1, 0]], "reads input -1"),
        (NODES, [[2**32, 1, 0]], "reads input"),
        (NODES, [LEAF, ["add", 1, 0]], "lacks an operand"),
        (NODES, [LEAF, LEAF], "left over"),
        (NODES, [LEAF, LEAF, ["tag", 1, 0]], "no operator 'tag'"),
        (NODES, [LEAF] * (MAX_HEIGHT + 2) + [["add", 1, 0]] * (MAX_HEIGHT + 1), "nested"),
        (NODES, [LEAF] * (MAX_NODES + 1), "nodes"),
        (NODES[:-2], [{"coefficient": 1, "nodes": [LEAF, LEAF, ["add", 1, 0]]}] * 2000, "nodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(path, value, cause, tmp_path):
    (tmp_path / "m.json").write_text(edited(path, value))
    with pytest.raises(RaceError, match=f"Cannot read the model .*m.json: .*{cause}"):
        load_formula(tmp_path / "m.json")


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n", b"[1]", b"{}", b"[" * 10**5, b"\xff\xfe", pickle.dumps(print)], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(RaceError, match="not a racegp model"):
        load_formula(tmp_path / "m.json")


def test_a_missing_file_and_a_huge_one(tmp_path, monkeypatch):
    with pytest.raises(RaceError, match="No such file"):
        load_formula(tmp_path / "absent.json")
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(RaceError, match="larger than"):
        load_formula(VERSION_1)


def test_the_deepest_term_that_loads_also_predicts(tmp_path):
    (tmp_path / "m.json").write_text(edited(NODES, [LEAF] * (MAX_HEIGHT + 1) + [["add", 1, 0]] * MAX_HEIGHT))
    values = predict_table(load_formula(tmp_path / "m.json"), untidy_rows()[:1]).values
    assert values.tolist() == [0.5 + 1.25 * 2.0 * (MAX_HEIGHT + 1)]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.sampled_from(places_in(json.loads(VERSION_1.read_text(encoding="utf-8")))),
    st.sampled_from([None, True, 0, -1, 3, 1e308, -1e308, 5e-324, 10**400, "", "exp", "pow", [], {}, [[]]]),
)
def test_any_one_change_gives_a_working_model_or_a_clear_error(tmp_path_factory, path, value):
    file = tmp_path_factory.getbasetemp() / "changed.json"
    file.write_text(edited(path, value))
    with contextlib.suppress(RaceError):
        formula = load_formula(file)
        assert predict_table(formula, untidy_rows()).values.shape == (7,)
        assert all([formula.text(), *(export(formula, to) for to in FORMATS)])


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    with pytest.raises(RaceError, match="Cannot write"):
        save_formula(untidy_formula(), tmp_path / "m.json")
    assert (tmp_path / "m.json").read_text() == "old"


def test_the_example_in_the_manual_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "exports.md").read_text(encoding="utf-8")
    example = manual.split("```json\n")[1].split("```")[0]
    (tmp_path / "example.json").write_text(example)
    save_formula(load_formula(tmp_path / "example.json"), tmp_path / "saved.json")
    assert (tmp_path / "saved.json").read_text() == example
