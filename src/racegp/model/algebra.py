"""Folds a model's scales, shifts and coefficients into a sum of products with few numbers.

Products of sums are never multiplied out. An operator with no rule here stays a call on its folded operands.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from racegp.evaluation.prediction import Model
from racegp.model.steps import BY_NAME, Step, as_written, number
from racegp.trees.nodes import Tree, split_features
from racegp.trees.operators import CONSTANT, NAMES, VARIABLE

# An atom is (INPUT, index), (GROUP, terms), (VERBATIM, steps) or (an operator's name, its operands' terms).
# These are plain tuples so that they hash and sort, and the kinds sort in the order in which factors are written.
INPUT, GROUP, VERBATIM = "", "(", "~"
type Atom = tuple[str, Any]
type Product = tuple[tuple[Atom, int], ...]  # atoms and their powers, sorted; empty for the constant term
type Terms = tuple[tuple[Product, float], ...]  # products and their coefficients
type Sum = dict[Product, float]

_SAFE = 1e150  # a coefficient beyond this, or below its reciprocal, means that a factor may overflow
SMALL_EXPONENT = 30.0


def _constant(value: float) -> Sum:
    return {(): value} if value else {}


def _single(atom: Atom, coefficient: float = 1.0) -> Sum:
    return {((atom, 1),): coefficient}


def _is_constant(total: Sum) -> bool:
    return not any(total)


def _checked(coefficient: float) -> float:
    if not 1 / _SAFE < abs(coefficient) < _SAFE:
        raise OverflowError
    return coefficient


def _scaled(total: Sum, factor: float) -> Sum:
    return total if factor == 1 else {product: _checked(value * factor) for product, value in total.items()}


def _frozen(total: Sum) -> Terms:
    return tuple(sorted(total.items(), key=lambda term: (not term[0], term[0])))


def _without_scale(total: Sum) -> tuple[float, Sum]:
    """A positive scale, and the sum over it, in which as many terms as possible need no coefficient."""
    sizes = Counter(abs(value) for product, value in _frozen(total) if product)
    scale = max(sizes, key=lambda size: (sizes[size], size == 1), default=1.0)
    return scale, {product: _checked(value / scale) for product, value in total.items()}


def _sign(total: Sum) -> float:
    """The sign to take out of a sum: that of most of its terms without a coefficient, or else of its first term."""
    values = [value for product, value in _frozen(total) if product]
    units = [value for value in values if abs(value) == 1]
    return math.copysign(1.0, sum(units) or (units or values)[0])


def _as_term(total: Sum) -> tuple[Product, float]:
    """A sum as one product and its coefficient."""
    if len(total) < 2:
        return next(iter(total.items()), ((), 0.0))
    scale, rest = _without_scale(total)
    sign = _sign(rest)
    return (((GROUP, _frozen(_scaled(rest, sign))), 1),), sign * scale


def _from_term(product: Product, coefficient: float) -> Sum:
    if len(product) == 1 and product[0][1] == 1 and product[0][0][0] == GROUP:
        return _scaled(dict(product[0][0][1]), coefficient)
    return {product: _checked(coefficient)}


def _power(base: Sum, exponent: int) -> Sum:
    product, coefficient = _as_term(base)
    if exponent % 2 == 0 and len(product) == 1 and product[0][0][0] == "abs":
        (_, (inside,)), power = product[0]
        return _scaled(_power(dict(inside), power * exponent), coefficient**exponent)
    return _from_term(tuple((atom, power * exponent) for atom, power in product), coefficient**exponent)


def _call(name: str, *operands: Sum, coefficient: float = 1.0) -> Sum:
    return _single((name, tuple(map(_frozen, operands))), _checked(coefficient))


class _Folding:
    """One feature's folding, which notes whether anything cancelled."""

    def __init__(self, origins: Mapping[int, float]) -> None:
        self.origins, self.cancelled = origins, False

    def fold(self, feature: Tree) -> Sum:
        stack: list[Sum] = []
        for op, _, _, column, scale, shift in feature.tolist():
            if op == CONSTANT:
                stack.append(_constant(shift))
            elif op == VARIABLE:
                stack.append(self.leaf(column, scale, shift))
            else:
                arity = BY_NAME[NAMES[op]].arity
                value = _scaled(self.apply(NAMES[op], *stack[-arity:]), scale)
                stack[-arity:] = [self.add(value, _constant(shift)) if shift else value]
        return stack[0]

    def leaf(self, column: int, scale: float, shift: float) -> Sum:
        atom: Atom = (INPUT, column)
        if origin := self.origins.get(column):
            rest = float(Fraction(scale) * Fraction(origin) + Fraction(shift))
            if abs(rest) < abs(shift) / 2:
                steps = (Step("input", column), *number(abs(origin)), Step("sub" if origin > 0 else "add"))
                atom, shift = (VERBATIM, steps), rest
        return _single(atom, _checked(scale)) | _constant(shift)

    def add(self, first: Sum, second: Sum) -> Sum:
        total = dict(first)
        for product, value in second.items():
            total[product] = total.get(product, 0.0) + value
            if not total[product]:
                del total[product]
                self.cancelled |= bool(product)
        return total

    def multiply(self, first: Sum, second: Sum) -> Sum:
        if not first or not second:
            self.cancelled = True
            return {}
        (left, a), (right, b) = _as_term(first), _as_term(second)
        powers = dict(left)
        for atom, power in right:
            self.cancelled |= powers.get(atom, 0) * power < 0
            powers[atom] = powers.get(atom, 0) + power
        return _from_term(tuple(sorted(factor for factor in powers.items() if factor[1])), a * b)

    def apply(self, name: str, *operands: Sum) -> Sum:
        if all(map(_is_constant, operands)):
            with np.errstate(all="raise", under="ignore"):
                values = (np.float64(operand.get((), 0.0)) for operand in operands)
                return _constant(float(BY_NAME[name].symbolic(np, *values)))
        first, last = operands[0], operands[-1]
        match name:
            case "add" | "sub":
                return self.add(first, _scaled(last, 1.0 if name == "add" else -1.0))
            case "neg":
                return _scaled(first, -1.0)
            case "mul" | "div":
                return self.multiply(first, last if name == "mul" else _power(last, -1))
            case "square":
                return _power(first, 2)
            case "sqrt":
                return _real_power(first, 0.5)
            case "pow" if _is_constant(last):
                return _real_power(first, last.get((), 0.0))
            case "abs":
                scale, rest = _without_scale(first)
                return _call(name, _scaled(rest, _sign(rest)), coefficient=scale)
            case "sin" | "tanh" | "cos":
                sign = _sign(first)
                return _call(name, _scaled(first, sign), coefficient=1.0 if name == "cos" else sign)
            case "log":
                scale, rest = _without_scale(first)
                return _call(name, rest) | _constant(math.log(scale))
            case "exp" if abs(first.get((), 0.0)) < SMALL_EXPONENT:
                rest = {product: value for product, value in first.items() if product}
                return _call(name, rest, coefficient=math.exp(first.get((), 0.0)))
        return _call(name, *operands)


