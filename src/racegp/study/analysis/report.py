"""Writes a study's statistics, tables, figures and report.html."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from racegp.errors import RaceError
from racegp.files import replacing
from racegp.pages.figures import figure_style, image, render
from racegp.pages.page import render_page
from racegp.study.analysis import appendix, curves, racing, ranks, reaching, regression, significance, tables, timings
from racegp.study.analysis.comparisons import abridge
from racegp.study.analysis.latex import cells, figure_columns, latex_table
from racegp.study.analysis.study import Finding, Plot, Study, Table, counted
from racegp.study.results import Results

# All that a report holds, in order. Each yields findings, tables and plots, or nothing if it does not suit the study.
EXHIBITS: tuple[Callable[[Study], Iterator[Finding | Table | Plot]], ...] = (
    tables.headline,
    racing.racing_table,
    ranks.mean_ranks,
    tables.verdicts,
    tables.strength_of_evidence,
    tables.failures,
    tables.summary_tables,
    tables.medians,
    racing.cost_against_rows,
    racing.cases_by_generation,
    racing.operator_models,
    reaching.training_speed,
    curves.best_models,
    curves.accuracy_against_time,
    significance.significance_tables,
    curves.by_generation,
    timings.time_against_size,
    timings.spread_of_readings,
    timings.time_against_features,
    regression.tag_tree,
    regression.plain_against_regression,
)
_WRITTEN = ".state/exhibits.json"


class _Folder:
    """Writes files, and afterwards removes those of an earlier report that this one lacks. It leaves the user's own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: list[str] = []

    def write(self, name: str, content: str | bytes) -> None:
        with replacing(self._path / name) as scratch:
            scratch.parent.mkdir(exist_ok=True)
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        self._names.append(name)

    def remove_stale(self) -> None:
        with suppress(OSError, ValueError, KeyError):
            stale = set(json.loads((self._path / _WRITTEN).read_bytes())["files"]) - set(self._names)
            for path in [*self._path.glob("figures/*"), *self._path.glob("tables/*")]:
                if path.relative_to(self._path).as_posix() in stale:
                    path.unlink()
        self.write(_WRITTEN, json.dumps({"version": 1, "files": self._names}))


def _save_statistics(study: Study, folder: _Folder) -> None:
    folder.write("comparisons.csv", study.comparisons.to_csv(index=False))
    folder.write("summary.csv", study.summary.to_csv(index=False))
    caption = "Every comparison. For the unit runs, p is Holm-corrected across problems."
    folder.write("tables/comparisons.tex", latex_table(abridge(study.comparisons), caption, "comparisons"))
    folder.write("tables/summary.tex", latex_table(study.summary, "Significant wins and losses.", "summary"))


def _save_table(table: Table, folder: _Folder) -> dict[str, Any]:
    folder.write(f"tables/{table.name}.csv", table.frame.to_csv(index=False))
    folder.write(f"tables/{table.name}.tex", latex_table(table.frame, f"{table.title}. {table.caption}", table.name))
    return table._asdict() | {"rows": cells(table.frame), "figures": figure_columns(table.frame)}


def _save_plot(plot: Plot, folder: _Folder) -> dict[str, Any]:
    png = render(plot.figure)
    plot.figure.set_layout_engine("none")  # the layout is settled, and would be half of the second rendering's time
    folder.write(f"figures/{plot.name}.png", png)
    folder.write(f"figures/{plot.name}.pdf", render(plot.figure, "pdf"))
    return {"name": plot.name, "title": plot.title, "caption": plot.caption, "image": image(png, plot.title)}


def _exhibits(study: Study, folder: _Folder) -> dict[str, list[Any]]:
    made: dict[str, list[Any]] = {"findings": [], "tables": [], "plots": []}
    with figure_style():
        for exhibit in (exhibit for make in EXHIBITS for exhibit in make(study)):
            if isinstance(exhibit, Finding):
                made["findings"].append(exhibit.text)
            elif isinstance(exhibit, Table):
                made["tables"].append(_save_table(exhibit, folder))
            else:
                made["plots"].append(_save_plot(exhibit, folder))
    return made


def write_analysis(results: Results) -> None:
    """Write comparisons.csv, summary.csv, tables/, figures/ and report.html to the study's folder."""
    if not results.cells:
        raise RaceError(f"No cell in {results.plan.folder} has finished, so there is nothing to report.")
    study, folder = Study(results), _Folder(results.plan.folder)
    _save_statistics(study, folder)
    page = render_page(
        __package__,
        "report.html",
        study=study,
        counted=counted,
        cautions=appendix.cautions(study),
        formulas={problem: appendix.best_formulas(study, problem) for problem in study.problems},
        method_settings=appendix.method_settings(study),
        problem_settings=appendix.problem_settings(study),
        machines=appendix.machines(study),
        **_exhibits(study, folder),
    )
    folder.write("report.html", page)
    folder.remove_stale()
