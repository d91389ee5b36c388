"""The model file: JSON that people can read, checked in full before any kernel sees it."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from racegp.errors import RaceError
from racegp.evaluation.prediction import Model
from racegp.files import replacing
from racegp.model.formula import Formula, without_unused_features
from racegp.model.inputs import Column, Inputs
from racegp.model.names import printable
from racegp.search.task import Candidate
from racegp.trees.nodes import MAX_HEIGHT, MAX_NODES, NODE, Tree, join_features, split_features
from racegp.trees.operators import ARITY, BY_CODE, CODES, CONSTANT, NAMES, VARIABLE

FORMAT, VERSION = "racegp model", 1
MAX_BYTES = 64 * 2**20
MAX_FRONT = 10_000

# An operator's name, an input's index, or null for a constant; then the node's scale and shift.
_Node = tuple[str | int | None, float, float]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class _Column(_Part):
    name: str
    kind: Literal["number", "category"]
    fill: float = 0.0
    markers: Annotated[tuple[float, ...], Field(fail_fast=True)] = ()
    low: float = 0.0
    high: float = 1.0
    levels: Annotated[tuple[str, ...], Field(fail_fast=True)] = ()


class _Term(_Part):
    coefficient: float
    nodes: list[_Node] = Field(min_length=1, max_length=MAX_NODES, fail_fast=True)


class _Entry(_Part):
    formula: str = ""  # for people: it is never read
    rmse: float = Field(ge=0)
    log_target: bool
    intercept: float
    terms: list[_Term] = Field(max_length=MAX_NODES, fail_fast=True)


class _Heading(BaseModel):
    format: Any = None
    version: Any = None


class _File(_Part):
    format: str
    version: int
    target: str
    formula: str = ""  # likewise
    rows: int = Field(ge=0)
    chosen: int = Field(ge=0)
    header: tuple[str, ...] = Field(fail_fast=True)
    layout: tuple[str, ...] = Field(fail_fast=True)
    columns: list[_Column] = Field(min_length=1, fail_fast=True)
    front: list[_Entry] = Field(min_length=1, max_length=MAX_FRONT, fail_fast=True)


def _stored_nodes(feature: Tree) -> list[_Node]:
    return [
        (None if op == CONSTANT else column if op == VARIABLE else NAMES[op], scale, shift)
        for op, _, _, column, scale, shift in feature.tolist()
    ]


def _stored_entry(formula: Formula) -> dict[str, Any]:
    model = formula.model
    intercept, *coefficients = model.coefficients.tolist()
    terms = zip(coefficients, split_features(model.tree), strict=True)
    return {
        "formula": formula.text(),
        "rmse": formula.rmse,
        "log_target": bool(model.log_target),
        "intercept": intercept,
        "terms": [{"coefficient": coefficient, "nodes": _stored_nodes(feature)} for coefficient, feature in terms],
    }


def _stored_column(column: Column) -> dict[str, Any]:
    names = ("name", "kind", "levels") if column.levels else ("name", "kind", "fill", "markers", "low", "high")
    return {name: value for name, value in asdict(column).items() if name in names}


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON in which only what holds objects is spread over lines, so that a column or a term takes one line."""

    def spreads(value: Any) -> bool:
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return any(isinstance(item, dict) or spreads(item) for item in items)

    if not spreads(value):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner, named = indent + "  ", isinstance(value, dict)
    pairs = [(f'"{key}": ', item) for key, item in value.items()] if named else [("", item) for item in value]
    lines = ",\n".join(inner + label + _laid_out(item, inner) for label, item in pairs)
    return f"{{\n{lines}\n{indent}}}" if named else f"[\n{lines}\n{indent}]"


