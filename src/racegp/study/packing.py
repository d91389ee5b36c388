"""Models as a few plain arrays that compress well and name their operators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from racegp.evaluation.prediction import Model
from racegp.jit import kernel
from racegp.trees.nodes import NODE, Tree, link
from racegp.trees.operators import ARITY, CODES, CONSTANT, NAMES, VARIABLE

_HEADER = np.dtype([("nodes", "i4"), ("coefficients", "i4"), ("log_target", "?")])


def pack_models(prefix: str, models: Sequence[Model]) -> dict[str, Any]:
    """Nodes are in postfix order. Only variables have a column, and scale and shift are kept where they matter."""
    nodes = np.frombuffer(b"".join(model.tree.tobytes() for model in models), NODE)
    ops, scales, shifts = (np.ascontiguousarray(nodes[name]) for name in ("op", "scale", "shift"))
    scaled, shifted = scales != (ops != CONSTANT), shifts != 0
    columns = nodes["column"][ops == VARIABLE]
    arrays = {
        "names": np.array(NAMES, "S"),
        "headers": np.array([(len(tree), len(terms), log) for tree, terms, log in models], _HEADER),
        "nodes": ops | scaled.view(np.uint8) << 6 | shifted.view(np.uint8) << 7,
        "columns": columns.astype(np.min_scalar_type(columns.max(initial=0))),
        "scales": scales[scaled],
        "shifts": shifts[shifted],
        "coefficients": np.concatenate([model.coefficients for model in models]),
    }
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


@kernel
def _link_all(nodes: Tree) -> None:
    for at in range(len(nodes)):
        link(nodes, at)


def unpack_models(prefix: str, arrays: Mapping[str, Any]) -> list[Model]:
    names, headers, packed, columns, scales, shifts, coefficients = (
        arrays[f"{prefix}/{name}"]
        for name in ("names", "headers", "nodes", "columns", "scales", "shifts", "coefficients")
    )
    nodes = np.zeros(len(packed), NODE)
    used, places = np.unique(packed & 63, return_inverse=True)
    nodes["op"] = ops = np.array([CODES[name.decode()] for name in names[used]], np.uint8)[places]
    nodes["size"], nodes["scale"] = 1, ops != CONSTANT
    nodes["column"][ops == VARIABLE] = columns
    nodes["scale"][packed & 64 > 0], nodes["shift"][packed & 128 > 0] = scales, shifts
    trees = np.split(nodes, np.cumsum(headers["nodes"])[:-1])
    for tree in trees:
        _check_shape(tree)
        _link_all(tree)
    terms = np.split(coefficients, np.cumsum(headers["coefficients"])[:-1])
    return [Model(*model) for model in zip(trees, terms, headers["log_target"].tolist(), strict=True)]


def _check_shape(tree: Tree) -> None:
    """Kernels check no index, so a file's nodes must be shown to form one tree."""
    depths = np.cumsum(1 - ARITY[tree["op"]])
    if len(tree) and (depths.min() < 1 or depths[-1] != 1):
        raise ValueError("the nodes do not form a tree")
