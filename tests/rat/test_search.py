import math
from dataclasses import replace

import numpy as np
import pytest
from engine.reference import features_of, nested, noisy_task, rmse
from rat.experiment import MLRGP, PAPER, gudermannian, run, watched

from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.search.methods import resolve, search
from racegp.search.population import member_model
from racegp.search.rat import ledger, trials
from racegp.search.rat.evolution import Evolution
from racegp.search.rat.referee import make_tournaments
from racegp.search.rat.utility import COPY, CROSSOVER, MUTATION
from racegp.search.task import Task
from racegp.trees.operators import TAG


def evolution_after(generations, task, base=PAPER, **options):
    evolution = Evolution(resolve("rat", base | options), task, lambda: None)
    evolution.select()
    for _ in range(generations):
        evolution.advance()
        evolution.select()
    return evolution


def models_of(population):
    return [member_model(population, slot) for slot in range(len(population.members))]


def summary(outcome):
    return outcome.best.model.tree.tobytes(), outcome.best.rmse, outcome.counts["cases"]


@pytest.mark.parametrize("racing", [True, False])
@pytest.mark.parametrize(("base", "power"), [(PAPER, 1), (MLRGP, 2)])
def test_each_loss_is_the_weighted_error_on_the_first_cases_after_the_block(base, power, racing):
    task = noisy_task(3000, weights=np.linspace(0.1, 3, 3000))
    evolution = evolution_after(2, task, base, racing=racing)
    cases, accounts = evolution.meeting._bench.cases, evolution.meeting.accounts
    inputs, (target, multipliers) = cases.table[:-2].T, cases.table[-2:]
    assert cases.block == (1024 if power == 2 else 0) and np.isfinite(accounts["mean"]).mean() > 0.8
    for model, account in zip(models_of(evolution.population), accounts, strict=True):
        if account["mean"] < math.inf:
            misses, seen = Predictor(model)(inputs) - target, slice(cases.block, cases.block + account["cases"])
            assert account["mean"] == pytest.approx(np.mean((abs(misses) ** power * multipliers)[seen]), rel=1e-9)
            assert racing or seen.stop == 3000
            if cases.block:  # least squares leaves no mean residual on the rows that it was fitted to
                assert np.average(misses[:1024], weights=multipliers[:1024]) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("base", [PAPER, MLRGP])
@pytest.mark.parametrize("rows", [1, 2, 5, 70, 700])
def test_every_entry_of_the_front_has_its_error_on_all_the_rows(base, rows):
    task = noisy_task(rows, weights=np.linspace(0.1, 3, rows))
    outcome = run(task, base)
    for model, error in outcome.front:
        assert error == pytest.approx(rmse(Predictor(model)(task.inputs) - task.target, task.weights), abs=1e-6)
    assert rows < 700 or outcome.best.rmse < task.target.std()


def test_a_leader_that_fails_on_a_row_it_never_saw_is_not_returned():
    x = np.append(np.linspace(1, 2, 20_000), 0)
    task = Task(x[:, None], np.append(1 / x[:-1], 1), 0)
    outcome = run(task, operators=["div"], initial_size=3, crossover=0, mutation=0.01, gamma=0.01)
    favourite = member_model(outcome.population, outcome.population.members["loss"].argmin())
    assert not np.isfinite(Predictor(favourite)(task.inputs)).all()
    assert np.isfinite(Predictor(outcome.best.model)(task.inputs)).all()


def test_racing_spares_most_cases_and_strata_spare_more():
    def cases(**options):
        return sum(run(gudermannian(20_000, seed), max_evaluations=500, **options).counts["cases"] for seed in range(3))

    full, unpaired, paired = cases(racing=False), cases(test="race"), cases()
    assert full > unpaired > paired > 3 * cases(strata=32, clip_spikes=True)
    assert full > 8 * paired


def test_cases_are_counted_once_for_identical_trees():
    outcome = run(watched(500), racing=False, crossover=0, mutation=0)
    assert outcome.counts["evaluations"] == 1100 and outcome.records["cases"].shape == (11, 100)
    assert 100 * 500 <= outcome.counts["cases"] <= 103 * 500  # the founders, and the leaders at the end


@pytest.mark.parametrize("base", [PAPER, MLRGP])
def test_a_seed_decides_the_run_whatever_the_slices_the_memory_the_audit_or_the_watchers(base, monkeypatch):
    expected = summary(run(gudermannian(3000), base))
    assert summary(run(watched(3000), base, audit=1)) == expected
    assert summary(run(replace(gudermannian(3000), seed=1), base)) != expected
    monkeypatch.setattr(trials, "WORK_PER_CALL", 1000)
    monkeypatch.setattr(ledger, "_FIRST_ARENA", 64)
    assert summary(run(gudermannian(3000), base)) == expected


