"""A folded formula as a sympy expression, built directly, with no parsing and no search for a simpler form."""

from collections.abc import Callable
from functools import cache

import sympy

from racegp.model.algebra import GROUP, INPUT, SMALL_EXPONENT, VERBATIM, Atom, Product, Terms
from racegp.model.formula import Formula
from racegp.model.steps import BY_NAME, run
from racegp.model.writing import rounded


def _number(value: float) -> sympy.Expr:
    value = rounded(value, None)
    # Given as a float, sympy would print 15 digits of it, and lambdify would use those.
    return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e9 else sympy.Float(repr(value))


def _exponent(terms: Terms, symbol: Callable[[int], sympy.Expr]) -> sympy.Expr:
    """sympy moves a Float out of an exponent, where a large one overflows. It leaves a fraction alone."""
    shift = dict(terms).get((), 0.0)
    if abs(shift) < SMALL_EXPONENT:
        return _sum(terms, symbol)
    return _sum(tuple(term for term in terms if term[0]), symbol) + sympy.Rational(repr(shift))


def _atom(atom: Atom, symbol: Callable[[int], sympy.Expr]) -> sympy.Expr:
    kind, content = atom
    if kind == INPUT:
        return symbol(content)
    if kind == GROUP:
        return _sum(content, symbol)
    if kind == VERBATIM:
        with sympy.evaluate(False):
            return run(content, _number, symbol, lambda operator, operands: operator.symbolic(sympy, *operands))
    build = _exponent if kind == "exp" else _sum
    return BY_NAME[kind].symbolic(sympy, *(build(operand, symbol) for operand in content))


def _term(product: Product, coefficient: float, symbol: Callable[[int], sympy.Expr]) -> sympy.Expr:
    factors = [_atom(atom, symbol) ** power for atom, power in product]
    if coefficient != 1:
        factors.insert(0, _number(coefficient))
    return sympy.Mul(*factors, evaluate=all(kind != VERBATIM for (kind, _), _ in product))


def _sum(terms: Terms, symbol: Callable[[int], sympy.Expr]) -> sympy.Expr:
    return sympy.Add(*(_term(product, coefficient, symbol) for product, coefficient in terms))


def as_sympy(formula: Formula) -> sympy.Expr:
    """Each input is a plain `Symbol` of its own name, whatever that name means to sympy."""
    symbol = cache(lambda index: sympy.Symbol(formula.inputs.flat[index].name))
    return sympy.exp(_exponent(formula.folded, symbol)) if formula.model.log_target else _sum(formula.folded, symbol)
