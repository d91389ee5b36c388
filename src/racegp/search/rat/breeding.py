"""Makes a generation from the winners of its parents' tournaments."""

from typing import NamedTuple

from racegp.jit import inline, kernel
from racegp.native import copy_into
from racegp.search.population import Population, member_tree
from racegp.search.rat.utility import CROSSOVER, MUTATION
from racegp.simd import Integers
from racegp.trees.generation import Grammar
from racegp.trees.nodes import Tree, splice, subtree
from racegp.trees.operators import TAG
from racegp.trees.randomness import Random
from racegp.trees.variation import crossover, mutate, random_point


class Breeder(NamedTuple):
    grammar: Grammar
    rng: Random
    max_depth: int
    spare: Tree


class Matings(NamedTuple):
    """An entry for each child."""

    operations: Integers
    mothers: Integers
    fathers: Integers
    cuts: Integers  # in the mother, where the crossover is point-typed; otherwise -1


@inline
def _typed_crossover(mother: Tree, cut: int, father: Tree, rng: Random, out: Tree) -> int:
    """A tag is exchanged only for a tag, which the father is known to have below his root."""
    while True:
        graft = random_point(father, rng)
        if (father[graft]["op"] == TAG) == (mother[cut]["op"] == TAG):
            return splice(mother, cut, subtree(father, graft), out)


@kernel
def breed(parents: Population, matings: Matings, breeder: Breeder, children: Population) -> int:
    """Return how many children broke a limit, and are copies of their mothers instead."""
    oversized = 0
    for slot in range(len(matings.operations)):
        mother, father = member_tree(parents, matings.mothers[slot]), member_tree(parents, matings.fathers[slot])
        operation, out, size = matings.operations[slot], children.trees[slot], 0
        if operation == MUTATION:
            size = mutate(mother, breeder.grammar, breeder.rng, breeder.spare, out)
        elif operation == CROSSOVER and matings.cuts[slot] >= 0:
            size = _typed_crossover(mother, matings.cuts[slot], father, breeder.rng, out)
        elif operation == CROSSOVER:
            size = crossover(mother, father, breeder.rng, out)
        if size == 0 or out[size - 1]["height"] > breeder.max_depth:
            oversized += operation in (MUTATION, CROSSOVER)
            size = len(mother)
            copy_into(out, mother)
        children.members[slot]["size"] = size
    return oversized
