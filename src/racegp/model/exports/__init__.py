"""A formula for use without racegp. Each export states the training ranges, and hides nothing that `predict` does."""

from racegp.model.exports import c, excel, latex, python
from racegp.model.formula import Formula
from racegp.search.methods import unknown

FORMATS = {"python": python.write, "c": c.write, "latex": latex.write, "excel": excel.write}


def export(formula: Formula, to: str, clamp: bool = False) -> str:
    """With `clamp`, the export holds each number within its training range, and shows that it does."""
    if to not in FORMATS:
        raise unknown("format", to, FORMATS)
    return FORMATS[to](formula, clamp)
