"""Printing and saving what `fit` found."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from racegp.cli import account
from racegp.cli.assessment import Result
from racegp.cli.console import printable, tell
from racegp.cli.outputs import unused_name
from racegp.cli.rows import Data
from racegp.model.names import text_name
from racegp.model.storage import save_formula

SIMPLER_SHOWN = 6

_TOKEN = re.compile(r"`[^`]*`|\[[^\]]*\]| [-+] |.", re.DOTALL)


def deliver(data: Data, result: Result, as_json: bool, out: Path | None, report: Path | None) -> None:
    """The model is saved first, so that a closed pipe or a failed report cannot lose the search."""
    if result.interrupted:
        out, report = (path and unused_name(path) for path in (out, report))
    try:
        if out:
            save_formula(result.answer.formula, out)
    finally:
        print(json.dumps(_record(data, result)) if as_json else printable(_summary(data, result)), flush=True)
    if out:
        tell(f"Saved the model to {out}")
    if report:
        from racegp.cli.report import write_report

        write_report(report, data, result)
        tell(f"Wrote the report to {report}")


def _record(data: Data, result: Result) -> dict[str, Any]:
    answer, tested, blocked = result.answer, result.tested, result.blocked
    return {
        "formula": answer.formula.text(),
        "target": data.target,
        "rows": len(data.y),
        "columns": [column.name for column in data.inputs.columns],
        "test_r2": tested.score and tested.score.r2,
        "test_rmse": tested.score and tested.score.rmse,
        "line_r2": tested.line and tested.line.r2,
        "blocked_r2": blocked and blocked.score and blocked.score.r2,
        "split": tested.split,
        "test_rows": len(tested.test),
        "fitted_rows": len(answer.train),
        "outlying_lines": data.frame.index[answer.outliers].tolist(),
        "chosen": answer.formula.chosen,
        "front": [
            {"formula": formula.text(), "cost": formula.cost, "train_rmse": formula.rmse, "test_r2": r2}
            for _, formula, r2 in account.front(data, result)
        ],
        "notices": data.notices + account.cautions(data, result),
        "interrupted": result.interrupted,
    }


def _summary(data: Data, result: Result) -> str:
    width, tested = max(60, shutil.get_terminal_size((100, 24)).columns), result.tested
    formula, legend = account.abbreviated(result.answer.formula)
    lines = ["", *_wrapped(f"{text_name(formula.target)} = {formula.text()}", width), ""]
    if legend:
        lines += [*(f"  {text_name(short)} is {name}" for short, name in legend.items()), ""]
    if tested.score and tested.line:
        lines.append(f"On {account.tested_rows(tested)}:")
        for label, (r2, rmse) in (("formula", tested.score), ("straight line", tested.line)):
            lines.append(f"  {label:<14} R² {account.r2_text(r2):<10} RMSE {account.error_text(rmse)}")
    lines += [*account.cautions(data, result), account.fitted_on(data, result)]
    return "\n".join(lines + _simpler(data, result, width))


def _wrapped(formula: str, width: int) -> list[str]:
    """A long formula with a line for each term."""
    if len(formula) <= width:
        return [formula]
    lines, depth = [""], 0
    outermost = int(bool(re.search(r" = exp\(", formula)) and formula.endswith(")"))
    for token in _TOKEN.findall(formula):
        depth += (token == "(") - (token == ")")
        if depth <= outermost and token in (" + ", " - "):
            lines.append("   ")
        lines[-1] += token
    return lines


def _simpler(data: Data, result: Result, width: int) -> list[str]:
    entries = account.front(data, result)[: result.answer.formula.chosen + 1]
    if len(entries) < 2:
        return []
    lines = ["", "Simpler formulas (cost is the time of a prediction, in additions):"]
    lines.append(f"  {'--entry':>7} {'cost':>6} {'train RMSE':>11} {'test R²':>9}  formula")
    for place in np.unique(np.linspace(0, len(entries) - 1, SIMPLER_SHOWN + 1).round().astype(int)):
        entry, formula, r2 = entries[place]
        text = "(the one above)" if entry == len(entries) - 1 else account.abbreviated(formula)[0].text()
        error, tested = account.error_text(formula.rmse), "" if r2 is None else account.r2_text(r2)
        line = f"  {entry:>7} {formula.cost:>6.0f} {error:>11} {tested:>9}  {text}"
        lines.append(line if len(line) <= width else line[: width - 3] + "...")
    return lines
