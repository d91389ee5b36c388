"""The searches that `fit` runs: which rows each sees, which it is tested on, and which formula is the answer."""

import os
import sys
import time
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from racegp.cli.rows import Data
from racegp.cli.scores import Score, line_predictions, score, wild_rows
from racegp.data.encoding import encode
from racegp.data.learning import restrict_to
from racegp.data.split import split_rows
from racegp.data.structure import find_batches, first_copies, follows_order, is_sorted
from racegp.errors import RaceError
from racegp.fitting import fit_formula, progress_bar, search_settings
from racegp.model.formula import Formula
from racegp.search.settings import Settings

MIN_ROWS_TO_TEST = 10
FLATTERY = 0.05  # a random split flatters if its R2 is this much above the blocked one
FAILURE = 0.5  # a formula fails on new batches or later rows if it keeps less than this share of its R2
NEAR_COPIES = 0.8  # with neighbours this alike, the score on random rows is not worth quoting at all

Split = Literal["random", "groups", "batches", "later", "none"]


class Plan(NamedTuple):
    method: str
    settings: Settings
    seed: int
    test_share: float
    ordered: bool
    refit: bool
    started: float  # the time limit covers reading the table, too


class Trial(NamedTuple):
    """One search, and its formula's accuracy on the test rows."""

    split: Split
    formula: Formula
    train: np.ndarray
    test: np.ndarray
    matrix: np.ndarray  # all rows, with the fills of the training rows
    predicted: np.ndarray  # all rows
    outliers: np.ndarray
    score: Score | None
    line: Score | None


class Result(NamedTuple):
    answer: Trial  # its formula is printed and saved
    tested: Trial  # its score is the one to quote
    blocked: Trial | None  # a test on batches or later rows that nobody asked for, if a random split flatters
    random: Trial | None  # the test that it exposes
    interrupted: bool


def make_plan(
    method: str, options: dict[str, Any], operators: str | None, seed: int, share: float, ordered: bool, refit: bool
) -> Plan:
    if not 0 <= share <= 0.9:
        raise RaceError(f"--test-share must be between 0 and 0.9, but is {share:g}.")
    names = None if operators is None else operators.replace(",", " ").split()
    workers = os.process_cpu_count() if options["workers"] == -1 else options["workers"]
    settings = search_settings(method, options | {"operators": names, "workers": workers})
    return Plan(method, settings, seed, share, ordered, refit, time.perf_counter())


class _Searches:
    """Runs searches that share one time limit. After Ctrl-C no other should start."""

    def __init__(self, data: Data, plan: Plan, expected: int) -> None:
        self.data, self.plan, self.expected = data, plan, expected
        self.interrupted = False

    def _seconds(self) -> float | None:
        """The next search's part of the time that is left. It gets some even if reading took it all."""
        if (limit := self.plan.settings.max_time) is None:
            return None
        left = limit - (time.perf_counter() - self.plan.started)
        return max(left / max(1, self.expected), limit / 10)

    def run(self, split: Split, groups: np.ndarray | None = None, ordered: bool = False) -> Trial:
        data, plan = self.data, self.plan
        inputs, matrix, y = data.inputs, data.matrix, data.y
        train, test = np.arange(len(y)), np.arange(0)
        if split != "none":
            train, test = split_rows(matrix, y, plan.seed, test_share=plan.test_share, groups=groups, ordered=ordered)
            inputs = restrict_to(inputs, data.frame, train)
            matrix = encode(inputs, data.frame)[0]
        with progress_bar(sys.stderr.isatty()) as on_progress:
            fit = fit_formula(
                inputs,
                trained_on := matrix[train],
                y[train],
                method=plan.method,
                settings=replace(plan.settings, max_time=self._seconds()),
                seed=plan.seed,
                target=data.target,
                groups=None if groups is None else groups[train],
                ordered=ordered,
                on_progress=on_progress,
            )
        self.expected -= 1
        self.interrupted = fit.interruption is not None
        formula = replace(fit.formula, layout=data.layout)
        predicted = formula.predict(matrix)
        trial = Trial(split, formula, train, test, matrix, predicted, train[fit.outliers], None, None)
        return _scored(trial, y, trained_on) if len(test) else trial


def _scored(trial: Trial, y: np.ndarray, trained_on: np.ndarray) -> Trial:
    actual, predicted, mean = y[trial.test], trial.predicted[trial.test], float(y[trial.train].mean())
    wild = wild_rows(actual, predicted, y[np.setdiff1d(trial.train, trial.outliers, assume_unique=True)])
    line = line_predictions(trained_on, y[trial.train], trial.matrix[trial.test])
    return trial._replace(
        outliers=np.union1d(trial.outliers, trial.test[wild]),
        score=score(actual, predicted, mean),
        line=score(actual, line, mean),
    )


def assess(data: Data, plan: Plan) -> Result:
    firsts = first_copies(data.matrix, data.y)
    if plan.test_share == 0 or len(firsts) < MIN_ROWS_TO_TEST:
        searches = _Searches(data, plan, 1)
        trial = searches.run("none", data.groups, plan.ordered)
        return Result(trial, trial, None, None, searches.interrupted)
    searches = _Searches(data, plan, 1 + plan.refit)
    groups = data.groups
    if groups is not None or plan.ordered:
        trial = searches.run("later" if plan.ordered else "groups", groups, plan.ordered)
        result = Result(trial, trial, None, None, False)
    else:
        groups = find_batches(data.matrix, data.y)
        result = _tested_at_random(searches, groups, firsts)
    if plan.refit and not searches.interrupted:
        answer = searches.run("none", None if result.answer.split == "random" else groups, plan.ordered)
        result = result if searches.interrupted else result._replace(answer=answer)
    return result._replace(interrupted=searches.interrupted)


def _merely_sorted(trial: Trial, y: np.ndarray, firsts: np.ndarray) -> bool:
    """Whether the rows are sorted by an input, and the formula leaves none of their order unexplained."""
    sorted_by_input = any(is_sorted(trial.matrix[:, place]) for place in trial.formula.used)
    return sorted_by_input and not follows_order(np.nan_to_num(y - trial.predicted)[firsts])


def _tested_at_random(searches: _Searches, batches: np.ndarray | None, firsts: np.ndarray) -> Result:
    """Test on random rows and, where rows seem to come in batches or in order, see whether that flatters."""
    y = searches.data.y
    in_order = batches is None and follows_order(y[firsts])
    searches.expected += in_order or batches is not None
    random = searches.run("random")
    plain = Result(random, random, None, None, False)
    if searches.interrupted:
        return plain
    if batches is not None:
        blocked = searches.run("batches", batches)
    elif in_order and not _merely_sorted(random, y, firsts):
        blocked = searches.run("later", ordered=True)
    else:
        searches.expected -= in_order
        return plain
    flattered, honest = (trial.score and trial.score.r2 for trial in (random, blocked))
    if searches.interrupted or flattered is None or honest is None or flattered < max(0, honest) + FLATTERY:
        return plain
    if batches is not None:
        return Result(blocked, blocked, blocked, random, False)
    # The order may be mere sorting, so the formula that saw the whole range stays the answer.
    fails = honest < FAILURE * flattered and follows_order(y[firsts], NEAR_COPIES)
    return Result(random, blocked if fails else random, blocked, random, False)
