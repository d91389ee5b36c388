"""Cells of the paper's study, run in this process and with no files, for questions that take many variants."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from racegp.search.methods import resolve, search
from racegp.search.task import Task
from racegp.study.archive import open_archive
from racegp.study.measures import MEASURES
from racegp.study.planning import plan_file
from racegp.study.prepare import prepare
from racegp.study.scoring import Scorer
from racegp.study.splits import draw_sample

PLAN = plan_file(Path(__file__).parents[1] / "config" / "paper.yaml")
PROBLEMS = list(PLAN.problems)


@cache
def _arrays(problem):
    with tempfile.TemporaryDirectory() as folder:
        plan = replace(PLAN, folder=Path(folder))
        prepare(plan, problem)
        with open_archive(plan.data_path(problem)) as (_, arrays):
            return dict(arrays)


def sample_of(problem, seed):
    """The study's split. Tables come from RACEGP_DATA, or are downloaded."""
    return draw_sample(_arrays(problem), PLAN.problems[problem].split, seed)


def final_population(method, options, sample, seed):
    return search(method, resolve(method, options), Task(*sample.train, seed)).population


def final_means(method, options, sample, seed):
    """As in runs.csv, but with the time of only one member in ten."""
    members = Scorer(sample).members(final_population(method, options, sample, seed), 50)
    return {measure: np.nanmean(members[measure], dtype=np.float64) for measure in MEASURES}
