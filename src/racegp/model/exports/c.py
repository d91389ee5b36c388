"""A C99 function. Users' text enters it only as quoted text in comments."""

import re

from racegp.model.exports.shared import identifiers, sum_statements, training_note
from racegp.model.formula import Formula
from racegp.model.inputs import Column

_SOURCE = """/* A formula fitted by racegp. Outside the training ranges below, nothing supports its predictions. */

#include <math.h>

/* Predicts {target}, or returns NAN outside the formula's domain. x is one row of the {width} training
 * columns, in their order: NAN for a missing number, and for a category the number of its level. */
double predict(const double *x)
{{
{reading}
    double y = 0.0;
{statements}
    return isfinite(y) ? y : NAN;
}}
"""


def _quoted(text: str) -> str:
    """Text that can neither end a comment, nor open one, nor form a trigraph."""
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda found: "\\" + found[0], repr(text))


def _reading(column: Column, place: int, word: str, clamp: bool) -> list[str]:
    cell, name = f"x[{place}]", _quoted(column.name)
    if column.levels:
        levels = ", ".join(f"{number} = {_quoted(level)}" for number, level in enumerate(column.levels))
        return [f"/* {name}: {levels}; any other counts as 0 */", f"double {word} = {cell};"]
    missing = " || ".join([f"isnan({cell})", *(f"{cell} == {marker!r}" for marker in column.markers)])
    lines = [
        f"/* {name}: {training_note(column, _quoted)} */",
        f"double {word} = {missing} ? {column.fill!r} : {cell};",
    ]
    return [*lines, f"{word} = fmin(fmax({word}, {column.low!r}), {column.high!r});"] if clamp else lines


def write(formula: Formula, clamp: bool) -> str:
    # The prefix keeps a name apart from every keyword, function and macro.
    words = {name: f"in_{word}" for name, word in identifiers(column.name for column in formula.columns).items()}
    places = {name: place for place, name in enumerate(formula.inputs.header)}

    def spell(index: int) -> str:
        column, level = formula.inputs.flat[index]
        word = words[column.name]
        return word if level is None else f"({word} == {column.levels.index(level)} ? 1.0 : 0.0)"

    reading = [line for c in formula.columns for line in _reading(c, places[c.name], words[c.name], clamp)]
    statements = sum_statements(formula, "c", spell) + ["y = exp(y)"] * formula.model.log_target
    return _SOURCE.format(
        target=_quoted(formula.target),
        width=len(places),
        reading="\n".join(f"    {line}" for line in reading or ["(void)x;"]),
        statements="\n".join(f"    {statement};" for statement in statements),
    )
