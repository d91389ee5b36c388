"""What `fit` found, in the words that the terminal and the report share."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from racegp.cli.assessment import MIN_ROWS_TO_TEST, Result, Trial
from racegp.cli.rows import Data
from racegp.cli.scores import score
from racegp.data.wording import count, quoted
from racegp.fitting import row_places
from racegp.model.formula import Formula
from racegp.model.inputs import Inputs

LONG_NAME = 24

_TEST_ROWS = {
    "random": "{rows} that the search never saw, drawn at random",
    "groups": "{rows} in groups that the search never saw",
    "batches": "{rows} in batches that the search never saw",
    "later": "the last {rows}, which the search never saw",
}


class FrontEntry(NamedTuple):
    entry: int
    formula: Formula
    test_r2: float | None


def r2_text(r2: float | None) -> str:
    if r2 is None:
        return "undefined"
    return f"{r2:.3g}" if r2 < -100 else f"{r2:.6f}" if r2 > 0.999 else f"{r2:z.3f}"


def error_text(rmse: float) -> str:
    return f"{rmse:.0f}" if 1e3 < rmse < 1e9 else f"{rmse:.4g}"


def abbreviated(formula: Formula) -> tuple[Formula, dict[str, str]]:
    """The formula with long names cut at their first bracket, and the full name of each that it shows."""
    names = [*formula.inputs.header, formula.target]
    cut = [re.split(r"[(\[]", name)[0].strip() or name if len(name) > LONG_NAME else name for name in names]
    times = Counter(cut)
    short = {name: brief if times[brief] == 1 else name for name, brief in zip(names, cut, strict=True)}
    columns = tuple(replace(column, name=short[column.name]) for column in formula.inputs.columns)
    inputs = Inputs(columns, tuple(short[name] for name in formula.inputs.header))
    shown = [formula.target, *(column.name for column in formula.columns)]
    legend = {short[name]: name for name in shown if short[name] != name}
    return replace(formula, inputs=inputs, target=short[formula.target]), legend


def tested_rows(trial: Trial) -> str:
    return _TEST_ROWS[trial.split].format(rows=count(len(trial.test), "row"))


def front(data: Data, result: Result) -> list[FrontEntry]:
    """The formulas that the search kept. They get no test score where the answer's own is not worth quoting."""
    trial = result.answer
    test = trial.test if trial is result.tested else trial.test[:0]
    matrix, actual, mean = trial.matrix[test], data.y[test], float(data.y[trial.train].mean())
    formulas = [trial.formula.pick(entry) for entry in range(len(trial.formula.front))]
    scores = [score(actual, formula.predict(matrix), mean).r2 if len(actual) else None for formula in formulas]
    return [FrontEntry(entry, *pair) for entry, pair in enumerate(zip(formulas, scores, strict=True))]


def fitted_on(data: Data, result: Result) -> str:
    rows, total = len(result.answer.train), len(data.y)
    if result.tested.score is None:
        why = f"A test needs {MIN_ROWS_TO_TEST} different rows, and a --test-share above 0."
        return f"The formula was fitted on all {count(total, 'row')}, and is not tested. {why}"
    if rows == total:
        return f"The formula was fitted on all {count(total, 'row')}. The score is that of a search on fewer."
    which = "the first " if result.answer.split == "later" else ""
    return f"The formula was fitted on {which}{rows:,} of the {total:,} rows. --refit searches again on all of them."


def cautions(data: Data, result: Result) -> list[str]:
    """Whatever limits how far the score can be trusted."""
    found = ["Interrupted: this is the best formula so far."] if result.interrupted else []
    found += _flattery(result) + _outliers(data, result.answer)
    tested = result.tested
    if undefined := tested.test[np.isnan(tested.predicted[tested.test])].tolist():
        where = row_places(data.frame, np.array(undefined))
        found.append(f"The formula is undefined on {where}. The score counts the training mean there.")
    if tested.score and tested.line and tested.score.r2 is not None and tested.line.r2 is not None:
        if tested.score.r2 <= 0:
            found.append("On those test rows the formula does no better than their mean.")
        elif tested.score.r2 < tested.line.r2 - 0.02:
            found.append("On those test rows a straight line does better than the formula.")
    return found


def _flattery(result: Result) -> list[str]:
    blocked, random = result.blocked, result.random
    if not (blocked and random and blocked.score and random.score):
        return []
    if blocked.split == "batches":
        return ["Rows come in batches of near-copies, which flatter a random split, so whole batches were tested."]
    if result.tested is blocked:
        return [
            "Rows follow an order, which flatters a random split, so the score is that of a second search on the "
            "earlier rows alone. --ordered gives that search's formula."
        ]
    return [
        f"Rows follow an order, which flatters a random split: a search on the earlier rows alone scores "
        f"R² {r2_text(blocked.score.r2)} on the last {len(blocked.test):,}. Use --ordered if it is time order."
    ]


def _outliers(data: Data, trial: Trial) -> list[str]:
    if not len(trial.outliers):
        return []
    text = f"Check {row_places(data.frame, trial.outliers)}: {quoted(data.target)} is far from what other rows suggest."
    if len(believed := np.setdiff1d(trial.test, trial.outliers)) < len(trial.test):
        clean = score(data.y[believed], trial.predicted[believed], float(data.y[trial.train].mean()))
        text += f" On the other test rows R² is {r2_text(clean.r2)}."
    return [text]
