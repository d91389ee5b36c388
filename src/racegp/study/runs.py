"""Writes runs.csv, and records the study as finished: `python -m racegp.study.runs FOLDER EDITION`."""

import sys
from pathlib import Path

import pandas as pd

from racegp.files import replacing
from racegp.model.printing import formula_text
from racegp.study.commands import exit_status
from racegp.study.measures import MEASURES
from racegp.study.plan import FINISHED, STARTED, read_plan
from racegp.study.results import Cell, Results, load_results
from racegp.study.state import clear_stamps, survey


def formula(cell: Cell) -> str | None:
    """The returned model in the table's own names and units. An outside estimator has none."""
    model = cell.model()
    return None if model is None else formula_text(model, cell.info["inputs"])


def runs_table(results: Results) -> pd.DataFrame:
    table = results.runs()
    table.insert(4 + len(MEASURES), "formula", pd.Series([formula(cell) for cell in results.cells], dtype="str"))
    return table


def write_runs(results: Results) -> None:
    table = runs_table(results)
    # A spreadsheet would calculate a cell that starts with a sign; after a space it stays text.
    table["formula"] = table["formula"].str.replace(r"^(?=[-+=@])", " ", regex=True)
    with replacing(results.plan.folder / "runs.csv") as scratch:
        table.to_csv(scratch, index=False)


def placement_notices(results: Results) -> list[str]:
    machines = [cell.info["machine"] for cell in results.cells]
    counts = {
        "could not be pinned to free cores": sum(not machine["pinned"] for machine in machines),
        "had fewer cores than workers": sum(machine["pinned"] and machine["shared"] for machine in machines),
        "were not permitted a higher priority": sum(m["pinned"] and not m["priority_raised"] for m in machines),
    }
    return [
        f"{count} of {len(machines)} cells {what}. They ran anyway; their measured times may be noisier."
        for what, count in counts.items()
        if count
    ]


def main(folder: str, edition: str) -> None:
    plan = read_plan(Path(folder), STARTED)
    fingerprint, results = survey(plan).fingerprint, load_results(plan)
    clear_stamps(plan, but=edition)
    write_runs(results)
    plan.save(FINISHED, fingerprint=fingerprint, edition=edition)
    for notice in placement_notices(results):
        print(f"racegp: {notice}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(exit_status(main))
