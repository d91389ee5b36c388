"""The equation and its training ranges, for a document that loads amsmath."""

from racegp.model.exports.shared import exact_terms
from racegp.model.formula import Formula
from racegp.model.inputs import Column
from racegp.model.names import latex_name
from racegp.model.printing import number_text, show
from racegp.model.steps import Step
from racegp.model.writing import signed_terms


def _note(column: Column) -> str:
    name = latex_name(column.name)
    if column.levels:
        return rf"{name} &\in \{{{', '.join(map(latex_name, column.levels))}\}}"
    low, high, fill = (number_text(value, "latex") for value in (column.low, column.high, column.fill))
    markers = "".join(rf" \text{{ or }} {{{number_text(marker, 'latex')}}}" for marker in column.markers)
    return rf"{name} &\in [{low}, {high}] && {{{fill}}} \text{{ if missing}}{markers}"


def _aligned(lines: list[str]) -> str:
    return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}\n"


def write(formula: Formula, clamp: bool) -> str:
    def spell(index: int) -> str:
        used = formula.inputs.flat[index]
        if not clamp or used.level is not None:
            return latex_name(used.name)
        low, high = number_text(used.column.low, "latex"), number_text(used.column.high, "latex")
        return rf"\min\left(\max\left({latex_name(used.name)}, {low}\right), {high}\right)"

    terms = signed_terms(exact_terms(formula))
    first, *others = (show(steps + [Step("neg")] * negative, "latex", spell) for negative, steps in terms)
    target = latex_name(formula.target)
    left = rf"\ln\left({target}\right)" if formula.model.log_target else target
    lines = [f"{left} &= {first}", *(rf"&\quad {term if term[0] == '-' else '+' + term}" for term in others)]
    notes = [_note(column) for column in formula.columns]
    return _aligned(lines) + (f"Training ranges:\n{_aligned(notes)}" if notes else "")
