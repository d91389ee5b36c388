"""The arguments of `fit`, `predict` and `export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from racegp.cli.outputs import check_outputs

if TYPE_CHECKING:
    from racegp.model.formula import Formula

INTERRUPTED = 130  # the shell's status for Ctrl-C


def _option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, metavar=metavar, show_default=False, **more)


TablePath = Annotated[Path, Argument(metavar="TABLE", help="Delimited text, a workbook or Parquet.")]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model that `racegp fit --out` saved.")]
Sheet = Annotated[str | None, _option("The workbook's sheet, by name or number.", "NAME")]
Missing = Annotated[list[str] | None, _option("A number or text that means 'missing'. Repeatable.", "VALUE")]
Decimal = Annotated[Literal[".", ","] | None, _option("The decimal mark.", "MARK")]
Header = Annotated[bool | None, _option("Whether the table has a header.", None, "--header/--no-header")]
Encoding = Annotated[str | None, _option("The text's encoding, such as cp1250.", "NAME")]
Entry = Annotated[int | None, _option("Use this entry of the front, and not the chosen one.", "N")]
Clamp = Annotated[bool, _option("Hold each input within its training range.", None, "--clamp")]


def fit(
    table: TablePath,
    target: Annotated[str, _option("The column to predict.", "NAME", "--target", "-t")],
    out: Annotated[Path | None, _option("Save the model, as JSON.", "FILE", "--out", "-o")] = None,
    report: Annotated[Path | None, _option("Write a page that explains the formula.", "FILE")] = None,
    as_json: Annotated[bool, _option("Print the result as one JSON object.", None, "--json")] = False,
    columns: Annotated[list[str] | None, _option("Use only these inputs.", "A,B")] = None,
    drop: Annotated[list[str] | None, _option("Leave these columns out.", "A,B", "--drop", "--exclude")] = None,
    category: Annotated[list[str] | None, _option("Read these columns of codes as categories.", "A,B")] = None,
    group: Annotated[str | None, _option("Test on whole groups of rows, named by this column.", "NAME")] = None,
    ordered: Annotated[bool, _option("Rows are in time order: test on the last.", None, "--ordered")] = False,
    test_share: Annotated[float, _option("The share of rows to test on: 0.2, or 0 for none.", "SHARE")] = 0.2,
    refit: Annotated[bool, _option("After the test, search again on all rows.", None, "--refit")] = False,
    method: Annotated[str, _option("anneal (the default), std, bc, tc, ar2, apgp or rat.", "NAME")] = "anneal",
    operators: Annotated[str | None, _option("What formulas are made of, such as add,mul,div.", "A,B")] = None,
    scale: Annotated[Literal["auto", "linear", "log"] | None, _option("Fit the target or its logarithm.")] = None,
    seed: Annotated[int, _option("Decides the split and the search; 0 by default.", "N", min=0)] = 0,
    max_time: Annotated[float | None, _option("The time for reading and searching.", "SECONDS")] = None,
    max_evaluations: Annotated[int | None, _option("Candidates to try in each search.", "N")] = None,
    jobs: Annotated[int | None, _option("Cores to use; -1 for all.", "N")] = None,
    sheet: Sheet = None,
    missing: Missing = None,
    keep_markers: Annotated[bool, _option("Keep numbers such as -9999 as they are.", None, "--keep-markers")] = False,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
) -> None:
    """Find a formula for one column of a table, and test it on rows that the search never saw."""
    check_outputs([out, report], [table])
    from racegp.cli import assessment, results, rows

    options = {"max_time": max_time, "max_evaluations": max_evaluations, "target_scale": scale, "workers": jobs}
    plan = assessment.make_plan(method, options, operators, seed, test_share, ordered, refit)
    reading = rows.Reading(sheet, missing or [], decimal, header, encoding)
    choice = rows.Choice(target, columns or [], drop or [], category or [], group, keep_markers)
    data = rows.prepare(table, reading, choice)
    result = assessment.assess(data, plan)
    results.deliver(data, result, as_json, out, report)
    if result.interrupted:
        raise Exit(INTERRUPTED)


def predict(
    model: ModelPath,
    table: TablePath,
    out: Annotated[Path | None, _option("Write this CSV file, and not standard output.", "FILE", "--out", "-o")] = None,
    entry: Entry = None,
    clamp: Clamp = False,
    sheet: Sheet = None,
    missing: Missing = None,
    decimal: Decimal = None,
    header: Header = None,
    encoding: Encoding = None,
) -> None:
    """Add a prediction to each row of a table, and mark the rows that lie outside the training data."""
    check_outputs([out], [model, table])
    from racegp.cli import predictions, rows

    reading = rows.Reading(sheet, missing or [], decimal, header, encoding)
    predictions.predict_file(_load(model, entry), table, reading, clamp, out)


def export(
    model: ModelPath,
    to: Annotated[Literal["python", "c", "latex", "excel"], _option("The language.", case_sensitive=False)],
    out: Annotated[Path | None, _option("Write this file, and not standard output.", "FILE", "--out", "-o")] = None,
    entry: Entry = None,
    clamp: Clamp = False,
) -> None:
    """Write a model's formula as Python, C, LaTeX or an Excel formula."""
    check_outputs([out], [model])
    from racegp.files import replacing
    from racegp.model.exports import export

    text = export(_load(model, entry), to, clamp=clamp).rstrip("\n") + "\n"
    if out is None:
        sys.stdout.write(text)
        return
    with replacing(out) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _load(path: Path, entry: int | None) -> Formula:
    from racegp.model.storage import load_formula

    formula = load_formula(path)
    return formula if entry is None else formula.pick(entry)
