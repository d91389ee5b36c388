"""Crossover and mutation that keep the tag rule: a tag's parent is always a tag.

Each writes the child to `out` and returns its size, or 0 if it would not fit there.
"""

from racegp.jit import inline, kernel
from racegp.trees.generation import Grammar, ramped_tree
from racegp.trees.nodes import Tree, parent_of, splice, subtree
from racegp.trees.operators import TAG
from racegp.trees.randomness import Random, below, uniform


@inline
def random_point(tree: Tree, rng: Random) -> int:
    """Any node but the root, unless the root is all there is."""
    return below(rng, len(tree) - 1)


@inline
def accepts_tag(tree: Tree, point: int) -> bool:
    return point < len(tree) - 1 and tree[parent_of(tree, point)]["op"] == TAG


@kernel
def crossover(mother: Tree, father: Tree, rng: Random, out: Tree) -> int:
    """The first child of a swap, at a pair of points drawn uniformly from those where the swap is legal."""
    while True:
        cut, graft = random_point(mother, rng), random_point(father, rng)
        if father[graft]["op"] == TAG and not accepts_tag(mother, cut):
            continue
        if mother[cut]["op"] != TAG or accepts_tag(father, graft):
            return splice(mother, cut, subtree(father, graft), out)


@kernel
def mutate(tree: Tree, grammar: Grammar, rng: Random, spare: Tree, out: Tree) -> int:
    """A new subtree at a random point: a tag tree half of the time where one is legal."""
    point = random_point(tree, rng)
    tagged = accepts_tag(tree, point) and uniform(rng) < 0.5
    return splice(tree, point, spare[: ramped_tree(grammar, rng, tagged, spare)], out)
