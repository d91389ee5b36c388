import heapq
import math
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from engine.reference import features_of, nested, noisy_task, rmse, run

from racegp.evaluation.fitting import MAX_COEFFICIENTS, fit_tree, make_fitter, make_rows
from racegp.evaluation.prediction import Predictor
from racegp.search import task as task_module
from racegp.search.methods import resolve
from racegp.search.population import make_population, member_model
from racegp.search.steady.loop import breed, make_worker
from racegp.search.steady.selection import select_victim
from racegp.trees.generation import distinct_trees
from racegp.trees.nodes import MAX_NODES, NODE, combine, join_features, variable
from racegp.trees.randomness import random_state

ONE_WORKER = {"workers": 1, "clock": "cost", "concurrency": 20}
TOWER = reduce(lambda tree, _: combine("sin", tree), range(7), variable(1))


def fingerprint(population):
    models = [member_model(population, slot) for slot in range(len(population.members))]
    return population.members.tobytes(), [(model.tree.tobytes(), model.coefficients.tobytes()) for model in models]


def assert_errors_are_real(outcome, task):
    members = outcome.population.members
    for slot in np.flatnonzero(np.isfinite(members["error"])):
        model = member_model(outcome.population, slot)
        real = rmse(Predictor(model)(task.inputs) - task.target, task.weights)
        assert members[slot]["error"] == pytest.approx(real, rel=0, abs=1e-6 * task.target.std())
        assert len(features_of(nested(model.tree))) == members[slot]["features"]
    assert np.isfinite(members["error"]).mean() > 0.9


@pytest.mark.parametrize(
    ("method", "rows", "options"),
    [
        ("std", 90, {}),
        ("std", 14, {}),  # soon has more features than rows
        ("std", 600, {"regression": False}),
        ("std", 90, {"operators": ["add", "mul", "exp", "log", "pow", "square", "sqrt", "tanh"]}),
        ("bc", 90, {}),
        ("tc", 90, {}),
        ("ar2", 40, {}),
        ("apgp", 90, {"concurrency": 20}),
    ],
)
def test_every_stored_error_is_that_of_the_members_own_predictions(method, rows, options):
    task = noisy_task(rows, weights=np.linspace(0.1, 3, rows) if method == "bc" else None)
    outcome = run(method, task, max_evaluations=3000, **options)
    assert_errors_are_real(outcome, task)
    assert outcome.counts["evaluations"] == 3050
    assert outcome.best.rmse < run(method, task, max_evaluations=0, **options).best.rmse


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("rows", [30, 120, 400])
def test_whole_runs_find_no_numerical_hole(rows, seed):
    task = noisy_task(rows, seed)
    assert_errors_are_real(run("std", task, population=500, max_evaluations=15_000), task)


def simulate(settings, task):
    """The loop in plain Python, with a queue of finishing times. Returns the members."""
    rows, size = make_rows(task.inputs, task.target), settings.population
    breeder, fitter = make_worker(settings, rows, task.seed, 0).breeder, make_fitter(rows, False)
    population, queue, out = make_population(size, MAX_NODES), [], np.zeros(MAX_NODES, NODE)
    births = iter(range(size + settings.max_evaluations))

    def assess(tree, born):
        fit = fit_tree(fitter, tree, np.zeros(MAX_COEFFICIENTS))
        return (fit.error, fit.error, fit.time, len(tree), fit.features, born), tree.copy()

    def start(lane, now):
        if (born := next(births, None)) is not None:
            member, tree = assess(out[: breed(population, breeder, out)[0]], born)
            heapq.heappush(queue, (now + member[2], lane, member, tree))

    for slot, tree in enumerate(distinct_trees(breeder.grammar, random_state(task.seed), size, 10, True)):
        population.members[slot], population.trees[slot, : len(tree)] = assess(tree, next(births))
    for lane in range(settings.concurrency):
        start(lane, 0.0)
    while queue:
        now, lane, member, tree = heapq.heappop(queue)
        victim = select_victim(population.members, breeder.rules, breeder.rng)
        if member[0] < population.members[victim]["loss"]:
            population.members[victim], population.trees[victim, : len(tree)] = member, tree
        start(lane, now)
    return population.members


@pytest.mark.parametrize("concurrency", [1, 20])
def test_children_arrive_in_order_of_finishing_and_replace_only_the_less_fit(concurrency):
    options = {**ONE_WORKER, "concurrency": concurrency, "population": 50, "max_evaluations": 400}
    expected = simulate(resolve("apgp", options), noisy_task())
    np.testing.assert_array_equal(run("apgp", **options).population.members, expected)


def test_concurrency_one_is_std_and_seeds_matter():
    std = fingerprint(run("std").population)
    assert std == fingerprint(run("apgp", **{**ONE_WORKER, "concurrency": 1}).population)
    assert std != fingerprint(run("apgp", **ONE_WORKER).population)
    assert std != fingerprint(run("std", noisy_task(seed=1)).population)


@pytest.mark.parametrize(("method", "options"), [("tc", {"clock": "cost"}), ("apgp", ONE_WORKER)])
def test_the_result_does_not_depend_on_where_the_run_is_sliced(method, options, monkeypatch):
    whole, generations = fingerprint(run(method, **options).population), []
    watched = noisy_task(on_generation=lambda generation, population: generations.append(generation))
    assert fingerprint(run(method, watched, **options).population) == whole
    assert generations == list(range(21))
    monkeypatch.setattr(task_module, "SLICE_SECONDS", 0)
    assert fingerprint(run(method, **options).population) == whole


@pytest.mark.parametrize(("limit", "field", "most"), [("max_depth", "height", 8), ("max_nodes", "size", 60)])
def test_a_child_over_a_limit_is_replaced_by_its_parent_and_counted(limit, field, most):
    settings, task = resolve("std", {limit: most, "mutation": 0, "crossover": 1}), noisy_task()
    breeder, population = (
        make_worker(settings, make_rows(task.inputs, task.target), 0, 0).breeder,
        make_population(1, 60),
    )
    parent = join_features([variable(0)] * 30) if field == "size" else combine("tag", variable(0), TOWER)
    population.trees[0, : len(parent)], population.members["size"] = parent, len(parent)
    out, verdicts = np.zeros(settings.max_nodes, NODE), set()
    for _ in range(200):
        size, oversized = breed(population, breeder, out)
        assert out[size - 1][field] <= most and (not oversized or np.array_equal(out[:size], parent))
        verdicts.add(oversized)
    assert verdicts == {True, False}
    outcome = run("std", max_evaluations=2000, mutation=0.5, **{limit: most})
    assert max(member_model(outcome.population, slot).tree[-1][field] for slot in range(50)) <= most
    assert outcome.counts["oversized"] > 0


def test_the_front_trades_cost_for_error():
    outcome = run("std")
    costs, errors = zip(*((candidate.cost, candidate.rmse) for candidate in outcome.front), strict=True)
    assert costs[0] == 0 and (np.diff(costs) > 0).all() and (np.diff(errors) < 0).all()
    assert outcome.best.rmse == outcome.population.members["error"].min()


def test_a_time_limit_or_ctrl_c_returns_the_best_so_far():
    def interrupt(share):
        if share > 1e-9:
            raise KeyboardInterrupt

    assert run("bc", max_evaluations=10**12, max_time=0.05).best.rmse < math.inf
    outcome = run("bc", replace(noisy_task(), on_progress=interrupt), max_evaluations=10**12)
    assert isinstance(outcome.interruption, KeyboardInterrupt)
    assert outcome.best.rmse < noisy_task().target.std()