def _real_power(base: Sum, exponent: float) -> Sum:
    if exponent == 0:
        return _constant(1.0)
    if exponent.is_integer() and abs(exponent) <= SMALL_EXPONENT:
        return _power(base, int(exponent))
    scale, rest = _without_scale(base)
    if abs(exponent) == 0.5:
        product, sign = _as_term(rest)
        squared = sign > 0 and [power for _, power in product] == [2]
        root = _call("abs", _from_term(((product[0][0], 1),), 1.0)) if squared else _call("sqrt", rest)
        return _power(_scaled(root, math.sqrt(scale)), int(2 * exponent))
    return _call("pow", rest, _constant(exponent), coefficient=scale**exponent)


def fold_feature(feature: Tree, coefficient: float, origins: Mapping[int, float], faithful: bool) -> Sum:
    """A feature times its coefficient, left as it was written where folding would change its values."""
    folding = _Folding(origins)
    try:
        total = _scaled(folding.fold(feature), coefficient)
    except ArithmeticError:
        pass
    else:
        # A feature that cancels entirely, and yet has a coefficient, was fitted on its rounding errors.
        if not (folding.cancelled and (faithful or _is_constant(total))):
            return total
    return _single((VERBATIM, tuple(as_written(feature))), coefficient)


def add_up(parts: Iterable[Sum]) -> Terms:
    total: Sum = {}
    for part in parts:
        for product, value in part.items():
            total[product] = total.get(product, 0.0) + value
    return tuple((product, value) for product, value in total.items() if value)


def fold(model: Model, origins: Mapping[int, float] | None = None, *, faithful: bool = False) -> Terms:
    """The model's sum, before any `exp`, with like terms merged.

    `origins` gives a value for each input that varies only in its last digits, such as a timestamp; subtracting it
    first keeps those digits. If `faithful`, nothing is cancelled, so that `a*b/b` stays undefined where b is zero.
    """
    intercept, *coefficients = model.coefficients.tolist()
    weighted = zip(split_features(model.tree), coefficients, strict=True)
    parts = [fold_feature(feature, weight, origins or {}, faithful) for feature, weight in weighted if weight]
    return add_up([*parts, _constant(intercept)])
