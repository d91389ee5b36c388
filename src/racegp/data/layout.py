"""Cutting the table out of a grid: its names and its rows of data, without notes, totals and broken rows."""

import re
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from racegp.data.cells import is_date, is_number
from racegp.data.grid import Grid, Row
from racegp.data.header import column_names, is_word, read_top
from racegp.data.wording import count, folded, places, quoted
from racegp.errors import RaceError

_NOTES = "units or notes"
_SUMMARY = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|avg|mean|median|std\.? ?dev\.?):?")


class Layout(NamedTuple):
    text: pd.DataFrame  # indexed by line
    broken: dict[int, list[str]]  # rows among the data whose cells cannot be given to columns
    notices: list[str]
    has_header: bool


def lay_out(grid: Grid, expected: Collection[str], has_header: bool | None) -> Layout:
    head, length = grid.head(), grid.body.shape[1]
    if not head:
        raise RaceError("it is empty.")
    header, start, numeric = read_top(head, length, expected, has_header)
    notices = []
    if above := [line for line, _ in head if line < (header[0] if header else start)]:
        notices.append(f"Skipped above the table: {places(above)}.")
    body = grid.body.loc[start:]
    odd = {line: cells for line, cells in grid.odd.items() if line >= start and "".join(cells).strip(" `")}
    titles = _aligned_header(header, body, odd, grid.delimiter) if header else [""] * length
    body, broken = _with_odd_rows(body, odd, titles, numeric)
    if broken:
        problem = f"not have the {count(length, 'cell')} that the other rows have: {places(list(broken))}."
        if len(broken) > max(10, len(body) / 2):
            raise RaceError(f"{count(len(broken), 'row')} do {problem}")
        notices.append(f"Dropped {count(len(broken), 'row')} that did {problem}")
    body = _without_other_rows(body, titles, numeric, notices)
    if body.empty:
        raise RaceError("it has no rows of data.")
    used = [i for i in body.columns if titles[i] or (body[i].str.strip() != "").any()]
    if header is None:
        notices.append(f"There is no header, so the columns are named x0 to x{len(used) - 1}.")
    names = column_names([titles[i] if header else f"x{place}" for place, i in enumerate(used)], notices)
    return Layout(body[used].set_axis(names, axis=1), broken, notices, header is not None)


def _aligned_header(header: Row, body: pd.DataFrame, odd: dict[int, list[str]], delimiter: str) -> list[str]:
    """A name for each column, perhaps empty. A header of the wrong length is refused, as it would shift the names."""
    line, names = header
    length = body.shape[1]
    if names[0] == "#" and len(names) == length + 1:  # a header written as a comment
        names = names[1:]
    names = [names[0].removeprefix("# "), *names[1:]]
    while len(names) > length and not names[-1]:
        names.pop()
    if len(names) == length or body.empty:
        return names + [""] * (length - len(names))
    if len(names) > length and any(len(cells) == len(names) for cells in odd.values()):
        return names  # rows leave off their empty last cells
    if len(names) < length and (body.iloc[:, len(names) :].map(str.strip) == "").all(axis=None):
        return names + [""] * (length - len(names))
    labels = body[0].head(100)
    counting = labels.tolist() == [str(row + 1) for row in range(len(labels))]
    if len(names) == length - 1 and labels.is_unique and (counting or all(map(is_word, labels))):
        return ["", *names]  # R writes no name above its row names
    hint = " Numbers with a decimal comma need quotes or another separator." if delimiter == "," else ""
    hint = " Names with spaces need quotes." if delimiter == " " else hint if len(names) < length else ""
    raise RaceError(f"the header on line {line} has {count(len(names), 'name')}, but rows have {length} cells.{hint}")


def _with_odd_rows(
    body: pd.DataFrame, odd: dict[int, list[str]], titles: list[str], numeric: list[int]
) -> tuple[pd.DataFrame, dict[int, list[str]]]:
    """Take in the rows that differ only by empty cells at their end, and return the others as broken."""
    width = len(titles)
    if not odd and width == body.shape[1]:
        return body, {}
    shortest = body.shape[1]
    while shortest > 1 and not titles[shortest - 1] and (body[shortest - 1].str.strip() == "").all():
        shortest -= 1

    def fits(cells: list[str]) -> bool:
        if numeric and len(cells) == numeric[-1] + 1 < shortest:  # only closing remarks are left off
            return not any(is_word(cells[i].strip()) for i in numeric)
        return len(cells) >= shortest and not "".join(cells[width:]).strip()

    broken = {line: cells for line, cells in odd.items() if not fits(cells)}
    mended = {line: (cells + [""] * width)[:width] for line, cells in odd.items() if line not in broken}
    body = body.reindex(columns=range(width), fill_value="")
    if mended:
        body = pd.concat([body, pd.DataFrame(list(mended.values()), list(mended))]).sort_index().rename_axis("line")
    return body, broken


def _without_other_rows(body: pd.DataFrame, titles: list[str], numeric: list[int], notices: list[str]) -> pd.DataFrame:
    """Drop empty rows, repeated headers, units, notes and closing totals."""
    suspects = body
    for i in [i for i in numeric if not is_number(titles[i])][:3] or [0]:
        digit_first = pc.match_substring_regex(pa.array(suspects[i]), r"^[^\pL]*\d").to_numpy(zero_copy_only=False)
        suspects = suspects[~digit_first | (suspects[i] == titles[i])]
    dropped: dict[str, list[int]] = {}
    for line, row in zip(suspects.index.tolist(), suspects.to_numpy().tolist(), strict=True):
        if kind := _other_kind([cell.strip() for cell in row], titles, numeric, line == body.index[0]):
            if kind == _NOTES and sorted(map(folded, row)) == sorted(map(folded, titles)):
                raise RaceError(f"line {line} repeats the header with its columns in another order.")
            dropped.setdefault(kind, []).append(line)
    if dropped:
        body = body.drop(index=[line for lines in dropped.values() for line in lines])
    dropped.pop("empty", None)
    notices += [f"Skipped {kind}: {places(lines)}." for kind, lines in dropped.items()]
    while len(body) > 3 and (label := _summary_label(body)):
        notices.append(f"Skipped a summary row, {quoted(label)}: line {body.index[-1]}.")
        body = body.iloc[:-1]
    return body


def _other_kind(cells: list[str], titles: list[str], numeric: list[int], first: bool) -> str | None:
    if not "".join(cells).strip("-=:_"):
        return "empty"
    if [folded(cell) for cell in cells] == [folded(title) for title in titles]:
        return "a repeated header"
    if any(is_number(cells[i]) for i in numeric):
        return None
    words = sum(is_word(cells[i]) for i in numeric)
    alone = len(numeric) > 1 and is_word(cells[0]) and not is_date(cells[0]) and not any(cells[1:])
    return _NOTES if words > 1 or (words and first and len(numeric) > 1) or alone else None


def _summary_label(body: pd.DataFrame) -> str | None:
    """The word that marks the last row as a total or an average, unless it is an ordinary value of its column."""
    for i, cell in enumerate(body.iloc[-1, :3]):
        if _SUMMARY.fullmatch(folded(cell)) and (body[i] == cell).sum() == 1:
            return cell.strip()
    return None
