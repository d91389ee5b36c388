"""Lays out folded terms as people write them: `3*a/b - c + 7`, with no factor of one and no term of zero."""

import math
from collections.abc import Mapping

import numpy as np

from racegp.model.algebra import GROUP, INPUT, VERBATIM, Atom, Product, Terms
from racegp.model.steps import Step, calculate, number

_FEWEST_DIGITS = 4
_ROUNDING_ERROR = 0.002  # what printing may cost, as a share of the spread of the predictions


def rounded(value: float, digits: int | None) -> float:
    """To so many significant digits. With None, only the dust of folding goes: 0.30000000000000004 is 0.3."""
    short = float(f"{value:.{digits or 12}g}")
    return short if math.isfinite(short) and (digits or abs(short - value) <= 2 * math.ulp(value)) else value


def _atom_steps(atom: Atom, digits: int | None) -> list[Step]:
    kind, content = atom
    if kind == INPUT:
        return [Step("input", content)]
    if kind == VERBATIM:
        return list(content)
    if kind == GROUP:
        return sum_steps(content, digits)
    return [*(step for operand in content for step in sum_steps(operand, digits)), Step(kind)]


def _factor_steps(atom: Atom, power: int, digits: int | None) -> list[Step]:
    raised = [] if power == 1 else [Step("square")] if power == 2 else [*number(float(power)), Step("pow")]
    return _atom_steps(atom, digits) + raised


def _multiplied(factors: list[list[Step]]) -> list[Step]:
    return factors[0] + [step for factor in factors[1:] for step in (*factor, Step("mul"))]


def _product_steps(product: Product, size: float, digits: int | None) -> list[Step]:
    above = [_factor_steps(atom, power, digits) for atom, power in product if power > 0]
    below = [_factor_steps(atom, -power, digits) for atom, power in product if power < 0]
    steps = _multiplied(above if size == 1 and above else [number(size), *above])
    return [*steps, *_multiplied(below), Step("div")] if below else steps


def signed_terms(terms: Terms, digits: int | None = None) -> list[tuple[bool, list[Step]]]:
    """Whether each term is subtracted, and its steps. The constant comes last, unless it saves a leading minus."""
    ordered = sorted(terms, key=lambda term: not term[0]) or [((), 0.0)]
    ordered.insert(0, ordered.pop(next((place for place, term in enumerate(ordered) if term[1] > 0), 0)))
    return [(value < 0, _product_steps(product, rounded(abs(value), digits), digits)) for product, value in ordered]


def sum_steps(terms: Terms, digits: int | None = None) -> list[Step]:
    (negative, steps), *others = signed_terms(terms, digits)
    if negative:
        steps.append(Step("neg"))
    for negative, term in others:
        steps += [*term, Step("sub" if negative else "add")]
    return steps


def formula_steps(terms: Terms, log_target: bool, digits: int | None = None) -> list[Step]:
    return sum_steps(terms, digits) + [Step("exp")] * log_target


def enough_digits(terms: Terms, probes: Mapping[int, np.ndarray]) -> int | None:
    """The fewest digits with which the sum keeps its values on these rows, or None if it needs them all."""
    exact = np.atleast_1d(calculate(sum_steps(terms), probes))
    defined = np.isfinite(exact)
    if defined.sum() < 2:
        return None if probes else 2 * _FEWEST_DIGITS
    # Quantiles, so that a few rows beside a pole decide nothing.
    allowed = _ROUNDING_ERROR * np.subtract(*np.quantile(exact[defined], [0.85, 0.15])) / 2
    allowed = allowed or _ROUNDING_ERROR * np.std(exact[defined])
    for digits in range(_FEWEST_DIGITS, 16):
        errors = np.abs(
            np.broadcast_to(calculate(sum_steps(terms, digits), probes), exact.shape)[defined] - exact[defined]
        )
        if np.mean(errors <= allowed) >= 0.9:
            return digits
    return None
