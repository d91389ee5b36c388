import shutil
import subprocess
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from model.formulas import (
    AWKWARD_NAMES,
    A,
    B,
    assert_same,
    formula_of,
    random_formula,
    rows_with_zeros_and_negatives,
    run_c,
    run_python,
    run_spreadsheet,
    settled_rows,
    untidy_formula,
    untidy_rows,
)

from racegp.errors import RaceError
from racegp.fitting import predict_table
from racegp.model.exports import FORMATS, export
from racegp.model.formula import Formula
from racegp.model.inputs import Column
from racegp.trees.nodes import MAX_HEIGHT, combine, variable
from racegp.trees.operators import OPERATORS

needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
needs_office = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
ROWS = pd.DataFrame(rows_with_zeros_and_negatives(), columns=list("abc"))


class Case(NamedTuple):
    formula: Formula
    frame: pd.DataFrame
    clamp: bool = False

    def export(self, to):
        return export(self.formula, to, self.clamp)

    @property
    def expected(self):
        return predict_table(self.formula, self.frame, self.clamp).values


def awkward_names():
    columns = [Column(name) for name in AWKWARD_NAMES]
    features = [combine("sin", variable(place)) for place in range(len(columns))]
    formula = formula_of(features, np.arange(len(columns) + 1), columns, target='"""\n*/ coding: rot13 {0}')
    return Case(formula, pd.DataFrame(np.random.default_rng(0).normal(size=(3, len(columns))), columns=AWKWARD_NAMES))


def every_operator():
    features = [combine(operator.name, *[A, B][: operator.arity]) for operator in OPERATORS]
    return Case(formula_of(features, np.arange(len(features) + 1) / 7), ROWS[:4])


CASES = {
    "constant": Case(formula_of([], [4.2]), ROWS),
    "minus a square": Case(
        formula_of([combine("exp", combine("square", A, scale=-1)), combine("square", B)], [0, -1, -1]), ROWS
    ),
    "cancelling": Case(formula_of([combine("div", combine("mul", A, B), B)], [1, 2]), ROWS),
    "every operator": every_operator(),
    "awkward names": awkward_names(),
    "gaps and levels": Case(untidy_formula(), untidy_rows()),
    "clamped": Case(untidy_formula(log_target=True), untidy_rows(), clamp=True),
}
RANDOM = [random_formula(seed) for seed in range(150)]


def assert_random_formulas_match(results, rows=ROWS):
    compared = 0
    for formula, values in zip(RANDOM, results, strict=True):
        settled = settled_rows(formula, rows.to_numpy())
        assert_same(values[settled], formula.predict(rows.to_numpy())[settled])
        compared += np.isfinite(values[settled]).sum()
    assert compared > len(RANDOM) * len(rows) / 2


def python_function(formula):
    module = {}
    exec(export(formula, "python"), module)
    return module["predict"]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_python_equals_predict(case, tmp_path):
    assert_same(run_python(case.export("python"), case.frame, tmp_path), case.expected)


@needs_c
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_c_equals_predict(case, tmp_path):
    assert_same(run_c([case.export("c")], case.formula.inputs, case.frame, tmp_path)[0], case.expected)


def test_random_formulas_in_python():
    assert_random_formulas_match([python_function(formula)(ROWS) for formula in RANDOM])


@needs_c
def test_random_formulas_in_c(tmp_path):
    assert_random_formulas_match(run_c([export(formula, "c") for formula in RANDOM], RANDOM[0].inputs, ROWS, tmp_path))


@needs_office
def test_excel_equals_predict(tmp_path):
    rows = ROWS[(ROWS != 0).all(axis=1)][2:8]  # a spreadsheet has no infinity to carry on with
    sheets = [(case.export("excel"), case.frame) for case in CASES.values()]
    results = run_spreadsheet(sheets + [(export(formula, "excel"), rows) for formula in RANDOM], tmp_path)
    for case, values in zip(CASES.values(), results, strict=False):
        assert_same(values, case.expected)
    assert_random_formulas_match(results[len(CASES) :], rows)


def test_python_takes_frames_arrays_and_single_rows():
    formula = formula_of([A, B], [1, 2, 3])
    predict, expected = python_function(formula), formula.predict(ROWS.to_numpy())
    for table in (ROWS[["b", "a"]], ROWS.to_numpy(), ROWS.to_numpy().tolist(), pd.DataFrame(ROWS.to_numpy())):
        assert_same(predict(table), expected)
    assert predict({"a": 1, "b": 2}).tolist() == [9.0]
    assert_same(python_function(untidy_formula())(untidy_rows()), CASES["gaps and levels"].expected)


@pytest.mark.parametrize("to", FORMATS)
def test_exports_state_the_ranges_and_clamp_only_on_request(to):
    formula = formula_of([A], [0, 2], [Column("a", fill=2.0, low=1.125, high=4.375)])
    plain, clamped = export(formula, to), export(formula, to, clamp=True)
    assert (plain.count("1.125"), plain.count("4.375")) == (1, 1)
    assert (clamped.count("1.125"), clamped.count("4.375")) == (2, 2)


def test_latex_is_the_whole_equation():
    formula = formula_of([combine("sqrt", A)], [0.1 + 0.2, -1 / 3], log_target=True, target="rate_1")
    assert export(formula, "latex").splitlines() == [
        r"\begin{align*}",
        r"\ln\left(\mathrm{rate\_1}\right) &= 0.3 \\",
        r"&\quad -0.3333333333333333 \cdot \sqrt{a}",
        r"\end{align*}",
        "Training ranges:",
        r"\begin{align*}",
        r"a &\in [1, 5] && {2} \text{ if missing}",
        r"\end{align*}",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    body = "".join(case.export("latex") for case in CASES.values()).replace(r"\text{温}\text{度}", "")
    document = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    (tmp_path / "all.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-500:]


def test_only_the_first_line_of_the_excel_export_is_a_formula():
    text = CASES["awkward names"].export("excel")
    assert all(line[0].isalpha() and line.isprintable() for line in text.splitlines()[1:])
    assert len(text.splitlines()) == 2 + len(AWKWARD_NAMES)


def test_excel_cells_follow_the_users_sheet():
    formula = replace(formula_of([B], [0, 1]), layout=("y", *(f"other {n}" for n in range(25)), "a", "b", "c"))
    assert export(formula, "excel").splitlines()[0] == "=IF(ISNUMBER(AB2),AB2,2)"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (formula_of([combine("sin", variable(0, k / 7)) for k in range(1, 300)], np.ones(300)), "8,192"),
        (formula_of([A], [0, 1], [Column("a", "category", levels=("x", "y" * 300))]), "255 characters"),
        (formula_of([A], [1e-320, 1]), "too small"),
    ],
)
def test_excel_refuses_what_it_cannot_hold(formula, cause):
    with pytest.raises(RaceError, match=cause):
        export(formula, "excel")


def test_the_deepest_formula_runs_in_python_and_is_refused_by_excel():
    tree = A
    for _ in range(MAX_HEIGHT):
        tree = combine("exp", tree, scale=-1.0)
    formula = formula_of([tree], [0, 1])
    assert_same(python_function(formula)(ROWS), formula.predict(ROWS.to_numpy()))
    with pytest.raises(RaceError, match="nested"):
        export(formula, "excel")


def test_an_unknown_format_gets_a_hint():
    with pytest.raises(RaceError, match="Did you mean 'python'"):
        export(untidy_formula(), "pyhton")
