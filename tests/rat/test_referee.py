"""The compiled race against the same rules in plain Python, on errors that are given rather than computed."""

import math

import numpy as np
import pytest
from engine.reference import seeded
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from racegp.search.methods import resolve
from racegp.search.rat.cases import draw, make_cases, new_order, shuffled_rows, usable_strata
from racegp.search.rat.ledger import clear, credit, differences, enlarged, first_cases, make_ledger, reserve
from racegp.search.rat.referee import make_tournaments, review
from racegp.search.rat.stakes import make_policy
from racegp.search.task import Task
from racegp.trees.randomness import random_state

LITERAL = {"strata": 1, "clip_spikes": False, "relative_gamma": False, "growth": 0, "chunk": 7}


def serve(ledger, errors):
    for slot, account in enumerate(ledger.accounts):
        start, stop = account["cases"], account["wanted"]
        if start < stop:
            while not reserve(ledger, slot):
                ledger = enlarged(ledger)
            ledger.arena[account["start"] :][start:stop] = errors[slot, start:stop]
            credit(account, errors[slot, start:stop].copy(), int(stop - start))
    return ledger


def race(errors, entrants, purposes=None, **options):
    """The tournaments and the ledger at the end. `errors` is (individuals, cases)."""
    settings, entrants = resolve("rat", LITERAL | {"population": len(errors)} | options), np.array(entrants)
    ledger, policy = make_ledger(len(errors), errors.shape[1], settings.strata), make_policy(settings)
    tournaments = make_tournaments(entrants, np.array(purposes or [0] * len(entrants)), len(errors))
    clear(ledger, len(errors), first_cases(ledger, settings.min_cases))
    while not review(ledger := serve(ledger, errors), policy, tournaments):
        pass
    return tournaments, ledger


def slow_race(errors, entrants, gamma, paired):
    total, z = errors.shape[1], stats.norm.isf(0.01)
    seen, leaders, closed = [20] * len(errors), [0] * len(entrants), [set() for _ in entrants]

    def gap_and_variance(one, other):
        if paired:
            common = min(seen[one], seen[other])
            d = errors[one, :common] - errors[other, :common]
            return d.mean(), d.var(ddof=1) / common
        a, b = errors[one, : seen[one]], errors[other, : seen[other]]
        return a.mean() - b.mean(), a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b)

    while any(len(done) < len(row) - 1 for done, row in zip(closed, entrants, strict=True)):
        wanted = list(seen)
        for index, row in enumerate(entrants):
            former = leaders[index]
            for place in range(len(row)) if len(closed[index]) < len(row) - 1 else ():
                if place not in closed[index] and gap_and_variance(row[place], row[leaders[index]])[0] < 0:
                    leaders[index] = place
            if leaders[index] != former:
                closed[index] = set()
            leader = row[leaders[index]]
            for place in set(range(len(row))) - closed[index] - {leaders[index]}:
                (gap, variance), common = gap_and_variance(row[place], leader), min(seen[row[place]], seen[leader])
                if row[place] == leader or (gap >= 0 if common == total else gap + gamma > z * math.sqrt(variance)):
                    closed[index].add(place)
                else:
                    for one in (row[place], leader):
                        wanted[one] = max(wanted[one], min(common + 7, total))
        seen = wanted
    return [row[leader] for row, leader in zip(entrants, leaders, strict=True)], seen


@seeded
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.05]), st.sampled_from(["brace", "race"]))
def test_winners_and_cases_are_those_of_the_rules(seed, gamma, test):
    rng = np.random.default_rng(seed)
    errors = rng.uniform(0, 1, 150) + rng.uniform(0, 1, (8, 150)) + rng.uniform(0, 0.25, (8, 1))
    entrants = rng.integers(0, 8, (5, 3))
    tournaments, ledger = race(errors, entrants, gamma=gamma, test=test)
    assert (list(tournaments.winners), list(ledger.accounts["cases"])) == slow_race(
        errors, entrants, gamma, test == "brace"
    )
    assert list(tournaments.standing) == list(np.bincount(tournaments.winners, minlength=8))


