import json
from dataclasses import asdict

import numpy as np
import pytest
from rat.experiment import PAPER, gudermannian, run, watched
from scipy import special

from racegp.errors import RaceError
from racegp.evaluation.prediction import Predictor
from racegp.search.methods import resolve, settings_class
from racegp.search.population import member_model
from racegp.search.rat.evolution import Evolution
from racegp.search.rat.stakes import make_policy, ranks, set_impacts
from racegp.search.rat.utility import PARENT, SHIPPED_MODEL, fit_utility, predict_utility, read_coefficients

TRUTH = [-1, -2, -3, 1.5, 2, 5, 0.2, -0.3, 1]


def parents_of(coefficients, count=40_000):
    rng, parents = np.random.default_rng(0), np.zeros(count, PARENT)
    parents["rank"], parents["diversity"] = rng.random((2, count))
    parents["operation"], parents["generation"], parents["size"] = rng.integers([0, 0, 1], [3, 25, 99], (count, 3)).T
    c, operation = np.array(coefficients), parents["operation"]
    scores = c[operation] + c[3 + operation] * parents["rank"] + c[6] * np.log(1 + parents["generation"])
    chances = special.expit(scores + c[7] * np.log(parents["size"]) + c[8] * parents["diversity"])
    parents["child_won"] = rng.random(count) < chances
    return parents, chances


def impacts_of(members, past=(), **options):
    settings = resolve("rat", {"population": len(members)} | options)
    policy = make_policy(settings)
    set_impacts(policy, settings, members, list(past))
    return policy.impacts


def test_the_regression_recovers_known_coefficients():
    parents, chances = parents_of(TRUTH)
    assert predict_utility(TRUTH, parents) == pytest.approx(chances, abs=1e-6)
    assert fit_utility(parents, "multi_factor") == pytest.approx(TRUTH, abs=0.2)
    parents["child_won"] = True
    assert np.isfinite(fit_utility(parents[:50], "operator_model")).all()


def test_the_rank_function_is_equation_13():
    members = np.zeros(4, PARENT)
    members["rank"] = ranks(np.array([0.3, np.inf, 0.1, 0.3]))
    impacts = impacts_of(members, mutation_gamma_function="rank", tournament=3)
    assert impacts[1] == pytest.approx(3 * (np.array([3, 1, 4, 3]) / 4) ** 2) and not impacts[[0, 2, 3]].any()


@pytest.mark.parametrize("function", ["operator_model", "multi_factor", "online"])
def test_a_models_impact_is_utility_over_mean_utility(function):
    history, members = parents_of(TRUTH, 3000)[0], parents_of(TRUTH, 30)[0]
    stale = history.copy()
    stale["child_won"] ^= True
    model = read_coefficients(SHIPPED_MODEL).get(function) or fit_utility(history, "operator_model")
    utility = np.zeros((3, 30))
    for operation in range(3):
        members["operation"] = operation
        utility[operation] = predict_utility(model, members)
    impacts = impacts_of(members, [stale, *np.split(history, 5)], gamma_function=function)
    assert impacts[:3] == pytest.approx(utility / np.average(utility.mean(axis=1), weights=[8, 1, 1]))


def test_with_no_past_the_online_model_values_all_alike():
    assert impacts_of(parents_of(TRUTH, 9)[0], gamma_function="online")[:3] == pytest.approx(np.ones((3, 9)))


def test_every_function_asks_for_more_cases_than_its_constant_and_zero_for_most():
    functions = ["constant", "rank", "tournaments", "operator_model", "online", "multi_factor", "zero"]
    cases = [
        run(gudermannian(5000), max_evaluations=0, population=300, gamma=0.2, gamma_function=function).counts["cases"]
        for function in functions
    ]
    assert cases[0] < min(cases[1:-1]) and max(cases[1:-1]) < cases[-1]


def test_the_online_model_does_not_need_a_watcher():
    assert run(watched(900), gamma_function="online").counts == run(gudermannian(900), gamma_function="online").counts


def test_records_tell_what_was_known_of_each_parent_and_whether_its_child_won():
    evolution = Evolution(resolve("rat", PAPER), watched(400), lambda: None)
    evolution.select()
    matings, (x, target, _) = evolution._matings, evolution.meeting._bench.cases.table[:, :20]
    errors = abs(
        np.array([Predictor(member_model(evolution.population, slot))(x[:, None]) for slot in range(100)]) - target
    )
    means = np.nan_to_num(errors.mean(axis=1), nan=np.inf)
    profiles = errors / errors.sum(axis=1, keepdims=True)
    diversity = abs(profiles - profiles[means < np.inf].mean(axis=0)).sum(axis=1) / 2
    evolution.advance()
    evolution.select()
    mothers, later = evolution.records()["parents"][:100], evolution._matings
    assert mothers["rank"] == pytest.approx([(means >= means[slot]).mean() for slot in matings.mothers], abs=0.011)
    assert mothers["diversity"] == pytest.approx(diversity[matings.mothers], abs=1e-6)
    assert (mothers["operation"] == matings.operations).all() and not mothers["generation"].any()
    assert set(np.flatnonzero(mothers["child_won"])) == {*later.mothers, *later.fathers}


def test_a_models_file_becomes_numbers_in_the_settings(tmp_path):
    path, stored = tmp_path / "model.json", json.loads(SHIPPED_MODEL.read_text())
    stored["models"]["operator_model"]["copy"] = 1.25
    path.write_text(json.dumps(stored))
    settings = resolve("rat", {"gamma_function": "operator_model", "operator_model": str(path)})
    assert settings.operator_model["operator_model"][2] == 1.25
    assert settings_class("rat")(**asdict(settings)) == settings
    for damaged, message in (
        (stored | {"version": 99}, "newer"),
        ({"version": 1}, "lacks 'models'"),
        ([], "model.json"),
    ):
        path.write_text(json.dumps(damaged))
        with pytest.raises(RaceError, match=message):
            resolve("rat", {"operator_model": str(path)})
