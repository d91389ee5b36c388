import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from model.formulas import (
    AWKWARD_NAMES,
    A,
    B,
    C,
    assert_same,
    by_sympy,
    formula_of,
    random_formula,
    rows_with_zeros_and_negatives,
    settled_rows,
)

from racegp.model.inputs import Column
from racegp.model.names import latex_name, text_name
from racegp.model.printing import formula_latex, formula_text
from racegp.model.steps import calculate
from racegp.model.symbolic import as_sympy
from racegp.trees.nodes import combine, constant, variable
from racegp.trees.operators import OPERATORS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)
a, b, c = sympy.symbols("a b c")


def size(expression):
    return sum(1 for _ in sympy.preorder_traversal(expression))


@pytest.mark.parametrize(
    ("features", "coefficients", "text"),
    [
        ([], [4.2], "4.2"),
        ([], [0.0], "0"),
        ([A, B], [0, 1, -2], "a - 2*b"),
        ([A, B], [1, -1, 0], "1 - a"),
        ([A, B], [-3, -1, -1], "-a - b - 3"),
        ([variable(0, 0.1, -200.5)], [4013, 20], "2*a + 3"),
        ([combine("div", variable(0, 6), variable(1, 4))], [7, 2], "3*a/b + 7"),
        ([combine("div", combine("div", A, B), C)], [0, 1], "a/(b*c)"),
        ([combine("mul", combine("mul", B, A), B)], [0, 0.5], "0.5*a*b**2"),
        ([combine("mul", variable(0, 2, 1), variable(1, -3, 6))], [0, 1], "-6*(a + 0.5)*(b - 2)"),
        ([combine("sub", A, combine("sub", B, C)), B], [0, 1, 3], "a + 2*b + c"),
        ([combine("square", combine("neg", A))], [0, -1], "-a**2"),
        ([combine("square", combine("square", A))], [0, 1], "a**4"),
        ([combine("pow", variable(0, 4), constant(-1.5))], [0, 8], "a**(-1.5)"),
        ([combine("pow", combine("pow", A, B), C)], [0, 1], "(a**b)**c"),
        ([combine("sqrt", variable(0, 4, 8))], [0, 1], "2*sqrt(a + 2)"),
        ([combine("square", combine("abs", variable(0, -2, 4)))], [0, 1], "4*(a - 2)**2"),
        ([combine("sqrt", combine("square", variable(0, -2, 4)))], [0, 1], "2*abs(a - 2)"),
        ([combine("sin", variable(0, -2, -1)), combine("cos", variable(1, -1))], [0, -1, 1], "sin(2*a + 1) + cos(b)"),
        ([A], [650000, 1.88e14], "1.88e14*a + 650000"),
        ([combine("log", variable(0, np.e))], [-2, 2], "2*log(a)"),
        ([combine("exp", variable(1, -0.5, np.log(3)))], [0, 1], "3*exp(-0.5*b)"),
        ([combine("mul", A, combine("cos", constant(0.0)))], [0, 1.0000000001], "a"),
        ([combine("div", combine("mul", A, B), B)], [0, 1e-7], "1e-7*a"),
    ],
)
def test_text_is_minimal(features, coefficients, text):
    assert formula_text(formula_of(features, coefficients).model, "abc") == text


def test_latex_has_fractions_powers_and_exponents():
    features = [combine("div", A, combine("square", variable(1, 1, 1))), combine("sqrt", C)]
    model = formula_of(features, [0, 3, -2e-9], log_target=True).model
    assert formula_latex(model, ["x12", "b", "flow_rate"]) == (
        r"\exp\left(\frac{3 \cdot x_{12}}{\left(b + 1\right)^{2}}"
        r" - 2 \times 10^{-9} \cdot \sqrt{\mathrm{flow\_rate}}\right)"
    )


@seeded
@given(st.integers(0, 10**6))
def test_text_and_sympy_equal_predict(seed):
    formula, rows = random_formula(seed), rows_with_zeros_and_negatives()
    rows = rows[settled_rows(formula, rows) & np.isfinite(formula.predict(rows)) & (rows != 0).all(axis=1)]
    text = formula_text(formula.model, "abc", digits=None)
    with np.errstate(all="ignore"):
        from_text = eval(text, vars(np) | dict(zip("abc", rows.T, strict=True))) if len(rows) else 0.0
    assert_same(from_text + np.zeros(len(rows)), formula.predict(rows))
    if len(rows):
        assert_same(by_sympy(as_sympy(formula), "abc", rows), formula.predict(rows))


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_every_operator_prints_and_typesets(operator):
    formula = formula_of([combine(operator.name, *[variable(0, 2, 1), B][: operator.arity])], [1, 2])
    rows = rows_with_zeros_and_negatives()[:4]
    assert_same(calculate(formula.steps(17), dict(enumerate(rows.T))), formula.predict(rows))
    assert MathTextParser("path").parse(f"${formula.latex()}$").width > 0


