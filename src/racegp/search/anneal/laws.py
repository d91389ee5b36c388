"""The search for an exact formula, once a fit is close enough to hint at one."""

import math
from dataclasses import replace

import numpy as np

from racegp.evaluation.columns import make_weights
from racegp.evaluation.prediction import Model, Predictor, feature_values
from racegp.search.anneal.arena import Arena, Job, best_of
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.features import FEATURE_NODES, find_constants
from racegp.search.anneal.guesses import PEELS, is_usable, power_laws, simple_terms, unpeel
from racegp.search.anneal.ledger import Find, columns_in
from racegp.search.anneal.problem import Problem
from racegp.search.anneal.snapping import LAWLIKE
from racegp.simd import Floats

LAW_EVALUATIONS = 300_000
HUNTS = 20
_EXACT, _MOST_NUMBERS = 1e-9, 6
_NOISE_FITTED = 70.0  # in rows
_FLOORS = (0.02, 0.1, 0.5)  # the noise at zero, as a share of that at a typical value
_CLEARLY_LIKELIER = 15.0


def _precisions(residuals: Floats, predictions: Floats) -> Floats:
    """Equal, unless the noise clearly grows with the value, as an instrument's relative error does."""
    squares, typical = residuals**2, np.mean(predictions**2)
    if np.mean(squares) < 1e-10 * np.var(predictions):
        return np.ones(len(squares))
    choices = [np.ones(len(squares)), *(typical / (predictions**2 + floor**2 * typical) for floor in _FLOORS)]
    deviances = [len(squares) * np.log(np.mean(squares * choice)) - np.log(choice).sum() for choice in choices]
    deviances[0] -= _CLEARLY_LIKELIER
    return choices[int(np.argmin(deviances))]


def _law_arena(problem: Problem, best: Find) -> Arena:
    """With little noise a constant takes many digits to state, so it costs more; and a law may well be wild."""
    arena, residuals = problem.arena, problem.residuals(best)
    values = arena.ladder[-1].target[: len(residuals)] + problem.origin
    precisions = np.ones(len(values)) if problem.log_target else _precisions(residuals, values - residuals)
    ladder = [
        rows._replace(weights=make_weights(rows.real, rows.weights.shares[: rows.real] * precisions[: rows.real]))
        for rows in arena.ladder
    ]
    evidence = min(arena.prices.evidence, 2.2 * math.sqrt(arena.prices.evidence))
    prices = arena.prices._replace(evidence=evidence, feature=3.0, constant=4.0, caution=0.1)
    return replace(arena, ladder=ladder, prices=prices)


def _strict(arena: Arena) -> Arena:
    """With constants so dear that a chain cannot use them to bend a wrong form into a fair fit."""
    return replace(arena, prices=arena.prices._replace(constant=4 * arena.prices.constant))


def _peeled(arena: Arena, origin: float, power: int) -> Arena:
    """For a power of a positive target, weighted so that an error counts about as it would on the target itself."""
    ladder, unit = [], arena.moments[0] + origin
    for rows in arena.ladder:
        target = np.maximum((rows.target + origin) / unit, 1e-12)
        weights = rows.weights.shares * target ** (2.0 - 2 * power)
        ladder.append(rows._replace(target=target**power, weights=make_weights(rows.real, weights[: rows.real])))
    return _strict(replace(arena, ladder=ladder))


def _is_short(law: Find, problem: Problem) -> bool:
    """Few numbers, also beside the settings of each input: a handful of constants can pass through any few settings."""
    places = np.zeros(2 * FEATURE_NODES, np.int64)
    numbers = sum(1 + find_constants(feature, places) for feature in law.features)
    settings = [len(np.unique(problem.sample.inputs[:1000, column])) for column in columns_in([law])]
    return numbers <= min([_MOST_NUMBERS, *(1 + count / 4 for count in settings if count > 2)])


def _is_borne_out(law: Find, arena: Arena, problem: Problem) -> bool:
    """Whether each term is needed even without its most extreme rows. A steep one can be there for a few bad values."""
    rows, features = arena.ladder[-1], feature_values(arena.model(law), problem.sample.inputs)
    terms = (features - np.median(features, axis=0)) * law.terms["slope"]
    table = np.column_stack([terms, np.ones(rows.real), rows.target[: rows.real] / arena.moments[1]])
    table *= rows.weights.roots[: rows.real, None]
    few = int(np.clip(rows.real // 25, 3, 10))

    def error(table: Floats) -> float:
        return float(np.sum((table[:, :-1] @ np.linalg.lstsq(table[:, :-1], table[:, -1])[0] - table[:, -1]) ** 2))

    for term, values in enumerate(terms.T):
        rest = table[np.argsort(abs(values))[:-few]]
        if error(np.delete(rest, term, axis=1)) < error(rest) * math.exp(_CLEARLY_LIKELIER / len(table)):
            return False
    return True


def hints_at_law(problem: Problem, best: Find) -> bool:
    """A product of inputs that change sign needs its own check: no part of it fits, so a chain cannot build it up."""
    if best.error < LAWLIKE or problem.log_target:
        return best.error < LAWLIKE
    inputs, target = problem.sample.inputs, problem.sample.target
    guesses = [
        Predictor(Model(guess, np.array([0.0, 1.0]))) for guess in power_laws(problem.sample, problem.arena.operators)
    ]
    with np.errstate(all="ignore"):
        return any(np.corrcoef(guess(inputs), target)[0, 1] ** 2 > 1 - LAWLIKE for guess in guesses)


def seek_law(crew: Crew, problem: Problem, best: Find, budget: int) -> tuple[Arena, Find] | None:
    """A formula that is exact, or short and about as accurate as `best`; with the arena in which it was judged."""
    arena, evaluations = _law_arena(problem, best), int(0.8 * budget / HUNTS)
    full, positive = arena.prices.evidence, problem.sample.target.min() > 0 and not problem.log_target
    peeled = {power: _peeled(arena, problem.origin, power) for power in PEELS if positive}
    guesses = [] if problem.log_target else power_laws(problem.sample, arena.operators)
    jobs = [Job(other, evaluations, full, 1.0, 1.0, simple_terms(arena)) for other in peeled.values()]
    for number in range(HUNTS - len(peeled)):
        hunt = Job(_strict(arena) if number % 2 else arena, evaluations, 4.0 * (1 + number % 3), 3.0, 0.9)
        jobs.append(hunt._replace(offers=guesses) if number < 2 else hunt)
    runs = crew.run(jobs, 0.45)
    if crew.interruption or len(runs) < len(jobs):
        return None
    insides = [(run.best, other, power) for run, (power, other) in zip(runs, peeled.items(), strict=False)]
    unpeeled = [unpeel(*inside) for inside in insides if inside[0].features]
    hunts = sorted(runs[len(peeled) :], key=lambda run: run.best.score)
    starts = [best.features, *(run.best.features for run in hunts[:2])]
    starts += [[guess] for guess in unpeeled if is_usable(guess, arena.operators)]
    polished = crew.run([Job(arena, evaluations * 3 // 4, 0.3 * full, 3.0, 0.7, start) for start in starts], 0.25)
    law = best_of(hunts + polished)
    # What a longer formula gains over a true law is only what it can fit of the noise.
    closest = min(find.error for run in hunts + polished for find in run.finds) + _EXACT
    suffices = law.error < closest * (1.05 + _NOISE_FITTED / problem.arena.prices.evidence)
    credible = law.error < _EXACT or (suffices and _is_short(law, problem) and _is_borne_out(law, arena, problem))
    return (arena, law) if credible else None
