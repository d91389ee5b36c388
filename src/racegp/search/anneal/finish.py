"""From the chains' finds to a front of models in the user's units."""

import math
from collections.abc import Sequence

import numpy as np

from racegp.evaluation.prediction import Model, Predictor
from racegp.search.anneal.arena import Arena, Run
from racegp.search.anneal.ledger import Find
from racegp.search.anneal.polish import as_block, refit, snap_inner_constants, table_blocks
from racegp.search.anneal.prices import LEAST_ERROR
from racegp.search.anneal.problem import Problem
from racegp.search.task import Candidate, Task, pareto_front
from racegp.simd import Floats, Integers
from racegp.trees.operators import VARIABLE


def _restore_offsets(find: Find, offsets: Floats) -> Find:
    """Rewrite the features in terms of the columns as the user has them."""
    features = [feature.copy() for feature in find.features]
    for feature in features if offsets.any() else ():
        feature["shift"] -= np.where(feature["op"] == VARIABLE, feature["scale"] * offsets[feature["column"]], 0.0)
    return find._replace(features=features)


def _appraise(model: Model, task: Task, log_target: bool, left_out: Integers) -> Candidate:
    """The model with its training error. One fitted to logarithms is first raised so that it predicts the mean."""
    weights = np.ones(1) if task.weights is None else task.weights
    residuals = Predictor(model)(task.inputs)
    if log_target:
        believed = np.broadcast_to(weights, len(residuals)).copy()
        believed[left_out] = 0.0
        smearing = math.log(np.average(task.target / np.exp(residuals), weights=believed))
        coefficients = model.coefficients.copy()
        if abs(smearing) > 5e-3:
            coefficients[0] = round(coefficients[0] + smearing, 3)
        model = Model(model.tree, coefficients, True)
        residuals = Predictor(model)(task.inputs)
    residuals -= task.target
    residuals **= 2
    return Candidate(model, math.sqrt(np.average(residuals, weights=task.weights)))


def _landmarks(stages: Sequence[Sequence[Run]], choice: Find) -> list[Find]:
    """The best find in each band of cost, where it is clearly more accurate than the cheaper ones."""
    bands: dict[int, Find] = {}
    for runs in reversed(stages):  # scores compare only within a stage
        for find in sorted((find for run in runs for find in run.finds), key=lambda find: find.score):
            bands.setdefault((find.level + 1) // 2, find)
    kept: list[Find] = []
    for band in sorted(bands):
        if not kept or bands[band].error + LEAST_ERROR < 0.98 * (kept[-1].error + LEAST_ERROR):
            kept.append(bands[band])
    return [find for find in kept if find is not choice]


def finish(
    task: Task, problem: Problem, stages: Sequence[Sequence[Run]], arena: Arena, choice: Find, outliers: Integers
) -> tuple[list[Candidate], int]:
    """The front, and the place in it of `choice`, which was made in `arena`."""
    offsets, origin = problem.sample.offsets, problem.origin
    finds = [
        _restore_offsets(snap_inner_constants(find, problem.arena), offsets) for find in _landmarks(stages, choice)
    ]
    choice = _restore_offsets(snap_inner_constants(choice, arena), offsets)
    table = table_blocks(task, problem.log_target, outliers)
    if arena is problem.arena or problem.sample.priorities[-1] < math.inf:
        models = refit([*finds, choice], table, problem.arena, origin)
    else:  # the arena holds every row, with the weights or the target by which the choice was made
        block = as_block(arena.ladder[-1])
        block = block._replace(inputs=block.inputs + offsets[:, None], target=block.target + origin)
        models = refit(finds, table, problem.arena, origin) + refit([choice], [block], arena, origin)
    *others, chosen = (_appraise(model, task, problem.log_target, outliers) for model in models)
    return pareto_front(others, chosen)
