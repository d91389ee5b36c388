import numpy as np
import pytest

from racegp.search.anneal.evidence import weigh_evidence
from racegp.search.anneal.sample import draw_sample
from racegp.search.anneal.target import find_slips
from racegp.search.task import Task


def task_of(rows, seed=0, **more):
    rng = np.random.default_rng(seed)
    return Task(rng.normal(size=(rows, 3)), rng.normal(size=rows), seed, **more)


@pytest.mark.parametrize("most_rows", [None, 50])
def test_order_layout_and_copies_do_not_change_the_sample(most_rows):
    task, order = task_of(200), np.random.default_rng(1).permutation(200)
    sample = draw_sample(task, most_rows)
    shuffled = draw_sample(Task(np.asfortranarray(task.inputs[order]), task.target[order], 0), most_rows)
    np.testing.assert_array_equal(shuffled.inputs, sample.inputs)
    np.testing.assert_array_equal(task.inputs[sample.origins], sample.inputs)
    np.testing.assert_array_equal([sample.low, sample.high], [task.inputs.min(axis=0), task.inputs.max(axis=0)])
    tripled = draw_sample(Task(np.tile(task.inputs, (3, 1)), np.tile(task.target, 3), 0), most_rows and 3 * most_rows)
    np.testing.assert_array_equal(tripled.target, sample.target)
    assert (tripled.weights == 3).all()


def test_every_prefix_is_unbiased_and_a_rare_category_is_in_the_first():
    inputs, target = task_of(5000).inputs, np.random.default_rng(1).lognormal(size=5000)
    inputs[:, 0] = np.arange(5000) < 5
    totals = []
    for seed in range(100):
        sample = draw_sample(Task(inputs, target, seed), 400)
        totals.append([sample.prefix_weights(rows) @ sample.target[:rows] for rows in (100, 400)])
        assert sample.inputs[:100, 0].sum() == 5
    np.testing.assert_allclose(np.mean(totals, axis=0), target.sum(), rtol=0.025)


def rows_worth(task):
    sample = draw_sample(task, None)
    return weigh_evidence(sample, task, sample.target - sample.target.mean()).rows


def test_what_rows_are_worth():
    task, groups = task_of(400), np.arange(400) // 10
    assert rows_worth(task) == pytest.approx(400)
    assert rows_worth(Task(task.inputs[groups], task.target[groups], 0)) == pytest.approx(40)
    assert rows_worth(Task(task.inputs, task.target[groups], 0, groups=groups)) == pytest.approx(40)
    assert rows_worth(Task(task.inputs, task.target, 0, groups=groups, ordered=True)) > 250
    assert rows_worth(Task(task.inputs, task.target.cumsum(), 0, ordered=True)) < 20
    # With few values, equal rows are not copies.
    assert rows_worth(Task(np.sign(task.inputs), np.sign(task.target), 0)) == pytest.approx(400)


def slips_in(target):
    sample = draw_sample(Task(task_of(len(target)).inputs, target, 0), None)
    return sorted(sample.origins[find_slips(sample, sample.target)])


def test_slips_are_found_and_heavy_tails_are_left_alone():
    target = np.random.default_rng(0).normal(50, 10, 300)
    assert slips_in(target) == []
    target[[7, 9]] *= 100
    assert slips_in(target) == [7, 9]
    assert sum(bool(slips_in(np.random.default_rng(seed).pareto(1.2, 300))) for seed in range(200)) <= 3
