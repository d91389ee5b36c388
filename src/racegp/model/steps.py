"""A formula as steps in postfix order, with every number written out: what is printed, in any notation."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from racegp.trees.nodes import Tree
from racegp.trees.operators import ARITY, CONSTANT, NAMES, OPERATORS, VARIABLE, Operator

BY_NAME = {operator.name: operator for operator in OPERATORS}


class Step(NamedTuple):
    name: str  # "number", "input" or an operator's
    value: Any = 0  # the number, or the input's index


def number(value: float) -> list[Step]:
    return [Step("number", value)]


def run[Value](
    steps: Sequence[Step],
    constant: Callable[[float], Value],
    inputs: Callable[[int], Value],
    apply: Callable[[Operator, list[Value]], Value],
) -> Value:
    """Build a value of any kind from the leaves up."""
    stack: list[Value] = []
    for name, value in steps:
        if name == "number":
            stack.append(constant(value))
        elif name == "input":
            stack.append(inputs(value))
        else:
            operator = BY_NAME[name]
            stack[-operator.arity :] = [apply(operator, stack[-operator.arity :])]
    return stack[0]


def calculate(steps: Sequence[Step], inputs: Mapping[int, np.ndarray]) -> Any:
    """The formula's values, by numpy."""
    with np.errstate(all="ignore"):
        return run(steps, np.float64, inputs.__getitem__, _by_numpy)


def _by_numpy(operator: Operator, operands: list[Any]) -> Any:
    return operator.symbolic(np, *operands)


def as_written(feature: Tree) -> list[Step]:
    """A feature's operations in the very order in which the interpreter does them."""
    stack: list[list[Step]] = []
    for op, _, _, column, scale, shift in feature.tolist():
        if op == CONSTANT:
            stack.append(number(shift))
            continue
        operands = [stack.pop() for _ in range(ARITY[op])]
        steps = [step for operand in reversed(operands) for step in operand]
        steps.append(Step("input", column) if op == VARIABLE else Step(NAMES[op]))
        if abs(scale) != 1:
            steps = [*number(abs(scale)), *steps, Step("mul")]
        if scale < 0:
            steps.append(Step("neg"))
        if shift:
            steps += [*number(abs(shift)), Step("add" if shift > 0 else "sub")]
        stack.append(steps)
    return stack[0]
