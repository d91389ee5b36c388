import numpy as np
import pytest

pytest.importorskip("deap")

from benchmarks.deap_peer import METHODS, Language, Run, evaluate
from benchmarks.engine_speed import deap_tree
from benchmarks.offspring import offspring
from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.evaluation.timing import fit_forest, readings
from racegp.search.methods import resolve, search
from racegp.search.population import member_model
from racegp.search.task import Task
from racegp.trees.nodes import plant

INPUTS = np.random.default_rng(0).uniform(1, 3, (80, 4))
TARGET = INPUTS[:, 0] * np.sin(INPUTS[:, 1]) + np.random.default_rng(1).normal(0, 0.1, 80)
SETTINGS = resolve("std", {"population": 50, "max_evaluations": 300})


@pytest.fixture(scope="module")
def children():
    return offspring(SETTINGS, Task(INPUTS, TARGET, 3))


def test_the_recorded_offspring_are_those_of_the_real_run(children):
    population = search("std", SETTINGS, Task(INPUTS, TARGET, 3)).population
    born = population.members["born"] - 50
    assert (born >= 0).sum() > 40
    for slot in np.flatnonzero(born >= 0):
        assert children[born[slot]].tolist() == member_model(population, slot).tree.tolist()


@pytest.mark.parametrize("measured", [False, True])
def test_both_versions_give_a_tree_the_same_error(children, measured):
    language = Language(4)
    theirs = [evaluate(language, deap_tree(language, tree), INPUTS.T, TARGET) for tree in children]
    ours = fit_forest(make_fitter(make_rows(INPUTS, TARGET), measured), plant(children))
    assert ours["features"].tolist() == [member.features for member in theirs]
    # They can differ over a feature that is rounding noise.
    assert np.isclose(ours["error"], [member.error for member in theirs], rtol=1e-6).mean() > 0.97


def test_readings_of_the_cost_clock_repeat(children):
    times = readings(make_fitter(make_rows(INPUTS, TARGET), False), plant(children), 2)
    assert times.shape == (2, 300)
    assert (times[0] == times[1]).all()
    assert times.min() > 0


@pytest.mark.parametrize("method", [*METHODS, "apgp-threads"])
def test_the_peer_improves_and_keeps_the_tag_rule(method):
    run = Run(method, INPUTS, TARGET, 0, population=30)
    assert {len(member.tree) for member in run.members} == {10}
    before = run.means(INPUTS, TARGET)["train_fitness"]
    after = run.evolve(150, concurrency=10).means(INPUTS, TARGET)
    assert run.arrived == 150
    assert after["test_fitness"] == pytest.approx(after["train_fitness"])
    assert after["train_fitness"] > before
    for member in run.members:
        assert member.features == 1 + sum(node is run.language.tag for node in member.tree)
