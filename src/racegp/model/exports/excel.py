"""A spreadsheet formula for row 2, then a line of plain text on each cell that it reads."""

import re
from itertools import accumulate

from racegp.errors import RaceError
from racegp.model.exports.shared import exact_terms, training_note
from racegp.model.formula import Formula
from racegp.model.inputs import Column
from racegp.model.printing import number_text, show
from racegp.model.writing import formula_steps

# Excel's limits
MAX_LENGTH = 8192
MAX_NESTING = 64
MAX_TEXT = 255
MAX_COLUMNS = 16_384
SMALLEST, LARGEST = 2.2251e-308, 9.99999999999999e307


def _refusal(reason: str, advice: str = "Export it to Python or C instead") -> RaceError:
    return RaceError(f"Excel cannot hold this formula: {reason}. {advice}.")


def _cell(place: int) -> str:
    if place >= MAX_COLUMNS:
        raise _refusal(f"it reads column {place + 1:,}, and a sheet has {MAX_COLUMNS:,}")
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}2"


def _number(column: Column, cell: str, clamp: bool) -> str:
    """A bare reference would read an empty cell as zero."""
    fill, low, high = (number_text(value, "excel") for value in (column.fill, column.low, column.high))
    others = "".join(f",{cell}<>{number_text(marker, 'excel')}" for marker in column.markers)
    present = f"AND(ISNUMBER({cell}){others})" if others else f"ISNUMBER({cell})"
    return f"IF({present},{f'MEDIAN({low},{cell},{high})' if clamp else cell},{fill})"


def _text(text: str) -> str:
    if len(text.encode("utf-16-le")) > 2 * MAX_TEXT:
        raise _refusal(f"a level is longer than {MAX_TEXT} characters")
    # The formula must stay on one line, and in one cell when it is pasted.
    literal = '"' + text.replace('"', '""') + '"'
    return "".join(c if c.isprintable() else f'"&UNICHAR({ord(c)})&"' for c in literal)


def _indicator(column: Column, level: str, cell: str) -> str:
    """EXACT, because what `=` makes of letter case differs between programs. TRIM also joins runs of spaces."""
    wanted = re.sub(" +", " ", level)
    if sum(other.casefold() == level.casefold() for other in column.levels) > 1:
        return f"IF(EXACT(TRIM({cell}),{_text(wanted)}),1,0)"
    # As in `predict`, neither case nor a final full stop makes another level.
    found = f'SUBSTITUTE(LOWER(TRIM({cell}))&".","..",".")'
    return f"IF(EXACT({found},{_text((wanted.lower() + '.').replace('..', '.'))}),1,0)"


def _check_limits(text: str) -> None:
    simpler = "Choose a simpler one from the front, or export it to Python or C"
    if len(text) > MAX_LENGTH:
        raise _refusal(f"it has {len(text):,} characters, and the limit is {MAX_LENGTH:,}", simpler)
    code = re.sub(r'"[^"]*"', "", text)
    if max(accumulate((character == "(") - (character == ")") for character in code)) > MAX_NESTING:
        raise _refusal(f"it is nested more than {MAX_NESTING} deep", simpler)
    if any(not SMALLEST <= float(number) <= LARGEST for number in re.findall(r"(?<![A-Z\d.])[\d.]+E-?\d+", code)):
        raise _refusal("a number in it is too large or too small")


def write(formula: Formula, clamp: bool) -> str:
    places = {name: place for place, name in enumerate(formula.layout or formula.inputs.header)}
    cells = {column.name: _cell(places[column.name]) for column in formula.columns}

    def spell(index: int) -> str:
        column, level = formula.inputs.flat[index]
        cell = cells[column.name]
        return _number(column, cell, clamp) if level is None else _indicator(column, level, cell)

    text = "=" + show(formula_steps(exact_terms(formula), formula.model.log_target), "excel", spell)
    _check_limits(text)
    notes = [f"{cells[column.name]} is {column.name!r}: {training_note(column, repr)}" for column in formula.columns]
    return "\n".join(
        [text, f"Predicts {formula.target!r}. Paste the line above into row 2, and fill down.", *notes, ""]
    )