def test_an_individual_that_left_rejoins_when_a_new_leader_unsettles_it():
    wobble, errors = np.tile([1.0, -1.0], 100), np.full((3, 200), 5.0)
    errors[1] += 0.1  # exactly behind the first leader, so it leaves at once
    errors[2] += wobble + np.where(np.arange(200) < 20, 0.01, -0.2)  # takes the lead later
    assert race(errors, [[0, 1]], gamma=0)[1].accounts["cases"][1] == 20
    tournaments, ledger = race(errors, [[0, 1, 2]], gamma=0)
    assert tournaments.winners == [2] and ledger.accounts["cases"][1] > 50


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e200])
def test_a_winner_that_fails_on_a_later_case_loses_tournaments_that_it_had_won(bad):
    errors = np.ones((3, 200))
    errors[1], errors[2], errors[0, 100] = 3, 1 + np.tile([1.0, -1.0], 100), bad
    tournaments, ledger = race(errors, [[0, 1], [0, 2], [0, 0]], gamma=0)
    assert list(tournaments.winners) == [1, 2, 0] and ledger.accounts["cases"].max() < 110


def test_each_operation_has_its_own_gamma_which_can_be_relative_or_shared_out():
    errors = np.array([[2.0], [3.0], [4.0]]) * np.ones(50)

    def gammas(**options):
        return list(race(errors, [[0, 1], [0, 1], [0, 2]], [0, 1, 2], gamma=0.6, **options)[0].gammas[:, 1])

    assert gammas(mutation_gamma=0.1, copy_gamma_function="zero") == [0.6, 0.1, 0]
    assert gammas(relative_gamma=True) == [1.2] * 3
    # Equation 15. The leader is in three tournaments; its first rival is in two, and then has lost one of them.
    assert gammas(gamma_function="tournaments") == pytest.approx(
        [0.6 / (1 + 5 / 2), 0.6 / (1 + 4 / 2), 0.6 / (1 + 4 / 2)]
    )


def test_clipping_ends_a_race_against_a_pole_and_never_one_against_a_better_model():
    errors = np.ones((2, 4000))
    errors[1], errors[1, 3] = 2, 1e9
    assert race(errors, [[0, 1]])[1].accounts["cases"][1] == 4000
    assert race(errors, [[0, 1]], clip_spikes=True)[1].accounts["cases"][1] == 20
    errors[1], errors[1, 3] = 0.5, 1000
    assert race(errors, [[0, 1]], clip_spikes=True)[0].winners == [1]


@pytest.mark.parametrize("strata", [1, 8, 32])
def test_the_variance_that_brace_uses_is_that_of_the_mean_over_orders(strata):
    rng = np.random.default_rng(0)
    target = rng.normal(size=8000)
    errors, means, variances = np.array([9 + target + rng.normal(0, 0.3, 8000), np.zeros(8000)]), [], []
    cases = make_cases(Task(errors[:1].T, target, 0), 0, strata, False, random_state(0))
    for _ in range(500):
        new_order(cases)
        draw(cases, 256)
        ledger, errors[0] = make_ledger(2, 8000, strata), cases.table[0, :8000]
        clear(ledger, 2, 96)
        differences(ledger := serve(ledger, errors), 0, 1)
        ledger.accounts["wanted"] = 256
        sample = differences(serve(ledger, errors), 0, 1)
        means.append(sample.mean)
        variances.append(sample.scatter / 255 / 256)
    assert np.mean(means) == pytest.approx(errors[0].mean(), abs=4 * np.std(means) / math.sqrt(500))
    assert np.mean(variances) == pytest.approx(np.var(means), rel=0.2)
    assert (np.var(means) < 0.2 / 256) == (strata > 1)


@seeded
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=400), st.sampled_from([1, 8, 64]), st.integers(0, 40))
def test_every_order_keeps_rows_whole_and_each_stratum_in_its_places(values, strata, block):
    target, rows = np.array(values, float), len(values)
    assert sorted(shuffled_rows(target, strata, random_state(1))) == list(range(rows))
    task, block = Task(np.arange(rows)[:, None] * 1.0, target, 0, np.arange(rows) + 1.0), min(block, rows // 2)
    cases = make_cases(task, block, strata, True, random_state(0))
    for _ in range(2):
        new_order(cases)
        draw(cases, rows - block)
    numbers, targets, multipliers = cases.table[:, :rows]
    assert sorted(numbers) == list(range(rows)) and (targets == target[numbers.astype(int)]).all()
    np.testing.assert_allclose(multipliers, (numbers + 1) / task.weights.mean())
    assert list(
        np.concatenate([np.sort(targets[first::strata]) for first in 5 * np.arange(strata) % strata])
    ) == sorted(values)


def test_small_tables_get_fewer_strata_or_none():
    assert [usable_strata(64, rows) for rows in (1, 127, 128, 1000, 1024, 10**6)] == [1, 1, 8, 32, 64, 64]
