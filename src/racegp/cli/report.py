"""The page that `fit --report` writes."""

from pathlib import Path

import numpy as np

from racegp.cli import account, report_figures
from racegp.cli.assessment import Result
from racegp.cli.rows import Data
from racegp.model.formula import Formula
from racegp.model.names import latex_name
from racegp.pages.figures import figure_style, image, render
from racegp.pages.page import write_page

MAX_ROWS = 3000  # drawn in a figure
MAX_EFFECTS = 30


def write_report(path: Path, data: Data, result: Result) -> None:
    trial, formula = result.answer, result.answer.formula
    rng = np.random.default_rng(0)
    train, test = (rng.choice(rows, min(len(rows), MAX_ROWS), replace=False) for rows in (trial.train, trial.test))
    front, sample = account.front(data, result), trial.matrix[train]
    brief, legend = account.abbreviated(formula)
    effects = report_figures.effects(brief, sample)[:MAX_EFFECTS]
    with figure_style():
        figures = {
            "Predicted against actual": report_figures.agreement(data, trial.predicted, train, test),
            "Residuals against predictions": report_figures.residuals(data, trial.predicted, train, test),
            "Accuracy against evaluation time": report_figures.front(front, formula.chosen, data.y[trial.train]),
        }
        figures |= {f"The effect of {e.column.name}": report_figures.effect(e, brief.target) for e in effects}
        images = [image(render(figure), description) for description, figure in figures.items()]
    write_page(
        path,
        "racegp.cli",
        "fit.html",
        data=data,
        formula=formula,
        latex=f"{latex_name(brief.target)} = {brief.latex()}",
        legend=legend,
        tested=result.tested,
        account=account,
        cautions=account.cautions(data, result),
        fitted_on=account.fitted_on(data, result),
        sampled=len(train) + len(test) < len(trial.train) + len(trial.test),
        front=front,
        shares=_term_shares(brief, sample),
        images=images,
    )


def _term_shares(formula: Formula, matrix: np.ndarray) -> list[tuple[str, float]]:
    """Each term's standard deviation over the rows, as a share of the sum of them all; largest first."""
    spreads = formula.term_values(matrix).std(axis=0)
    shares = spreads / (spreads.sum() or 1)
    return sorted(zip(formula.terms(), shares.tolist(), strict=True), key=lambda pair: -pair[1])
