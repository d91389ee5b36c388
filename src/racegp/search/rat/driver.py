"""Runs RAT to the end of its budget or its time, and returns the best of the generations' leaders."""

import math
from contextlib import suppress

import numpy as np

from racegp.errors import RaceError
from racegp.evaluation.fitting import MAX_COEFFICIENTS, fit_tree, make_fitter, make_rows
from racegp.evaluation.prediction import Model
from racegp.search.rat.evolution import Evolution
from racegp.search.rat.settings import SearchSettings
from racegp.search.task import Candidate, Outcome, Pacer, Task, mean_candidate, pareto_front

_GRACE_SECONDS = 0.3  # for the last race, once the search has been told to stop
_FRONT_SHARE = 0.02  # of the search's cases, for scoring other leaders than the best on all the rows


class _OutOfTimeError(Exception):
    pass


class _Clock:
    """Reports progress between slices, and ends the search when its time is up."""

    def __init__(self, settings: SearchSettings, task: Task) -> None:
        self.pacer, self.share_done, self.may_stop = Pacer(settings.max_time, task.on_progress), 0.0, False

    def check(self) -> None:
        self.pacer.finish_slice(1, self.share_done)
        if self.may_stop and self.pacer.time_spent >= 1:
            raise _OutOfTimeError


def run(settings: SearchSettings, task: Task) -> Outcome:
    mean = mean_candidate(task)
    if len(task.target) < 2:
        return Outcome([mean], 0, {"evaluations": 0, "cases": 0})
    clock = _Clock(settings, task)
    evolution, interruption = Evolution(settings, task, clock.check), None
    try:
        _evolve(evolution, clock, settings, task)
    except RaceError:
        raise
    except BaseException as stop:
        interruption = None if isinstance(stop, _OutOfTimeError) else stop
        clock.pacer = Pacer(_GRACE_SECONDS, None)
    finalists, refitted = _finalists(evolution, settings, task)
    front, chosen = pareto_front([*finalists[1:], mean], finalists[0]) if finalists else ([mean], 0)
    counts = evolution.counts | {"cases": evolution.meeting.cases_spent + refitted * len(task.target)}
    return Outcome(front, chosen, counts, evolution.judged, records=evolution.records(), interruption=interruption)


def _evolve(evolution: Evolution, clock: _Clock, settings: SearchSettings, task: Task) -> None:
    generations = 1 + settings.max_evaluations // settings.population
    for generation in range(generations):
        if generation:
            evolution.advance()
        if len(evolution.leaders) == settings.population:
            evolution.leaders = [evolution.leaders[evolution.race_leaders(evolution.leaders)]]
        evolution.select()
        if task.on_generation:
            task.on_generation(generation, evolution.population)
        clock.share_done, clock.may_stop = (generation + 1) / generations, True
        clock.check()


def _finalists(evolution: Evolution, settings: SearchSettings, task: Task) -> tuple[list[Candidate], int]:
    """The best leader that is finite on all rows, then others for the front; and how many were scored on all rows."""
    leaders, scored = evolution.leaders[::-1], 0
    fitter = make_fitter(make_rows(task.inputs, task.target, task.weights), False) if settings.regression else None

    def score(place: int) -> Candidate:
        tree, coefficients = leaders[place], np.zeros(MAX_COEFFICIENTS)
        if fitter is None:
            return Candidate(Model(tree, np.array([0.0, 1.0])), evolution.meeting.plain_rmse(place))
        fit = fit_tree(fitter, tree, coefficients)
        return Candidate(Model(tree, coefficients[: fit.features + 1].copy()), fit.error)

    while leaders:
        place = 0  # the latest, if time runs out
        with suppress(_OutOfTimeError):
            place = evolution.race_leaders(leaders)
        best, scored = score(place), scored + 1
        if best.rmse < math.inf:
            affordable = int(_FRONT_SHARE * evolution.meeting.cases_spent / len(task.target))
            smaller = [other for other, tree in enumerate(leaders) if len(tree) < len(best.model.tree)]
            others = smaller[:: max(1, math.ceil(len(smaller) / affordable))] if affordable else []
            return [best, *map(score, others)], scored + len(others)
        leaders = [tree for tree in leaders if not np.array_equal(tree, best.model.tree)]
    return [], scored
