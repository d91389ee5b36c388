"""The operator table. An operator is one entry here, and nothing else needs to know of it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from racegp import simd
from racegp.trees import intervals, vector_math
from racegp.trees.intervals import UNDEFINED, Interval

SUM, PRODUCT, POWER, CALL = range(4)  # how tightly a printed form binds


class Operator(NamedTuple):
    """`apply` and `bounds` become kernels. They take two operands; a unary operator ignores the second."""

    name: str
    arity: int
    cost: float  # per row, in additions, as fitted by benchmarks/calibrate.py
    apply: Callable[[simd.Vector, simd.Vector], simd.Vector]
    bounds: Callable[[Interval, Interval], Interval]
    symbolic: Callable[..., Any]  # called with the sympy or the numpy module, then the operands
    # Printed forms: {0} and {1} stand for the operands, and every other brace is itself.
    python: str
    c: str
    excel: str  # where -x^2 means (-x)^2
    text: str
    latex: str
    binding: int = CALL  # of the forms that are not calls
    # A kernel for a second pass over `apply`'s results. The CPU overlaps two short chains better than one long one.
    then: Callable[[simd.Vector], simd.Vector] | None = None


# fmt: off
OPERATORS = (
    Operator("add", 2, 1.0, lambda a, b: a + b, lambda a, b: (a[0] + b[0], a[1] + b[1]),
             lambda sp, a, b: a + b, "{0} + {1}", "{0} + {1}", "{0}+{1}", "{0} + {1}", "{0} + {1}", SUM),
    Operator("sub", 2, 1.0, lambda a, b: a - b, lambda a, b: (a[0] - b[1], a[1] - b[0]),
             lambda sp, a, b: a - b, "{0} - {1}", "{0} - {1}", "{0}-{1}", "{0} - {1}", "{0} - {1}", SUM),
    Operator("mul", 2, 1.0, lambda a, b: a * b, lambda a, b: intervals.product(a, b),
             lambda sp, a, b: a * b, "{0} * {1}", "{0} * {1}", "{0}*{1}", "{0}*{1}", r"{0} \cdot {1}", PRODUCT),
    Operator("div", 2, 1.8, lambda a, b: a / b, lambda a, b: intervals.quotient(a, b),
             lambda sp, a, b: a / b, "{0} / {1}", "{0} / {1}", "{0}/{1}", "{0}/{1}", r"\frac{{0}}{{1}}", PRODUCT),
    Operator("neg", 1, 0.8, lambda a, _: -a, lambda a, _: (-a[1], -a[0]),
             lambda sp, a: -a, "-{0}", "-{0}", "-({0})", "-{0}", "-{0}", SUM),
    Operator("sin", 1, 7.5, lambda a, _: vector_math.reduce_for_sin(a), lambda a, _: intervals.sine(a[0], a[1]),
             lambda sp, a: sp.sin(a), "np.sin({0})", "sin({0})", "SIN({0})", "sin({0})", r"\sin\left({0}\right)",
             then=vector_math.reduced_sin),
    Operator("cos", 1, 7.5, lambda a, _: vector_math.reduce_for_cos(a),
             lambda a, _: intervals.sine(a[0] + math.pi / 2, a[1] + math.pi / 2),
             lambda sp, a: sp.cos(a), "np.cos({0})", "cos({0})", "COS({0})", "cos({0})", r"\cos\left({0}\right)",
             then=vector_math.reduced_sin),
    Operator("square", 1, 0.8, lambda a, _: a * a,
             lambda a, _: intervals.product(intervals.magnitude(a), intervals.magnitude(a)),
             lambda sp, a: a**2, "{0} ** 2", "pow({0}, 2)", "{0}^2", "{0}**2", "{0}^{2}", POWER),
    Operator("sqrt", 1, 3.5, lambda a, _: simd.sqrt(a),
             lambda a, _: (math.sqrt(a[0]), math.sqrt(a[1])) if a[0] >= 0 else UNDEFINED,
             lambda sp, a: sp.sqrt(a), "np.sqrt({0})", "sqrt({0})", "SQRT({0})", "sqrt({0})", r"\sqrt{{0}}"),
    Operator("log", 1, 9.0, lambda a, _: vector_math.log(a),
             lambda a, _: (math.log(a[0]), math.log(a[1])) if a[0] > 0 else UNDEFINED,
             lambda sp, a: sp.log(a), "np.log({0})", "log({0})", "LN({0})", "log({0})", r"\ln\left({0}\right)"),
    Operator("exp", 1, 8.5, lambda a, _: vector_math.exp(a), lambda a, _: (math.exp(a[0]), math.exp(a[1])),
             lambda sp, a: sp.exp(a), "np.exp({0})", "exp({0})", "EXP({0})", "exp({0})", r"\exp\left({0}\right)"),
    Operator("pow", 2, 32.0, lambda a, b: vector_math.power(a, b), lambda a, b: intervals.power(a, b),
             lambda sp, a, b: a**b, "np.power({0}, {1})", "pow({0}, {1})", "POWER({0},{1})", "{0}**{1}", "{0}^{{1}}",
             POWER),
    Operator("abs", 1, 0.8, lambda a, _: abs(a), lambda a, _: intervals.magnitude(a),
             lambda sp, a: abs(a), "np.abs({0})", "fabs({0})", "ABS({0})", "abs({0})", r"\left|{0}\right|"),
    Operator("tanh", 1, 8.5, lambda a, _: vector_math.tanh(a), lambda a, _: (math.tanh(a[0]), math.tanh(a[1])),
             lambda sp, a: sp.tanh(a), "np.tanh({0})", "tanh({0})", "TANH({0})", "tanh({0})", r"\tanh\left({0}\right)"),
)
# fmt: on

# A node's `op` is its place in NAMES. Stored trees carry the names, so the order here is free to change.
CONSTANT, VARIABLE, TAG = range(3)
NAMES = ("constant", "variable", "tag", *(operator.name for operator in OPERATORS))
CODES = {name: code for code, name in enumerate(NAMES)}
BY_CODE = {CODES[operator.name]: operator for operator in OPERATORS}
ARITY = np.array([0, 0, 2, *(operator.arity for operator in OPERATORS)])
COST = np.array([0.0, 0.0, 0.0, *(operator.cost for operator in OPERATORS)])
