"""A Python module that needs numpy alone. Users' text enters it only through `repr`."""

import keyword

from racegp.model.exports.shared import identifiers, sum_statements, training_note
from racegp.model.formula import Formula
from racegp.model.inputs import Column

_OUR_NAMES = frozenset(["np", "y", "table", "columns", "rows", "_number", "_level", "LEVELS"])

_HEAD = '''"""A formula fitted by racegp. Outside the training ranges below, nothing supports its predictions."""

{imports}

TARGET = {target!r}
COLUMNS = {header!r}
{levels}

def predict(table):
    """One value per row, or NaN outside the formula's domain.

    `table` is a DataFrame, a dict of columns, or a 2-D array of COLUMNS in that order.
    """
    columns, rows = _columns(table)
{reading}    y = np.zeros(rows)
    with np.errstate(all="ignore"):
{statements}
    return np.where(np.isfinite(y), y, np.nan)


def _columns(table):
    if hasattr(table, "keys") and list(table.keys()) != list(range(len(COLUMNS))):
        columns = {{str(name): np.atleast_1d(table[name]) for name in table.keys()}}
    else:
        columns = dict(zip(COLUMNS, np.atleast_2d(table).T, strict=True))
    return columns, max(map(len, columns.values()), default=0)
'''

_NUMBER = '''

def _number(cells, fill, markers=()):
    """Floats, with `fill` in place of gaps and of numbers that mean "missing"."""
    values = np.asarray(cells, float)
    return np.where(np.isnan(values) | np.isin(values, markers), fill, values)
'''

_LEVEL = '''

def _level(cells, levels):
    """Each cell's level, whatever its letter case or padding. The first stands in for gaps and unknown levels."""

    def key(text):
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".") or text

    def find(cell):
        text = str(cell).removesuffix(".0") if isinstance(cell, (float, np.floating)) else str(cell).strip()
        if cell is None or text in ("nan", "<NA>"):
            return levels[0]
        return text if text in levels else by_key.get(key(text), levels[0])

    by_key = {key(level): level for level in levels}
    return np.array([find(cell) for cell in cells], object)
'''


def _reading(column: Column, word: str, clamp: bool) -> list[str]:
    if column.levels:
        return [f"{word} = _level(columns[{column.name!r}], LEVELS[{column.name!r}])"]
    markers = f", markers={list(column.markers)!r}" if column.markers else ""
    read = f"{word} = _number(columns[{column.name!r}], fill={column.fill!r}{markers})  # {training_note(column, repr)}"
    return [read, f"{word} = np.clip({word}, {column.low!r}, {column.high!r})"] if clamp else [read]


def write(formula: Formula, clamp: bool) -> str:
    columns = formula.columns
    words = identifiers((c.name for c in columns), lambda word: word not in _OUR_NAMES and not keyword.iskeyword(word))

    def spell(index: int) -> str:
        column, level = formula.inputs.flat[index]
        return words[column.name] if level is None else f"np.where({words[column.name]} == {level!r}, 1.0, 0.0)"

    statements = sum_statements(formula, "python", spell) + ["y = np.exp(y)"] * formula.model.log_target
    levels = {column.name: list(column.levels) for column in columns if column.levels}
    module = _HEAD.format(
        imports="import unicodedata\n\nimport numpy as np" if levels else "import numpy as np",
        target=formula.target,
        header=list(formula.inputs.header),
        levels=f"LEVELS = {levels!r}\n" if levels else "",
        reading="".join(f"    {line}\n" for column in columns for line in _reading(column, words[column.name], clamp)),
        statements="\n".join(f"        {statement}" for statement in statements),
    )
    return module + _NUMBER * (len(levels) < len(columns)) + _LEVEL * bool(levels)
