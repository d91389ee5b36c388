"""Prints a formula in any notation of the operator table, with the brackets that it needs and no others."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from racegp.evaluation.prediction import Model
from racegp.model.algebra import fold
from racegp.model.names import latex_name, text_name
from racegp.model.steps import BY_NAME, Step, run
from racegp.model.writing import formula_steps
from racegp.trees.operators import CALL, PRODUCT, SUM, Operator

Notation = Literal["text", "latex", "python", "c", "excel"]


class _Printed(NamedTuple):
    text: str
    binding: int


class _Form(NamedTuple):
    template: str  # for str.format
    binding: int
    needs: tuple[int, ...]  # how tightly each operand must bind to go without brackets


@cache
def _form(name: str, notation: Notation) -> _Form:
    operator = BY_NAME[name]
    form: str = getattr(operator, notation)
    needs = []
    for place in range(operator.arity):
        enclosed = re.search(rf"[(,{{|] ?\{{{place}\}}([),}}]|\\right)", form)
        chains = place == 0 and operator.arity == 2 and operator.binding <= PRODUCT
        needs.append(SUM if enclosed else operator.binding + (not chains))
    template = re.sub(r"\{[01]\}|[{}]", lambda found: found[0] * (2 if len(found[0]) == 1 else 1), form)
    return _Form(template, CALL if re.fullmatch(r"[\w.]+\(.*\)", form) else operator.binding, tuple(needs))


def number_text(value: float, notation: Notation = "text") -> str:
    """The shortest spelling that gives back exactly this number."""
    text = repr(float(value))
    if notation in ("python", "c"):
        return text
    if text.endswith("00000.0") and abs(value) >= 1e6:
        text = np.format_float_scientific(value, trim="-")
    mantissa, _, exponent = text.removesuffix(".0").partition("e")
    if not exponent:
        return mantissa
    if notation == "latex":
        return rf"{mantissa} \times 10^{{{int(exponent)}}}"
    return f"{mantissa}{'E' if notation == 'excel' else 'e'}{int(exponent)}"


def show(steps: Sequence[Step], notation: Notation, spell: Callable[[int], str]) -> str:
    """`spell` gives the text of an input, which must need no brackets."""
    brackets = r"\left({}\right)" if notation == "latex" else "({})"

    def constant(value: float) -> _Printed:
        text = number_text(value, notation)
        return _Printed(text, SUM if text[0] == "-" else PRODUCT if " " in text else CALL)

    def apply(operator: Operator, operands: list[_Printed]) -> _Printed:
        form = _form(operator.name, notation)
        pairs = zip(operands, form.needs, strict=True)
        texts = [text if binding >= need else brackets.format(text) for (text, binding), need in pairs]
        return _Printed(form.template.format(*texts), form.binding)

    return run(steps, constant, cache(lambda index: _Printed(spell(index), CALL)), apply).text


def formula_text(model: Model, names: Sequence[str], digits: int | None = 6) -> str:
    """Such as `3*a/b**2 + 7`. With `digits=None` every number is exact."""
    return show(formula_steps(fold(model), model.log_target, digits), "text", lambda index: text_name(names[index]))


def formula_latex(model: Model, names: Sequence[str], digits: int | None = 4) -> str:
    """For maths mode, with no dollar signs around it."""
    return show(formula_steps(fold(model), model.log_target, digits), "latex", lambda index: latex_name(names[index]))
