"""The paper's Figures 6 and 7: one method against the others, problem by problem."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from racegp.pages.figures import BLUE, GREY, ORANGE
from racegp.pages.page import number
from racegp.study.analysis.comparisons import BETTER, LABELS, MISSING, TIED, TOO_FEW, WORSE, deciding_p
from racegp.study.analysis.panels import sheets
from racegp.study.analysis.study import Plot, Study
from racegp.study.analysis.tables import UNIT_CAPTIONS

_MARKS = {BETTER: "▲", WORSE: "▼", TIED: "=", TOO_FEW: "?", MISSING: ""}
_COLOURS = {BETTER: to_rgba(BLUE, 0.4), WORSE: to_rgba(ORANGE, 0.55), TIED: to_rgba(GREY, 0.14)}
_BLANK = (1.0, 1.0, 1.0, 1.0)
_CELL_WIDTH, _CELL_HEIGHT, _LETTER = 0.72, 0.29, 0.065  # inches


def _write(axes: Axes, across: float, down: float, text: str, **style: Any) -> None:
    axes.text(across, down, text, {"fontsize": 7, "ha": "center", "va": "center", "linespacing": 1.1}, **style)


def _cell_text(row: Any, scale: float) -> str:
    if row.verdict == MISSING:
        return MISSING
    evidence = "too few" if row.verdict == TOO_FEW else "p<0.001" if row.p < 0.001 else f"p={row.p:.2g}"
    return f"{_MARKS[row.verdict]} {number(row.against_shown * scale)}\n{evidence}"


def _draw(axes: Axes, rows: pd.DataFrame, problems: Sequence[str], columns: list[str], scale: float) -> None:
    colours = [[_BLANK] * len(columns) for _ in problems]
    for row in rows.itertuples():
        down, across = problems.index(row.problem), columns.index(row.against)
        colours[down][across] = _COLOURS.get(row.verdict, _BLANK)
        _write(axes, across + 0.5, down + 0.5, _cell_text(row, scale))
    for problem, shown in rows.groupby("problem")["shown"].first().items():
        _write(axes, 0.5, problems.index(problem) + 0.5, number(shown * scale), weight="bold")
    tilt = {"rotation": 30, "ha": "left"} if max(map(len, columns)) * _LETTER > _CELL_WIDTH else {}
    for across, name in enumerate(columns):
        _write(axes, across + 0.5, -0.1, name, va="bottom", **tilt)
    axes.pcolormesh(colours, edgecolors="white", linewidth=1)
    axes.invert_yaxis()
    axes.set_axis_off()


def _figure(rows: pd.DataFrame, problems: Sequence[str], columns: list[str]) -> Figure:
    """Laid out by hand, in inches: a layout engine would measure each of several hundred labels twice."""
    margin, longest = 0.2 + _LETTER * max(map(len, problems)), max(map(len, columns)) * _LETTER
    width, height = _CELL_WIDTH * len(columns), _CELL_HEIGHT * len(problems)
    head, gap = (0.3, 0.25) if longest <= _CELL_WIDTH else (0.25 + longest / 2, max(0.25, longest - 0.2))
    across = 3 if len(columns) <= 4 else 2 if len(columns) <= 9 else 1
    figure = Figure(figsize=(margin + across * (width + gap), len(LABELS) / across * (head + 0.3 + height) + 0.4))
    figure.set_layout_engine("none")
    wide, high = figure.get_size_inches()
    key = f"▲ {columns[0]} is significantly better    ▼ worse    = neither    (unit: {rows['unit'].iloc[0]})"
    figure.text(0.5, 0.12 / high, key, ha="center", fontsize=8)
    for place, measure in enumerate(LABELS):
        left, top = margin + place % across * (width + gap), (place // across + 1) * (head + 0.3 + height)
        axes = figure.add_axes((left / wide, 1 - top / high, width / wide, height / high))
        scale = 1e6 if measure == "eval_time" else 1
        middle = "median" if measure == "test_r2" else "mean"  # one failed run makes a mean R2 meaningless
        named = rows[rows["measure"] == measure].rename(columns={middle: "shown", f"against_{middle}": "against_shown"})
        _draw(axes, named, problems, columns, scale)
        axes.set_title(
            f"{middle.capitalize()} {LABELS[measure]}{' (µs)' * (scale > 1)}", y=1, pad=72 * head - 4, weight="bold"
        )
        for down, problem in enumerate(problems if place % across == 0 else ()):
            _write(axes, -0.1, down + 0.5, problem, ha="right")
    return figure


def significance_tables(study: Study) -> Iterator[Plot]:
    """For `tc` and `apgp`, or in a study with neither, for its first method that is not a baseline."""
    chosen = {"6_significance": study.with_preset("tc"), "7_significance": study.with_preset("apgp")}
    if not any(chosen.values()):
        chosen = {"significance": next((name for name in study.methods if name not in study.baselines), None)}
    table = study.comparisons.assign(p=deciding_p)
    for stem, method in chosen.items():
        for unit, rows in table[table["method"] == method].groupby("unit", sort=False):
            columns = [str(method), *rows["against"].unique()]
            caption = (
                f"▲ on blue: {method} is significantly better than the column's method; ▼ on orange: worse; "
                f"= on grey: neither; ?: too few seeds to tell. {UNIT_CAPTIONS[unit]}"
            )
            if not set(columns) <= set(study.evolving):
                caption += " Against a method with no population, the test is on the models that both returned."
            for name, problems in sheets(f"{stem}_{method}_{unit}", list(rows["problem"].unique())):
                figure = _figure(rows[rows["problem"].isin(problems)], problems, columns)
                yield Plot(name, f"{method} against the other methods, unit: {unit}", caption, figure)
