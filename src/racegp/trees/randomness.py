"""Random numbers for kernels: SplitMix64, with its state in an array that the caller owns."""

import math

import numpy as np
from numpy.typing import NDArray

from racegp.jit import inline, kernel

type Random = NDArray[np.uint64]


def random_state(seed: int, stream: int = 0) -> Random:
    """A generator's state. Streams of one seed are independent."""
    return np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64).astype(np.uint64)


@inline
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def uniform(rng: Random) -> float:
    """A number in [0, 1)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(rng[0]) >> np.uint64(11))) * 2.0**-53


@inline
def below(rng: Random, limit: int) -> int:
    return int(uniform(rng) * limit)


@kernel
def normal(rng: Random) -> float:
    return math.sqrt(-2.0 * math.log(1.0 - uniform(rng))) * math.cos(math.tau * uniform(rng))
