# mypy: ignore-errors
# ruff: noqa
# fmt: off
"""Turns several chains' models into one formula.

On a small table chains end in different models that score alike, and their average predicts better than any one of
them. So the average is taken as the truth, on the rows and on points between them, and one more chain imitates it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from racegp.evaluation.fitting import make_rows
from racegp.evaluation.prediction import Predictor
from racegp.search.anneal.arena import Arena
from racegp.search.anneal.knobs import K
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.line import Line
from racegp.search.anneal.sample import Sample
from racegp.simd import Floats


def votes(finds: Sequence[Find], line: Line, evidence: float) -> Floats:
    """Each model's share in the average, and last the line's, which is larger the less the others beat it by."""
    scores = np.array([find.score for find in finds])
    shares = np.exp((scores.min() - scores) / K.get("T", 20))
    shares /= shares.sum()
    error = shares @ [find.error for find in finds] + 1e-14
    nodes = shares @ [sum(2 + 2 * len(feature) for feature in find.features) for find in finds]
    lead = evidence * np.log(max(line.error, 1e-14) / error)
    line_share = min(K.get("linemax", 0.7), min(error / max(line.error, 1e-14), 1) ** 2 * K.get("line", 0.3) * nodes / max(lead, 1.0))
    return np.append(shares * (1 - line_share), line_share)


def _points_between(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The rows, and others moved part of the way towards a random partner; with their weights."""
    inputs, rows = sample.inputs, len(sample.inputs)
    own = np.arange(max(int(K.get("points", 512)) - rows, rows // 2)) % rows
    steps = K.get("jit", 0.5) * rng.random((len(own), 1)) * (inputs[rng.integers(rows, size=len(own))] - inputs[own])
    steps += K.get("noise", 0.2) * rng.normal(size=steps.shape) * inputs.std(axis=0)
    two_valued = ((inputs == sample.low) | (inputs == sample.high)).all(axis=0)
    moved = np.clip(inputs[own] + np.where(two_valued, 0.0, steps), sample.low, sample.high)
    return np.concatenate([inputs, moved]), np.append(sample.weights, sample.weights[own])


def imitation_arena(arena: Arena, sample: Sample, finds: Sequence[Find], line: Line, shares: Floats, rng: np.random.Generator) -> Arena:
    points, weights = _points_between(sample, rng)
    opinions = np.array([*(Predictor(arena.model(find))(points) for find in finds), line.predict(points)])
    error = float(shares @ [*(find.error for find in finds), line.error]) * arena.moments[1] ** 2
    # One model that swings wildly at a point must not carry the average with it.
    order = np.argsort(opinions, axis=0)
    middle = np.take_along_axis(order, (np.cumsum(shares[order], axis=0) >= 0.5).argmax(axis=0)[None], axis=0)
    median, reach = np.take_along_axis(opinions, middle, axis=0), K.get("clip", 2) * np.sqrt(error)
    truth = shares @ np.clip(opinions, median - reach, median + reach)
    rows = make_rows(points, truth, weights)
    imitation = replace(arena, ladder=[rows], exposure=np.zeros(len(truth)))
    boost = max(1.0, K.get("boost", 100) / np.sqrt(arena.prices.evidence))
    noise = error / max(imitation.moments[1] ** 2, 1e-6 * error) + arena.prices.noise
    return replace(imitation, prices=arena.prices._replace(evidence=boost * arena.prices.evidence, noise=noise, columns=arena.prices.columns * K.get("colb", 1)))
