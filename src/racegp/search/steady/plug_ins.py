"""A researcher's own selection, variation and loss, in the places of the built-in ones. See docs/your-methods.md."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from racegp.callbacks import call_for_float, call_for_integer, compile_callback
from racegp.errors import RaceError
from racegp.evaluation.fitting import Fitter, Rows
from racegp.evaluation.prediction import Model, predict_batch
from racegp.jit import kernel
from racegp.search.population import MEMBER, Population, member_tree
from racegp.search.steady.settings import SearchSettings
from racegp.search.user_code import PLUG_INS, load_function, split_reference, user_digest
from racegp.simd import Floats, aligned_zeros
from racegp.sources import source_digest
from racegp.trees.generation import Grammar
from racegp.trees.nodes import NODE, Tree, first_child, link
from racegp.trees.operators import ARITY, TAG, VARIABLE
from racegp.trees.randomness import Random


class PlugIns(NamedTuple):
    """Each function's address, or 0 for the built-in one."""

    selection: int
    variation: int
    loss: int
    scratch: Floats  # two columns, for the predictions that a loss is given


def make_plug_ins(settings: SearchSettings, grammar: Grammar, rng: Random, rows: Rows) -> PlugIns:
    members, tree = np.zeros(1, MEMBER), np.zeros(1, NODE)
    examples = {
        "selection": (numba.int64, (members, rng)),
        "variation": (numba.int64, (tree, tree, grammar, rng, tree, tree)),
        "loss": (numba.float64, (rows.target, rows.target, members[0])),
    }
    selection, variation, loss = (_address(kind, getattr(settings, kind), *examples[kind]) for kind in PLUG_INS)
    return PlugIns(selection, variation, loss, aligned_zeros(2, len(rows.target)) if loss else np.zeros((2, 1)))


def _address(kind: str, reference: str | None, returned: Any, arguments: tuple[Any, ...]) -> int:
    if reference is None:
        return 0
    function, signature = load_function(kind, reference), returned(*map(numba.typeof, arguments))
    # Its file may call any of the loop's kernels.
    digest = user_digest(split_reference(reference)[0], source_digest("racegp.search.steady.loop"))
    try:
        return compile_callback(function, signature, digest)
    except numba.core.errors.NumbaError as error:
        raise RaceError(f"numba cannot compile the {kind} {reference}. {error}") from error


@kernel
def own_selection(plug_ins: PlugIns, members: NDArray[Any], rng: Random) -> int:
    slot = call_for_integer(plug_ins.selection, (members, rng))
    if not 0 <= slot < len(members):
        raise RaceError("The selection function returned a number that is no member's.")
    return slot


@kernel
def _relink(tree: Tree, columns: int) -> bool:
    """Work out every size and height, and say whether the nodes form a tree that keeps the tag rule."""
    subtrees = 0
    for at in range(len(tree)):
        node, op = tree[at], tree[at]["op"]
        if op >= len(ARITY) or ARITY[op] > subtrees or (op == VARIABLE and not 0 <= node["column"] < columns):
            return False
        subtrees += 1 - ARITY[op]
        node["size"], node["height"] = 1, 0
        link(tree, at)
        if op != TAG and ARITY[op] > 0 and (tree[at - 1]["op"] == TAG or tree[first_child(tree, at)]["op"] == TAG):
            return False
    return subtrees == 1


@kernel
def own_variation(plug_ins: PlugIns, parents: tuple[Tree, Tree], grammar: Grammar, rng: Random, room: Any) -> int:
    """`room` is a spare tree and the one to write. Return the child's size, or 0 if there is none."""
    (mother, father), (spare, out) = parents, room
    size = call_for_integer(plug_ins.variation, (mother, father, grammar, rng, spare, out))
    if size == 0:
        return 0
    if not (0 < size <= len(out) and _relink(out[:size], grammar.columns)):
        raise RaceError("The variation function wrote nodes that are not one tree, or put a tag under an operator.")
    if (out[size - 1]["op"] == TAG) != (mother[len(mother) - 1]["op"] == TAG):
        raise RaceError("The variation function must give a child a tag for its root exactly if its mother has one.")
    return size


@kernel
def own_loss(plug_ins: PlugIns, population: Population, slot: int, fitter: Fitter) -> float:
    member, rows, predictions = population.members[slot], fitter.rows, plug_ins.scratch[0]
    if member["error"] == math.inf:
        return math.inf
    model = Model(member_tree(population, slot), population.coefficients[slot][: member["features"] + 1], False)
    predict_batch(model, rows.inputs, 0, len(predictions), fitter.stack, plug_ins.scratch[1], predictions)
    loss = call_for_float(plug_ins.loss, (predictions[: rows.real], rows.target[: rows.real], member))
    return loss if abs(loss) < math.inf else math.inf
