"""Turns a problem into the arrays that its cells read: `python -m racegp.study.prepare FOLDER PROBLEM`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from racegp.data.downloads import fetch
from racegp.data.problems import GENERATED, Dataset, diabetes, generate, read_public
from racegp.errors import RaceError
from racegp.study.archive import write_archive
from racegp.study.commands import exit_status
from racegp.study.keys import data_key, public_file
from racegp.study.plan import STARTED, Plan, read_plan
from racegp.study.splits import draw_sample


def _load(source: Mapping[str, Any]) -> tuple[Dataset, list[str]]:
    if "path" in source:
        from racegp.study.user_tables import read_user_table

        return read_user_table(source)
    name = source["problem"]
    if name in GENERATED:
        return generate(name, source["rows"] + source["test_rows"], source["noise"]), []
    file = public_file(name)
    return read_public(name, fetch(file)) if file else diabetes(), []


def prepare(plan: Plan, name: str) -> list[str]:
    """Write the arrays, and return notices about how the table was read."""
    problem = plan.problems[name]
    dataset, notices = _load(problem.source)
    if data_key(problem.source) != problem.data_key:
        raise RaceError("Its table has changed since the study started. Run the study again.")
    arrays = {"inputs": dataset.inputs, "target": dataset.target}
    if dataset.groups is not None:
        arrays["groups"] = dataset.groups
    draw_sample(arrays, problem.split, plan.seeds[0])  # a table that cannot be split fails here, and not in every cell
    info = {"inputs": dataset.names, "target": dataset.target_name, "notices": notices}
    write_archive(plan.data_path(name), info, arrays, compress=False)
    return notices


def main(folder: str, name: str) -> None:
    try:
        notices = prepare(read_plan(Path(folder), STARTED), name)
    except RaceError as error:
        raise RaceError(f"Problem {name}: {error}") from error
    for notice in notices:
        print(f"racegp: {name}: {notice}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(exit_status(main))
