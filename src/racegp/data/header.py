"""Finding the header among titles, notes and units, and naming the columns."""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from racegp.data.cells import NUMBER_GAPS, is_number
from racegp.data.grid import Row
from racegp.data.wording import folded, quoted

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%°$€£].?|\S{1,5}/\S{1,5}|[kcmµnM]?(g|m[23²³]?|s|Pa|Wh?|Hz|mol)|years?|days?|min|units?|USD|EUR"
)


class Top(NamedTuple):
    """What the first rows show of a table."""

    header: Row | None
    start: int  # the first line after the header and its units
    numeric: list[int]  # the positions of the columns that mostly hold numbers


def is_word(cell: str) -> bool:
    return cell.lower() not in NUMBER_GAPS and not is_number(cell)


def read_top(rows: list[Row], length: int, expected: Collection[str], has_header: bool | None) -> Top:
    """Take as the header the row above the numbers that has the most expected names, or else the most names."""
    sample = [cells for _, cells in rows if len(cells) == length][-30:] or [rows[-1][1]]
    sample = sample[1:] or sample
    columns = list(zip(*sample, strict=True))
    numeric = [i for i, cells in enumerate(columns) if sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))]
    filled = sorted(sum(map(bool, cells)) for cells in sample)[len(sample) // 2]
    wanted = {folded(name) for name in expected}

    def named(cells: list[str]) -> int:
        return len(wanted.intersection(folded(cell.lstrip("# ")) for cell in cells))

    def is_data(cells: list[str]) -> bool:
        numbers = [cells[i] for i in numeric if i < len(cells)]
        full = len(cells) >= length and sum(map(bool, cells)) > 0.6 * filled
        return full and sum(map(is_number, numbers)) > sum(map(is_word, numbers))

    def merit(row: Row) -> tuple[int, ...]:
        line, cells = row
        names = {cell for cell in cells if cell}
        units = sum(bool(_UNIT.fullmatch(name)) for name in names)
        full, wordy = len(names) >= 0.6 * filled, not any(map(is_number, names))
        return full, named(cells), units <= len(names) / 3, min(len(names), length), wordy, line

    first = next((i for i, (_, cells) in enumerate(rows) if is_data(cells)), len(rows))
    above = [row for row in rows[: first if numeric else 1] if sum(map(bool, row[1])) >= min(2, filled)]
    above = [row for row in above if named(row[1]) or any(map(is_word, row[1]))]
    if first < len(rows):
        first = _after_details(rows, first, numeric, above)
        # Names may be numbers, as the wavelengths of a spectrum are.
        asked = named(rows[first][1]) and not any(named(cells) for _, cells in above)
        counting = [_counts_up(cells) for _, cells in rows[first : first + 3]] == [True, False, False]
        if asked or (not above and (has_header or counting)):
            above.append(rows[first])
    header = max(above, key=merit, default=None)
    # Too few names, right above the data, are still a header: better to refuse it than to read shifted columns.
    close = header and first < len(rows) and header[0] + 1 == rows[first][0] and header[1][0][:1] not in "#%@"
    if header is None or has_header is False or not (merit(header)[0] or named(header[1]) or close or has_header):
        return Top(None, next((line for line, cells in rows if len(cells) == length), 0), numeric)
    return Top(header, header[0] + 1, numeric)


def _counts_up(cells: list[str]) -> bool:
    """Whether a row's numbers are evenly spaced, like the years or the `0, 1, 2` that head some columns."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {after - before for before, after in pairwise(numbers)}
    return numbers == [0, 1, 2] == list(range(len(cells))) or (len(numbers) > 3 and len(steps) == 1 and min(steps) > 0)


def _after_details(rows: list[Row], first: int, numeric: list[int], above: list[Row]) -> int:
    """In a narrow table a line such as `Samples, 40` looks like data. A row of names soon after it shows otherwise."""
    for place in range(first + 1, min(first + 10, len(rows) - 1)):
        cells = rows[place][1]
        fresh = all(cells != earlier for _, earlier in above)
        names = len(numeric) > 1 and numeric[-1] < len(cells) <= 3 and all(map(is_word, cells))
        if fresh and names and all(is_word(row[0]) for _, row in rows[:place]):
            above.append(rows[place])
            return place + 1
    return first


def column_names(header: list[str], notices: list[str]) -> list[str]:
    """Distinct names: an empty one is named by its place, and a repeated one is numbered."""
    tidy = [unicodedata.normalize("NFC", re.sub(r"\s*\n\s*", " ", cell)) for cell in header]
    if all(len(name) > 2 and name[0] == name[-1] == "'" for name in tidy):
        tidy = [name[1:-1] for name in tidy]
    taken, names = set(tidy), dict[str, None]()
    copies: dict[str, int] = {}
    for place, cell in enumerate(tidy):
        name = cell or f"Unnamed: {place}"
        while name in names or (name != cell and name in taken):
            copies[cell] = copies.get(cell, 1) + 1
            name = f"{cell or 'Unnamed'} ({copies[cell]})"
        if cell and name != cell:
            notices.append(f"Column {place + 1} repeats the name {quoted(cell)}, and is called {quoted(name)}.")
        names[name] = None
    return list(names)