def test_sympy_is_as_small_as_the_law():
    law = formula_of([combine("div", combine("mul", variable(0, 2), variable(1, 3)), variable(2, 4))], [7, 2])
    assert as_sympy(law) == 3 * a * b / c + 7
    scaled = combine("mul", variable(0, 0.3, 0.1), combine("square", variable(1, 0.7, 0.2)), scale=1.1, shift=0.4)
    assert size(as_sympy(formula_of([scaled], [1.5, 2.5]))) == size(1.1 * ((a + 1.2) * (b + 1.3) ** 2) + 1.4)


def test_a_large_shift_in_an_exponent_does_not_overflow():
    rows = np.array([[1995.0, 0, 0], [2003.0, 0, 0]])
    for formula in (
        formula_of([combine("exp", variable(0, 1.0, -2000.5))], [1, 2]),
        formula_of([A], [-2000.5, 1], log_target=True),
    ):
        assert_same(by_sympy(as_sympy(formula), "abc", rows), formula.predict(rows))


def test_a_column_that_varies_in_its_last_digits_keeps_them():
    stamp = Column("t", fill=1e18, low=1e18, high=1e18 + 2**20)
    formula = formula_of([combine("sin", variable(0, 3e-6, -3e12))], [1, 2], [stamp])
    rows = 1e18 + np.arange(0.0, 2**20, 2**16)[:, None]
    assert "(t - 1e18)" in formula.text()
    assert_same(calculate(formula.steps(17), {0: rows[:, 0]}), formula.predict(rows))
    assert_same(sympy.lambdify(sympy.Symbol("t"), as_sympy(formula))(rows[:, 0]), formula.predict(rows))


def test_a_feature_made_of_rounding_errors_is_not_folded_away():
    noise = combine("sub", combine("div", combine("mul", A, B), B), A)
    assert formula_of([noise], [0, 1e15]).text(4) == "1e15*(a*b/b - a)"


def test_printing_keeps_the_digits_that_the_formula_needs():
    year = Column("year", fill=2000.0, low=1990.0, high=2020.0)
    curve = formula_of([A, combine("square", A)], [496296.123456, -495.061728, 0.123456789], [year])
    years = np.arange(1990.0, 2021.0)
    printed, exact = eval(curve.text(), {"year": years}), curve.predict(years[:, None])
    assert np.abs(printed - exact).max() < 0.01 * exact.std()
    assert formula_of([A], [1.23456789, 9.87654321]).text() == "9.877*a + 1.235"


def test_terms_add_up_to_the_prediction():
    formula, rows = formula_of([combine("sin", A), variable(1, 2, 1)], [1, -3, 0.5]), rows_with_zeros_and_negatives()
    assert formula.terms() == ["-3*sin(a)", "b + 0.5"]
    assert formula.features() == ["sin(a)", "2*b + 1"]
    assert_same(1 + formula.term_values(rows).sum(axis=1), formula.predict(rows))


@pytest.mark.parametrize("spell", [text_name, latex_name])
def test_names_stay_apart_and_on_one_line(spell):
    spellings = [spell(name) for name in [*AWKWARD_NAMES, "\x1b[2J", "x_1", "[site = north]"]]
    assert len(set(spellings)) == len(spellings)
    assert all(spelling.isprintable() for spelling in spellings)


def test_names_typeset():
    for name in [*AWKWARD_NAMES, r"\input{x}", "a~b", "it's", "[site = a_b]", "a}b{"]:
        assert MathTextParser("path").parse(f"${latex_name(name)}^{{2}}$").width > 0
    assert r"\input" not in latex_name(r"\input{x}")


def test_sympy_uses_the_users_names():
    columns = [Column(name) for name in AWKWARD_NAMES]
    formula = formula_of(list(map(variable, range(len(columns)))), np.arange(len(columns) + 1), columns)
    assert as_sympy(formula) == sum(k * sympy.Symbol(name) for k, name in enumerate(AWKWARD_NAMES, 1))
