"""A table gives the same numbers however it was saved, and what cannot be read is named."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from racegp.data import source
from racegp.data.table import read_table
from racegp.errors import RaceError

NAMES = ["T (°C)", "site", "price", "yield"]


def rows_of(count):
    return [[i * 1.25 - 7, ["north yard", "dock"][i % 2], 950.5 + 37 * i, float(i * i)] for i in range(count)]


def lines_of(count=12, separator=",", spell=str, names=NAMES):
    cells = [[cell if isinstance(cell, str) else spell(cell) for cell in row] for row in rows_of(count)]
    return [separator.join(row) for row in [names, *cells]]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        content = "\n".join(content) + "\n" if isinstance(content, list) else content
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", **options)

    return read


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", content)
    return packed.getvalue()


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "plain": lines_of,
    "tabs": lambda n: lines_of(n, "\t"),
    "padded": lambda n: lines_of(n, ", "),
    "quoted": lambda n: [", ".join(f'"{cell}"' for cell in line.split(",")) for line in lines_of(n)],
    "decimal comma": lambda n: lines_of(n, ";", lambda x: str(x).replace(".", ",")),
    "thousands points": lambda n: lines_of(n, ";", european),
    "thousands spaces": lambda n: lines_of(n, ";", lambda x: european(x).replace(".", "\xa0")),
    "accounts": lambda n: lines_of(n, ",", lambda x: f'"${x:,.2f}"' if x >= 0 else f"(${-x})"),
    "typographic minus": lambda n: lines_of(n, ",", lambda x: str(x).replace("-", "−")),
    "spaces": lambda n: ["  ".join(f'"{c}"' if " " in c else c for c in line.split(",")) for line in lines_of(n)],
    "markdown": lambda n: [f"| {line} |" for line in np.insert(lines_of(n, " | "), 1, "---|---|---|---")],
    "title": lambda n: ["Plant log", "Exported, 2024-01-05", "", *lines_of(n)],
    "group names": lambda n: ["Inputs,,,Output", *lines_of(n)],
    "units": lambda n: [lines_of(n)[0], "°C,,EUR,kg", *lines_of(n)[1:]],
    "separator line": lambda n: ["sep=;", *lines_of(n, ";")],
    "commented header": lambda n: ["# " + lines_of(n)[0], *lines_of(n)[1:]],
    "empty rows and columns": lambda n: [f"{line},,\n" for line in lines_of(n)] + [",,,,,"],
    "separator after the data only": lambda n: [lines_of(n)[0], *(line + "," for line in lines_of(n)[1:])],
    "repeated header": lambda n: lines_of(n)[:-3] + lines_of(n)[:1] + lines_of(n)[-3:],
    "footer": lambda n: [*lines_of(n), ",Total,1,2", "", "Source: the plant"],
    "windows": lambda n: "\r\n".join(lines_of(n)).encode("cp1252"),
    "old mac": lambda n: "\r".join(lines_of(n)),
    "byte order mark": lambda n: "\n".join(lines_of(n)).encode("utf-8-sig"),
    "utf-16": lambda n: "\n".join(lines_of(n, "\t")).encode("utf-16"),
    **{
        name: lambda n, pack=pack: pack("\n".join(lines_of(n)).encode())
        for name, pack in {"gzip": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}.items()
    },
    "parquet": lambda n: pd.DataFrame(rows_of(n), columns=NAMES).to_parquet(),
}


@pytest.mark.parametrize("count", [12, 400])  # the longer takes the fast path where it can
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form, count):
    frame = read(FORMS[form](count)).frame
    assert frame.columns.tolist() == NAMES
    assert frame.assign(site=frame["site"].str.strip()).to_numpy().tolist() == rows_of(count)


@pytest.mark.parametrize("line", [5, 350])
@pytest.mark.parametrize("row", ["1,dock,2", "1,5,dock,2,3", '1,"dock,2,3'])
def test_a_broken_row_is_named_and_shifts_nothing(read, row, line):
    lines = lines_of(400)
    lines.insert(line - 1, row)
    table = read(lines)
    assert table.frame.to_numpy().tolist() == rows_of(400)
    assert list(table.broken) == [line]
    assert f"line {line}." in table.notices[0]
    assert table.frame.index[-1] == 402


@pytest.mark.parametrize("line", [2, 350])
def test_a_stray_word_is_a_named_gap(read, line):
    lines = lines_of(400)
    lines[line - 1] = "1,dock,see note,3"
    table = read(lines)
    assert table.frame.index[table.frame["price"].isna()].tolist() == [line]
    assert f"'see note'; line {line}" in table.notices[0]


@pytest.mark.parametrize("gap", ["", "NA", "?", " n/a", "NaN", "-"])
def test_gaps_leave_a_column_numeric(read, gap):
    table = read(["a,b", "1,2", f"{gap},3", "4,5"])
    np.testing.assert_array_equal(table.frame["a"], [1, np.nan, 4])
    assert not table.notices


def test_lines_are_counted_past_a_cell_with_a_line_break(read):
    table = read(["a,note,b", '1,"two\nlines",2', "", "3,x,4"])
    assert table.frame.index.tolist() == [2, 5]
    assert table.frame["note"].tolist() == ["two\nlines", "x"]


def test_a_file_with_no_header_keeps_its_first_row(read):
    frame = read([' 1.5  ?\t"a b"', ' 2.5  3\t"c d"', " 3.5  4\te f g", ' 4.5  5\t"g"']).frame
    assert frame.columns.tolist() == ["x0", "x1", "x2"]
    assert frame["x0"].tolist() == [1.5, 2.5, 3.5, 4.5]


def test_names_that_are_numbers(read):
    lines = ["400,410,420,fat", "1,2,3,4", "5,6,7,8", "9,10,11,12"]
    years = read(["land,1990,1991,1992,1993", "Chad,4,1,5,2", "Peru,3,3,1,2"])
    assert years.frame.columns[:2].tolist() == ["land", "1990"]
    assert read(lines, expected=["Fat"]).frame.columns.tolist() == ["400", "410", "420", "fat"]
    assert read(lines, header=True).frame.shape == (3, 4)
    assert read(lines, header=False).frame.shape == (4, 4)


def test_row_names_and_repeated_names(read):
    assert read(['"a" "b"', '"1" 5 6', '"2" 7 8']).frame[["a", "b"]].to_numpy().tolist() == [[5, 6], [7, 8]]
    assert read(["a,a,a (2)", "1,2,3"]).frame.columns.tolist() == ["a", "a (3)", "a (2)"]


def test_an_optional_last_column(read):
    frame = read(["a,b,note", "1,2", "3,4,wet", "5,6", "7,8"]).frame
    assert frame["b"].tolist() == [2, 4, 6, 8]


def test_a_mark_that_reads_both_ways_is_announced_and_can_be_set(read):
    lines = ["a\tb", "1,250\t1", "2,500\t2"]
    assert read(lines).frame["a"].tolist() == [1250, 2500]
    assert "'1,250' is read as 1250" in read(lines).notices[0]
    assert read(lines, decimal=",").frame["a"].tolist() == [1.25, 2.5]
    assert read(["a;b", "1.250;0,5", "2.500;1,5"]).frame["a"].tolist() == [1250, 2500]


def test_a_number_in_another_unit_is_a_stray(read):
    table = read(["a,b", "1 kg,1", "2 kg,2", "300 g,3 million", "4 kg,4"])
    assert table.frame.dropna().to_numpy().tolist() == [[1, 1], [2, 2], [4, 4]]
    assert ["line 4" in notice for notice in table.notices] == [True, True]


def test_a_stray_word_on_the_first_row_is_not_the_header(read):
    assert read(["a,b", "oops,2", "3,4", "5,6"]).frame["b"].tolist() == [2, 4, 6]


def test_declared_markers(read):
    assert read(["a,b", "1,x", "lost,y", "3,lost"], missing=["lost"]).frame["b"].tolist() == ["x", "y", ""]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (["a,b"], "no rows"),
        (["a,b", "1,5,2,5", "3,5,4,5"], "decimal comma"),
        (["a,b", "1,2", "3,4", "b,a", "5,6"], "line 4 repeats the header"),
        (["flow rate yield", "1 2", "3 4"], "Names with spaces"),
        ('{"a": [1, 2]}', "JSON"),
        (bytes(range(256)) * 9, "not delimited text"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "damaged"),
        (b"PAR1 no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 no more", "damaged"),
        (["1," * 30_000], "limits are"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(RaceError, match=cause):
        read(content)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(RaceError, match="Cannot read"):
            read_table(path)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_file_that_expands_hugely_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(source, "ANY_EXPANSION_BELOW", 2**20)
    with pytest.raises(RaceError, match="expands"):
        read(pack(b"1,2\n" * 2**20))


def workbook_of(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for (row, column), value in cells.items():
            sheet.cell(row, column, value)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_the_sheet_with_the_table_is_found_or_named(read):
    data = {(i + 3, j + 2): cell for i, row in enumerate([NAMES, *rows_of(5)]) for j, cell in enumerate(row)}
    content = workbook_of(Notes={(1, 1): "Read me", (2, 1): "Version", (2, 2): 2}, Data=data, More={(1, 1): 7})
    table = read(content, expected=["yield"])
    assert table.frame.to_numpy().tolist() == rows_of(5)
    assert table.frame.index[0] == 4
    assert read(content, sheet="more").frame.to_numpy().tolist() == [[7]]
    with pytest.raises(RaceError, match="Nearest: 'Data'"):
        read(content, sheet="Dta")


def test_a_value_in_a_sheets_far_corner_is_refused(read):
    with pytest.raises(RaceError, match="1,048,576 rows by 16,384 columns"):
        read(workbook_of(Data={(1, 1): 1, (1_048_576, 16_384): 2}))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), min_size=1, max_size=8),
    st.sampled_from(",;\t| "),
)
def test_numbers_are_read_exactly(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "exact"
    path.write_text("\n".join(separator.join(map(str, row)) for row in [("a", "b", "c"), *rows]))
    assert read_table(path).frame.to_numpy().tolist() == [list(row) for row in rows]


@settings(max_examples=250, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'12a,,;\t "\n\n\n#.-\r', "1,2\n", "a,b\n"]), max_size=30))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_text("".join(pieces))
    try:
        frame = read_table(path, expected=["a"]).frame
    except RaceError as error:
        assert str(error).startswith("Cannot read")
    else:
        assert len(frame) and frame.columns.is_unique and frame.index.is_monotonic_increasing
