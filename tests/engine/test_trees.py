from collections import Counter

import numpy as np
import pytest
from engine.reference import feature_trees, features_of, nested, seeded
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from racegp.search.settings import PAPER_OPERATORS
from racegp.trees.generation import RAMP_NODES, distinct_trees, make_grammar, ramped_tree
from racegp.trees.nodes import MAX_NODES, NODE, combine, join_features, splice, split_features, variable
from racegp.trees.operators import CONSTANT, TAG, VARIABLE
from racegp.trees.randomness import normal, random_state, uniform
from racegp.trees.variation import crossover, mutate

GRAMMAR = make_grammar(PAPER_OPERATORS, 3)


def subtrees(node):
    """In postfix order."""
    return [below for child in node.children for below in subtrees(child)] + [node]


def replaced(node, old, new):
    return new if node is old else node._replace(children=tuple(replaced(kid, old, new) for kid in node.children))


def keeps_tag_rule(node):
    return all(above.name == "tag" or kid.name != "tag" for above in subtrees(node) for kid in above.children)


def test_random_numbers_have_their_distributions_and_streams_differ():
    rng = random_state(0)
    assert stats.kstest([uniform(rng) for _ in range(5000)], "uniform").pvalue > 0.001
    assert stats.kstest([normal(rng) for _ in range(5000)], "norm").pvalue > 0.001
    assert len({uniform(random_state(seed, stream)) for seed in range(3) for stream in range(3)}) == 9


@seeded
@given(st.lists(feature_trees(), min_size=1, max_size=7))
def test_features_come_back_in_order(features):
    tree, expected = join_features(features), list(map(nested, features))
    assert features_of(nested(tree)) == expected == list(map(nested, split_features(tree)))


@seeded
@given(feature_trees(), feature_trees(), st.data())
def test_splicing_replaces_one_subtree_or_says_that_it_does_not_fit(tree, graft, data):
    point, out, root = data.draw(st.integers(0, len(tree) - 1)), np.zeros(MAX_NODES, NODE), nested(tree)
    size = splice(tree, point, graft, out)
    assert nested(out[:size]) == replaced(root, subtrees(root)[point], nested(graft))
    assert splice(tree, point, graft, out[:size]) == size
    assert splice(tree, point, graft, out[: size - 1]) == 0


@pytest.mark.parametrize("tagged", [True, False])
def test_initial_trees_have_the_exact_size_and_differ_in_more_than_constants(tagged):
    trees = distinct_trees(GRAMMAR, random_state(0), 500, 10, tagged)
    assert {(len(tree), nested(tree).name == "tag") for tree in trees} == {(10, tagged)}
    assert len({(*tree["op"], *tree["column"]) for tree in trees}) == 500
    nodes = np.concatenate(trees)
    assert set(nodes["column"][nodes["op"] == VARIABLE]) == {0, 1, 2}
    constants = set(nodes["shift"][nodes["op"] == CONSTANT])
    assert len(constants) > 90 and constants <= {round(0.05 * step, 2) for step in range(1, 101)}


@pytest.mark.parametrize(("operators", "size"), [(["add"], 9), (["sin"], 10)])
def test_a_poor_grammar_still_fills_a_population(operators, size):
    trees = distinct_trees(make_grammar(operators, 1), random_state(0), 300, 10, False)
    assert [len(subtrees(nested(tree))) for tree in trees] == [size] * 300


@pytest.mark.parametrize("tagged", [True, False])
def test_new_subtrees_have_depths_one_to_four(tagged):
    rng, out, heights = random_state(1), np.zeros(RAMP_NODES, NODE), set()
    for _ in range(400):
        tree = out[: ramped_tree(GRAMMAR, rng, tagged, out)]
        assert (nested(tree).name == "tag") == tagged
        heights.add(tree[-1]["height"])
    assert heights == {1, 2, 3, 4}


def test_crossover_is_uniform_over_the_swaps_that_keep_the_tag_rule():
    mother = combine("tag", combine("tag", variable(0), combine("sin", variable(1))), variable(2))
    father = combine("tag", combine("add", variable(3), variable(4)), combine("tag", variable(5), variable(6)))
    one, other = nested(mother), nested(father)
    legal = {
        replaced(one, cut, graft)
        for cut in subtrees(one)[:-1]
        for graft in subtrees(other)[:-1]
        if keeps_tag_rule(replaced(one, cut, graft)) and keeps_tag_rule(replaced(other, graft, cut))
    }
    rng, out = random_state(2), np.zeros(20, NODE)
    children = Counter(nested(out[: crossover(mother, father, rng, out)]) for _ in range(1500))
    assert set(children) == legal
    assert stats.chisquare(list(children.values())).pvalue > 0.001


def test_mutation_grows_tags_half_of_the_time_where_they_are_legal_and_acts_inside_features():
    parent = combine("tag", combine("abs", variable(7)), variable(8))  # two of its three points lie under the tag
    rng, (spare, out) = random_state(3), np.zeros((2, 100), NODE)
    children = [nested(out[: mutate(parent, GRAMMAR, rng, spare, out)]) for _ in range(1500)]
    assert np.mean([len(features_of(child)) > 2 for child in children]) == pytest.approx(1 / 3, abs=0.04)
    inside = [child.children[0].name == "abs" and child.children[1].column == 8 for child in children]
    assert np.mean(inside) == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("tagged", [True, False])
def test_long_lines_of_descent_stay_valid(tagged):
    rng, (spare, out) = random_state(4), np.zeros((2, 80), NODE)
    trees = distinct_trees(GRAMMAR, rng, 7, 10, tagged)
    for step in range(1000):
        parent, mate = trees[step % 7], trees[step % 5]
        size = crossover(parent, mate, rng, out) if step % 3 else mutate(parent, GRAMMAR, rng, spare, out)
        if size:
            trees[step % 7] = out[:size].copy()
            assert (nested(out[:size]).name == "tag") == tagged == (out[:size]["op"] == TAG).any()
