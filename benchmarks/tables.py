"""SRBench's tables and splits, and a timed default fit on one, for the benchmarks of the default search."""

from functools import cache
from pathlib import Path

import numpy as np
import sympy
import yaml

from benchmarks.measuring import timed
from racegp import RaceRegressor
from racegp.data.downloads import fetch
from racegp.data.problems import read_public
from racegp.study.splits import draw_sample

STUDY = yaml.safe_load((Path(__file__).parents[1] / "config/srbench.yaml").read_text())
TABLES, SEEDS = STUDY["problems"], STUDY["seeds"]


@cache
def table(name):
    return read_public(name, fetch(f"{name}.tsv.gz"))[:2]


def split(name, seed):
    inputs, target = table(name)
    rule = {"rule": "srbench", "test_share": 0.25, "ordered": False}
    return draw_sample({"inputs": inputs, "target": target}, rule, seed)[:2]


def r2(predictions, target):
    return np.nan_to_num(1 - np.mean((predictions - target) ** 2) / np.var(target), nan=-np.inf)


def sympy_nodes(expression):
    return sum(1 for _ in sympy.preorder_traversal(expression))


@cache
def _warm():
    RaceRegressor(max_evaluations=5000).fit(np.arange(40.0).reshape(20, 2) ** 0.5, np.arange(20) % 7)


def timed_fit(inputs, target, **parameters):
    """The fitted estimator and its CPU seconds, with the kernels already loaded."""
    _warm()
    return timed(RaceRegressor(**parameters).fit, inputs, target)
