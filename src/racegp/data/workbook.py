"""Choosing and reading a sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from racegp.data.cells import as_text, is_number
from racegp.data.grid import Grid, grid_of
from racegp.data.source import check_shape
from racegp.data.wording import find_name, folded, names_listed, quoted
from racegp.errors import RaceError

MAX_SHEET_CELLS = 30_000_000
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_FAR_CELL = re.compile(rb' r="([A-Z]{2,3})(\d+)"[^>/]*>')
_LAST_VALUE = re.compile(rb'(?s:.*) r="[A-Z]+(\d+)"[^>/]*>')


def read_workbook(content: bytes, sheet: str | None, expected: Collection[str]) -> tuple[Grid, list[str]]:
    try:
        if content.startswith(b"PK"):
            _check_extent(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        chosen, notices = (_named_sheet(book, sheet), []) if sheet else _likeliest_sheet(book, expected)
        check_shape(chosen.height, chosen.width, MAX_SHEET_CELLS)
        rows = chosen.to_python(skip_empty_area=True)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise RaceError(f"the workbook is damaged or locked ({error}).") from error
    first_line = chosen.start[0] + 1 if chosen.start else 1
    texts = ([as_text(cell) for cell in row] for row in rows)
    return grid_of(enumerate(texts, first_line), chosen.width), notices


def _check_extent(content: bytes) -> None:
    """calamine allocates the whole rectangle of a sheet, so one value in a far corner would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                xml = stream.read(member.file_size + 1)  # fails on a member that is larger than it claims
            if "worksheets/" in member.filename and (last := _LAST_VALUE.match(xml)):
                letters = max({cell[1] for cell in _FAR_CELL.finditer(xml)}, key=lambda c: (len(c), c), default=b"A")
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                check_shape(int(last[1]), columns, MAX_SHEET_CELLS)


def _named_sheet(book: CalamineWorkbook, sheet: str) -> CalamineSheet:
    names = book.sheet_names
    if sheet not in names and sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return book.get_sheet_by_index(int(sheet) - 1, load_merged_cells=False)
    return book.get_sheet_by_name(find_name(sheet, names, "sheet"), load_merged_cells=False)


def _likeliest_sheet(book: CalamineWorkbook, expected: Collection[str]) -> tuple[CalamineSheet, list[str]]:
    """The first visible sheet that has rows of numbers and the expected names, as notes often come first."""
    wanted = {folded(name) for name in expected}
    best, best_merit, tables = None, (False, -1, 0), []
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        top = [[as_text(cell) for cell in row] for row in sheet.to_python(nrows=50)]
        number_rows = sum(any(map(is_number, row)) for row in top)
        named = max((len(wanted.intersection(map(folded, row))) for row in top), default=0)
        if (merit := (number_rows > 0, named, min(number_rows, 20))) > best_merit:
            best, best_merit = sheet, merit
        if number_rows:
            tables.append(about.name)
    if best is None:
        raise RaceError("the workbook has no visible sheet.")
    others = [name for name in tables if name != best.name]
    return best, [f"Sheet {quoted(best.name)} is read, and not {names_listed(others)}."] if others else []
