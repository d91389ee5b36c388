"""Hand-made and random formulas, and ways to run their exports, for the tests of the model and the estimator."""

import subprocess
import sys

import numpy as np
import openpyxl.formula.translate
import pandas as pd
import sympy

from racegp.data.encoding import level_numbers
from racegp.evaluation.prediction import Model
from racegp.model.formula import Formula
from racegp.model.inputs import Column, Inputs
from racegp.search.task import Candidate
from racegp.trees.nodes import combine, constant, join_features, variable
from racegp.trees.operators import CODES, OPERATORS

A, B, C = map(variable, range(3))
ABC = tuple(Column(name, fill=2.0, low=1.0, high=5.0) for name in "abc")
AWKWARD_NAMES = [
    *["N", "E", "I", "S", "lambda", "pi", "capital", "flow rate", "flow_rate", "flow_rate_2", "T (°C)", "x1", "x11"],
    *["=1+1", "<b>x</b>", 'a"); b', "np", "y", "sin", "x", "double", "*/ x; /*", "??/", "two\nlines", "back\\", "50%"],
    *["{0}", "$a_b$", "R&D #2", "x^2", "μ", "Größe", "温度", "", "n", "columns"],
]


def formula_of(features, coefficients, columns=ABC, log_target=False, **details):
    model = Model(join_features(features), np.array(coefficients, float), log_target)
    inputs = Inputs(tuple(columns), tuple(column.name for column in columns))
    return Formula(inputs, (Candidate(model, 0.5),), 0, **details)


def random_feature(rng, depth, plain):
    """`plain` features have no numbers, like the papers' methods', and so they often cancel."""
    scale = 1.0 if plain or rng.random() < 0.4 else rng.choice([-1.0, 2.0, rng.normal()])
    shift = 0.0 if plain or rng.random() < 0.5 else rng.normal()
    if depth == 0 or rng.random() < 0.15:
        if not plain and rng.random() < 0.15:
            return constant(rng.choice([2.0, -1.0, 0.5, 3.0, rng.normal()]))
        return variable(rng.integers(3), scale, shift)
    operator = OPERATORS[rng.integers(4) if rng.random() < 0.4 else rng.integers(len(OPERATORS))]
    operands = [random_feature(rng, depth - 1, plain) for _ in range(operator.arity)]
    return combine(operator.name, *operands, scale=scale, shift=shift)


def random_formula(seed, depth=3):
    rng = np.random.default_rng(seed)
    features = [random_feature(rng, depth, plain=seed % 3 == 0) for _ in range(rng.integers(1, 4))]
    return formula_of(features, rng.normal(size=len(features) + 1), log_target=seed % 7 == 0)


def rows_with_zeros_and_negatives():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.uniform(1, 5, (8, 3)), rng.uniform(-3, 3, (8, 3))])
    rows[[4, 5, 6, 12], [0, 1, 2, 0]] = 0.0
    return rows


def assert_same(actual, expected, spread=1.0):
    """To 1e-9 of the larger of the prediction and the target's spread, with NaN in the same rows."""
    np.testing.assert_allclose(actual, expected, rtol=5e-10, atol=5e-10 * spread, strict=True)


def by_sympy(expression, names, matrix):
    function = sympy.lambdify([sympy.Symbol(name) for name in names], expression, "numpy", dummify=True)
    with np.errstate(all="ignore"):
        return np.broadcast_to(function(*matrix.T), len(matrix)).astype(float)


