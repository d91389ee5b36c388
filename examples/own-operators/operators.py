"""A selection, a variation and a loss of one's own. numba compiles them, so they keep to what it supports."""

import numpy as np

from racegp.trees.operators import CONSTANT
from racegp.trees.randomness import below, normal
from racegp.trees.variation import crossover


def lexicographic(members, rng):
    """A tournament of seven in which losses within 1% are a tie, and the smaller tree wins a tie."""
    best = below(rng, len(members))
    for _ in range(6):
        rival = below(rng, len(members))
        ours, theirs = members[best]["loss"], members[rival]["loss"]
        if theirs < 0.99 * ours or (theirs < 1.01 * ours and members[rival]["size"] < members[best]["size"]):
            best = rival
    return best


def cross_and_nudge(mother, father, grammar, rng, spare, out):
    """Crossover, and then a small change to each of the child's constants."""
    size = crossover(mother, father, rng, out)
    for node in out[:size]:
        if node["op"] == CONSTANT:
            node["shift"] *= 1 + 0.05 * normal(rng)
    return size


def absolute_error(predictions, target, member):
    """The mean absolute error, made 0.5% worse by each feature."""
    return np.mean(np.abs(predictions - target)) * (1 + 0.005 * member["features"])
