import re
from pathlib import Path

import numpy as np
import pytest
from study.studies import CHECKOUT, SMALL

from racegp.data.problems import generate
from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.search.methods import resolve, search
from racegp.search.population import member_model
from racegp.search.task import Task
from racegp.trees.operators import CONSTANT

DATA = generate("friedman1", 70, 0.5)
EXAMPLE = CHECKOUT / "examples/own-operators/operators.py"
AS_BUILT_IN = """
from racegp.trees.randomness import below

def tournament(members, rng):
    best = below(rng, len(members))
    for _ in range(2):
        rival = below(rng, len(members))
        if members[rival]["loss"] < members[best]["loss"]:
            best = rival
    return best

def rmse(predictions, target, member):
    return member["error"]
"""


def evolve(method="std", **options):
    outcome = search(method, resolve(method, SMALL | options), Task(DATA.inputs, DATA.target, 3))
    if outcome.interruption:
        raise outcome.interruption
    return outcome.population


def test_plugging_in_what_is_built_in_changes_nothing():
    Path("own.py").write_text(AS_BUILT_IN)
    assert (evolve(selection="own.py:tournament", loss="own.py:rmse").members == evolve().members).all()
    assert (evolve(selection=f"{EXAMPLE}:lexicographic").members != evolve().members).any()


def test_a_loss_sees_each_members_predictions_in_every_worker():
    population = evolve("apgp", concurrency=4, loss=f"{EXAMPLE}:absolute_error")
    for slot, member in enumerate(population.members):
        residuals = Predictor(member_model(population, slot))(DATA.inputs) - DATA.target
        assert member["loss"] == pytest.approx(np.abs(residuals).mean() * (1 + 0.005 * member["features"]))
        assert member["error"] == pytest.approx(np.sqrt(np.mean(residuals**2)))


def test_a_variation_writes_the_children_within_the_limits():
    population = evolve(variation=f"{EXAMPLE}:cross_and_nudge", max_depth=6, initial_size=7)
    trees = [member_model(population, slot).tree for slot in range(SMALL["population"])]
    constants = np.concatenate([tree["shift"][tree["op"] == CONSTANT] for tree in trees])
    assert np.abs(constants * 20 - np.round(constants * 20)).max() > 1e-3  # the built-in ones are multiples of 0.05
    assert max(tree[-1]["height"] for tree in trees) <= 6


@pytest.mark.parametrize(
    ("kind", "source", "message"),
    [
        ("selection", "def g(members, rng): return 0", "has no function f"),
        ("selection", "def f(members): return 0", "must take (members, rng)"),
        ("selection", "def f(members, rng) return 0", "own.py, line 1"),
        ("selection", "def f(members, rng): return open('x')", "numba cannot compile the selection own.py:f"),
        ("selection", "def f(members, rng): return len(members)", "no member's"),
        ("variation", "def f(a, b, grammar, rng, spare, out):\n out[0] = a[-1]\n return 1", "not one tree"),
        ("variation", "def f(a, b, grammar, rng, spare, out):\n out[0] = a[0]\n return 1", "tag for its root"),
    ],
)
def test_a_faulty_function_gets_a_message(kind, source, message):
    Path("own.py").write_text(source)
    with pytest.raises(RaceError, match=re.escape(message)):
        evolve(**{kind: "own.py:f"})


def test_an_index_out_of_range_is_an_error_and_no_crash():
    Path("own.py").write_text("def f(predictions, target, member): return target[len(target) + 10**9]")
    with pytest.raises(IndexError):
        evolve(loss="own.py:f")