def run_python(source, frame, folder):
    """In a fresh process, which can import neither racegp nor pandas."""
    (folder / "exported.py").write_text(source, encoding="utf-8")
    script = (
        "import sys; sys.modules['racegp'] = sys.modules['pandas'] = None\n"
        "from math import nan\nimport exported\n"
        f"print(*exported.predict({frame.to_dict('list')!a}))"
    )
    done = subprocess.run([sys.executable, "-"], input=script, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return np.array(done.stdout.split(), float)


def run_c(sources, inputs, frame, folder):
    """A row of predictions from each source, all compiled at once, with every warning an error."""
    numbers = frame.assign(**{c.name: level_numbers(c, frame[c.name]) for c in inputs.columns if c.levels})
    program = "#include <stdio.h>\n"
    program += "".join(f"#define predict predict{n}\n{source}#undef predict\n" for n, source in enumerate(sources))
    calls = "".join(f'printf("%.17g ", predict{n}(x));' for n in range(len(sources)))
    width = frame.shape[1]
    program += f"int main(void) {{ double x[{width}]; while (fread(x, sizeof x, 1, stdin)) {{ {calls} }} }}\n"
    (folder / "main.c").write_text(program, encoding="utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, "main.c", "-o", "main", "-lm"], cwd=folder, check=True)
    done = subprocess.run([folder / "main"], input=numbers.to_numpy(float).tobytes(), capture_output=True, check=True)
    return np.array(done.stdout.split(), float).reshape(len(frame), -1).T


def run_spreadsheet(cases, folder):
    """LibreOffice's values for each (export, frame), with NaN for its errors."""
    book = openpyxl.Workbook()
    blocks, line = [], 1
    for export, frame in cases:
        formula = export.splitlines()[0].replace("UNICHAR", "_xlfn.UNICHAR")  # its name inside a workbook file
        blocks.append(slice(line - 1, line - 1 + len(frame)))
        for row in frame.itertuples(index=False):
            for place, value in enumerate(row, 1):
                cell = book.active.cell(line, place, None if pd.isna(value) else value)
                cell.data_type = "s" if isinstance(value, str) else "n"
            filled_down = openpyxl.formula.translate.Translator(formula, "BA2").translate_formula(f"BA{line}")
            book.active[f"BA{line}"] = filled_down
            line += 1
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "in.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    cells = [cell.value for cell in openpyxl.load_workbook(folder / "out/in.xlsx", data_only=True).active["BA"]]
    errors = {cell for cell in cells if isinstance(cell, str)}
    assert errors <= {"#NUM!", "#VALUE!", "#DIV/0!"}, errors  # those of arithmetic, and not of syntax
    values = np.array([np.nan if isinstance(cell, str) else cell for cell in cells], float)
    return [values[block] for block in blocks]


def settled_rows(formula, matrix):
    """Rows where the prediction does not hang on the last bit, as sin(1e12) does, nor on a power of infinity."""
    values = formula.predict(matrix)
    nudged = [formula.predict(matrix * (1 + step * np.array([1, -2, 3]))) for step in (1e-14, -1e-14)]
    steady = np.isclose(nudged, values, rtol=1e-10, atol=1e-10, equal_nan=True).all(axis=0)
    return steady & ((matrix != 0).all(axis=1) | (CODES["pow"] not in formula.model.tree["op"]))


def untidy_formula(log_target=False):
    """With a marker, fills, categories, and levels that differ only in case."""
    columns = [
        Column("depth", fill=3.0, markers=(-9999.0,), low=1.0, high=5.0),
        Column("unused"),
        Column("site", "category", levels=("North", 'the "old"  mill', "=1+1", "two\nlines", "St.")),
        Column("gene", "category", levels=("aa", "Aa")),
        Column("T (°C)", fill=-1.5, low=-4.0, high=2.0),
    ]
    features = [combine("sqrt", A), *map(variable, range(2, 6)), combine("mul", variable(6), variable(7, 2.0, 1.0))]
    return formula_of(features, [0.5, 1.25, 2, 3, 4, 5, -0.75], columns, log_target, target="yield", rows=40)


def untidy_rows():
    rows = [
        (2.0, 0.0, "North", "aa", 1.0),
        (np.nan, 0.0, 'the "old"  mill', "Aa", -9.0),
        (-9999.0, 0.0, "=1+1", "Aa", np.nan),
        (9.0, 0.0, "two\nlines", "Aa", 7.0),
        (0.0, 0.0, " st ", "aa", 0.0),
        (4.0, 0.0, "never seen", None, -2.0),
        (-1.0, 0.0, None, "Aa", 0.5),
    ]
    return pd.DataFrame(rows, columns=untidy_formula().inputs.header)