def save_formula(formula: Formula, path: str | os.PathLike[str]) -> None:
    content = {
        "format": FORMAT,
        "version": VERSION,
        "target": formula.target,
        "formula": formula.text(),
        "rows": formula.rows,
        "chosen": formula.chosen,
        "header": formula.inputs.header,
        "layout": formula.layout,
        "columns": [_stored_column(column) for column in formula.inputs.columns],
        "front": [_stored_entry(formula.pick(entry)) for entry in range(len(formula.front))],
    }
    text = (_laid_out(content) + "\n").encode()
    if len(text) > MAX_BYTES:
        raise RaceError(f"Cannot write {path}: the model is larger than {MAX_BYTES >> 20} MB.")
    with replacing(path) as scratch:
        scratch.write_bytes(text)


def _feature(nodes: list[_Node], inputs: int) -> Tree:
    """Sizes and heights are worked out here and never read from the file, since kernels trust them."""
    rows: list[tuple[int, int, int, int, float, float]] = []
    pending: list[tuple[int, int]] = []  # the height and size of each subtree that has no parent yet
    for what, scale, shift in nodes:
        if isinstance(what, str) and CODES.get(what) not in BY_CODE:
            raise ValueError(f"there is no operator {what[:40]!r}")
        if isinstance(what, int) and not 0 <= what < inputs:
            raise ValueError(f"a term reads input {what}, but the inputs are 0 to {inputs - 1}")
        op = CONSTANT if what is None else VARIABLE if isinstance(what, int) else CODES[what]
        if len(pending) < ARITY[op]:
            raise ValueError(f"{what} lacks an operand")
        children = [pending.pop() for _ in range(ARITY[op])]
        height, size = max((1 + child[0] for child in children), default=0), 1 + sum(child[1] for child in children)
        if height > MAX_HEIGHT:
            raise ValueError(f"a term is nested more than {MAX_HEIGHT} deep")
        pending.append((height, size))
        rows.append((op, height, size, what if isinstance(what, int) else 0, scale, shift))
    if len(pending) > 1:
        raise ValueError("a term has operands left over")
    return np.array(rows, NODE)


def _candidate(entry: _Entry, inputs: int) -> Candidate:
    if sum(len(term.nodes) for term in entry.terms) > MAX_NODES:
        raise ValueError(f"a formula has more than {MAX_NODES} nodes")
    tree = join_features([_feature(term.nodes, inputs) for term in entry.terms])
    coefficients = np.array([entry.intercept, *(term.coefficient for term in entry.terms)])
    return Candidate(without_unused_features(Model(tree, coefficients, entry.log_target)), entry.rmse)


def _parsed(content: bytes) -> Formula:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
    heading = _Heading.model_validate_json(content)
    if heading.format != FORMAT:
        raise ValueError("it is not a racegp model")
    if heading.version != VERSION:
        raise ValueError(f"its version is {heading.version!r:.20}, and this racegp reads version {VERSION}")
    file = _File.model_validate_json(content)
    inputs = Inputs(tuple(Column(**dict(column)) for column in file.columns), file.header)
    if file.chosen >= len(file.front):
        raise ValueError(f"entry {file.chosen} is chosen, but the front ends at {len(file.front) - 1}")
    if file.layout and not {column.name for column in inputs.columns} <= set(file.layout):
        raise ValueError("the layout lacks a column")
    front = tuple(_candidate(entry, len(inputs.flat)) for entry in file.front)
    return Formula(inputs, front, file.chosen, file.target, file.rows, file.layout)


def load_formula(path: str | os.PathLike[str]) -> Formula:
    try:
        with Path(path).open("rb") as file:
            return _parsed(file.read(MAX_BYTES + 1).removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        cause = error.strerror or str(error)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        where = ".".join(map(str, problem["loc"]))
        cause = (
            f"it is damaged at {where:.100} ({problem['msg']})"
            if where
            else f"it is not a racegp model ({problem['msg']})"
        )
    except ValueError as error:
        cause = str(error)
    raise RaceError(f"Cannot read the model {path}: {printable(cause)}.")
