"""A population in flat arrays, which processes can share. A slot is locked while its tree is read or replaced."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.prediction import Model
from racegp.jit import inline, view
from racegp.native import compare_and_swap, copy_into
from racegp.simd import Floats, Integers
from racegp.trees.nodes import NODE, Tree

MEMBER = np.dtype(
    [
        ("loss", "f8"),  # what selection minimises
        ("error", "f8"),  # training RMSE
        ("time", "f8"),  # on the run's clock
        ("size", "i8"),
        ("features", "i8"),
        ("born", "i8"),  # the number of the evaluation that made it, so a slot's change can be seen
    ]
)
Allocate = Callable[[tuple[int, ...], Any], NDArray[Any]]


class Population(NamedTuple):
    members: NDArray[Any]
    trees: Tree  # (slots, most nodes)
    coefficients: Floats
    locks: Integers


def make_population(slots: int, max_nodes: int, allocate: Allocate = np.zeros) -> Population:
    members = allocate((slots,), MEMBER)
    members["loss"] = members["error"] = math.inf
    trees, coefficients = allocate((slots, max_nodes), NODE), allocate((slots, max_nodes // 2 + 2), np.float64)
    return Population(members, trees, coefficients, allocate((slots,), np.int64))


def member_model(population: Population, slot: int) -> Model:
    member = population.members[slot]
    tree, coefficients = (
        population.trees[slot, : member["size"]],
        population.coefficients[slot, : member["features"] + 1],
    )
    return Model(tree.copy(), coefficients.copy())


@view
def member_tree(population: Population, slot: int) -> Tree:
    return population.trees[slot][: population.members[slot]["size"]]


@inline
def lock(population: Population, slot: int) -> None:
    # A lock is held for a fraction of a microsecond, far less than it would take to sleep.
    while not compare_and_swap(population.locks, slot, 0, 1):
        pass


@inline
def unlock(population: Population, slot: int) -> None:
    compare_and_swap(population.locks, slot, 1, 0)


@view
def read_tree(population: Population, slot: int, out: Tree) -> Tree:
    lock(population, slot)
    tree = member_tree(population, slot)
    copy_into(out, tree)
    unlock(population, slot)
    return out[: len(tree)]


@inline
def replace_if_fitter(population: Population, slot: int, source: Population, newcomer: int) -> bool:
    """Put a member of a private population in a slot, if its loss is strictly lower than that of the slot's."""
    lock(population, slot)
    fitter = source.members[newcomer]["loss"] < population.members[slot]["loss"]
    if fitter:
        copy_into(population.trees[slot], member_tree(source, newcomer))
        terms = source.members[newcomer]["features"] + 1
        copy_into(population.coefficients[slot], source.coefficients[newcomer][:terms])
        population.members[slot] = source.members[newcomer]
    unlock(population, slot)
    return fitter