def test_the_audit_counts_winners_that_are_worse_by_more_than_gamma():
    task = gudermannian(500)
    evolution = evolution_after(1, task)
    errors = np.array(
        [abs(Predictor(model)(task.inputs) - task.target).mean() for model in models_of(evolution.population)]
    )
    errors[np.isnan(errors)] = math.inf
    tournaments = make_tournaments(np.random.default_rng(0).integers(0, 100, (300, 2)), np.zeros(300, int), 100)
    tournaments.gammas[:, 1] = 0.1
    expected = (errors[tournaments.entrants[:, 0]] > errors[tournaments.entrants[:, 1]] + 0.1).sum()
    assert evolution.meeting.mistakes([tournaments]) == expected > 50


def test_mistakes_are_rare_and_follow_delta():
    strict, loose = (run(gudermannian(2000), audit=1, delta=delta).counts for delta in (0.01, 0.4))
    assert strict["mistakes"] < 0.03 * strict["audited"] and loose["mistakes"] > 2 * strict["mistakes"]
    assert run(gudermannian(300), audit=1, racing=False).counts["mistakes"] == 0


def test_operations_are_exclusive_and_there_is_a_tournament_for_each_parent():
    outcome = run(watched(100), max_evaluations=3000)
    counts = np.bincount(outcome.records["parents"]["operation"])
    assert counts[CROSSOVER] / 2 + counts[MUTATION] + counts[COPY] == 3000
    assert counts / 3000 == pytest.approx([1.6, 0.1, 0.1], abs=0.04)
    assert outcome.counts["tournaments"] - counts.sum() in range(160, 200)


def test_a_cut_at_a_tag_gets_a_mate_with_a_tag_below_his_root():
    evolution = evolution_after(4, noisy_task(200), MLRGP, population=300, operators=["add", "sin"], point_typing=True)
    parents, matings = models_of(evolution.population), evolution._matings
    evolution.advance()
    at_tag = 0
    for slot in np.flatnonzero(matings.operations == CROSSOVER):
        mother, father = parents[matings.mothers[slot]].tree, parents[matings.fathers[slot]].tree
        child = nested(evolution.population.trees[slot, : evolution.population.members[slot]["size"]])
        if mother[matings.cuts[slot]]["op"] == TAG:
            at_tag += 1
            assert (father[:-1]["op"] == TAG).any() and len(features_of(child)) > 2
        else:
            assert len(features_of(child)) == len(features_of(nested(mother)))
    assert at_tag > 5


def test_children_over_a_limit_are_replaced_and_counted():
    outcome = run(gudermannian(100), max_depth=6, initial_size=5)
    assert max(model.tree[-1]["height"] for model in models_of(outcome.population)) <= 6
    assert outcome.counts["oversized"] > 0


def test_a_long_run_keeps_no_more_leaders_than_a_population():
    assert run(gudermannian(100), population=4, max_evaluations=400).counts["evaluations"] == 404


def test_a_time_limit_or_ctrl_c_returns_the_best_so_far():
    shares = []

    def interrupt(share):
        shares.append(share)
        if len(shares) == 9:
            raise KeyboardInterrupt

    task, settings = noisy_task(), resolve("rat", MLRGP | {"max_evaluations": 10**12})
    assert search("rat", replace(settings, max_time=0.05), task).best.rmse < task.target.std()
    outcome = search("rat", settings, replace(task, on_progress=interrupt))
    assert isinstance(outcome.interruption, KeyboardInterrupt) and outcome.best.rmse < task.target.std()


def test_a_relative_gamma_is_free_of_units():
    task = noisy_task(3000)
    small, large = (run(replace(task, target=task.target * scale), MLRGP) for scale in (2.0**-60, 2.0**60))
    assert small.counts == large.counts and large.best.rmse == small.best.rmse * 2.0**120


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0.5}, "delta = 0.5"),
        ({"copy_gamma": -1}, "copy_gamma = -1"),
        ({"gamma_function": "ranks"}, "gamma_function = 'ranks' .* 'rank'"),
        ({"strata": 5}, "strata = 5"),
        ({"crossover": 0.95}, "crossover and mutation are exclusive"),
        ({"operator_model": "absent.json"}, "operator_model absent.json: No such file"),
        ({"operator_model": {"operator_model": [1], "multi_factor": [2]}}, "one number .* for each term"),
    ],
)
def test_a_bad_setting_is_refused_by_name(options, message):
    with pytest.raises(RaceError, match=message):
        resolve("rat", options)


def test_the_estimator_has_the_method():
    from racegp import RaceRegressor

    task = noisy_task(400)
    model = RaceRegressor(method="rat", max_evaluations=2000, random_state=0).fit(task.inputs, task.target)
    assert model.rmse_ == pytest.approx(rmse(model.predict(task.inputs) - task.target))
    assert model.score(task.inputs, task.target) > 0.9
