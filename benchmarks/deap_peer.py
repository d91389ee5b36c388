"""The five methods on the paper's stack: DEAP trees, numpy columns and scikit-learn's LinearRegression.

It shares no code with the engine, so it is both the speed to beat and a check on the methods. It wastes nothing that a
careful user of that stack would save: a tree is compiled once, never deep-copied, and scikit-learn's checks are off.
"""

import heapq
import math
import operator
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import sklearn
from deap import gp
from sklearn.linear_model import LinearRegression

METHODS = ("std", "bc", "tc", "ar2", "apgp")
FUNCTIONS = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
FUNCTIONS |= {"sin": np.sin, "cos": np.cos, "neg": np.negative}
MAX_DEPTH, MAX_NODES = 17, 4096


def tag(left, right):
    """The list of the features below a tag."""
    return (left if isinstance(left, list) else [left]) + (right if isinstance(right, list) else [right])


def random_constant():
    return random.randint(1, 100) / 20


class Language:
    """The primitives, and the ways of making and varying tag trees."""

    def __init__(self, columns):
        self.primitives = gp.PrimitiveSet("model", columns)
        for name, function in FUNCTIONS.items():
            self.primitives.addPrimitive(function, function.nin, name)
        self.primitives.addEphemeralConstant("constant", random_constant)
        # The tag is kept out of the set that DEAP's generators draw from.
        self.tag = gp.Primitive("tag", [object, object], object)
        self.primitives.context["tag"] = tag

    def of_size(self, size, may_be_tag=False, root=None):
        if size == 1:
            return gp.genFull(self.primitives, 0, 0)
        choices = self.primitives.primitives[object] + [self.tag] * may_be_tag
        root = root or random.choice([node for node in choices if node.arity < size])
        first = random.randint(1, size - 2) if root.arity == 2 else size - 1
        shares = [first, size - 1 - first][: root.arity]
        return [root, *(node for share in shares for node in self.of_size(share, root is self.tag))]

    def founders(self, count):
        found = {}
        while len(found) < count:
            tree = gp.PrimitiveTree(self.of_size(10, root=self.tag))
            found.setdefault(tuple(node.name for node in tree), tree)
        return list(found.values())

    def tag_tree(self, depth):
        nodes = [self.tag]
        for _ in range(2):
            nested = depth > 1 and random.randrange(len(FUNCTIONS) + 1) == 0
            nodes += self.tag_tree(depth - 1) if nested else gp.genHalfAndHalf(self.primitives, 0, depth - 1)
        return nodes

    def below_tag(self, tree, point):
        unclaimed = 0
        for node in reversed(tree[:point]):
            unclaimed += 1 - node.arity
            if unclaimed <= 0:
                return node is self.tag
        return False

    def crossover(self, mother, father):
        while True:
            cut, graft = random.randrange(1, len(mother)), random.randrange(1, len(father))
            if father[graft] is self.tag and not self.below_tag(mother, cut):
                continue
            if mother[cut] is not self.tag or self.below_tag(father, graft):
                return grafted(mother, cut, father[father.searchSubtree(graft)])

    def mutate(self, tree):
        point = random.randrange(1, len(tree))
        if self.below_tag(tree, point) and random.random() < 0.5:
            return grafted(tree, point, self.tag_tree(random.randint(1, 4)))
        return grafted(tree, point, gp.genHalfAndHalf(self.primitives, 1, 4))


def grafted(tree, point, nodes):
    child = gp.PrimitiveTree(tree)
    child[child.searchSubtree(point)] = nodes
    return child if len(child) <= MAX_NODES and child.height <= MAX_DEPTH else tree


@dataclass
class Member:
    tree: gp.PrimitiveTree
    regression: LinearRegression | None
    features: int
    error: float
    time: float
    solving_time: float  # the part of `time` that least squares took
    loss: float = math.inf


def design_matrix(language, tree, columns):
    features = gp.compile(tree, language.primitives)(*columns)
    matrix = np.empty((len(columns[0]), len(features)), order="F")
    for index, feature in enumerate(features):
        matrix[:, index] = feature
    return matrix


def rmse(regression, matrix, target):
    residuals = matrix @ regression.coef_ + regression.intercept_ - target
    error = math.sqrt(residuals @ residuals / len(target))
    return error if error < math.inf else math.inf


def evaluate(language, tree, columns, target):
    started = time.thread_time()
    with np.errstate(all="ignore"):
        matrix = design_matrix(language, tree, columns)
        evaluated, regression, error = time.thread_time(), None, math.inf
        if np.abs(matrix).max() < 1e150:
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
                # Its default tolerance would drop any feature a million times smaller than another.
                regression = LinearRegression(tol=len(target) * np.finfo(float).eps).fit(matrix, target)
            error = rmse(regression, matrix, target)
    ended = time.thread_time()
    return Member(tree, regression, matrix.shape[1], error, ended - started, ended - evaluated)


class Run:
    """One run of a method. `apgp` races on lanes, as the engine does, and `apgp-threads` on Python's threads."""

    def __init__(self, method, inputs, target, seed, population=500):
        random.seed(seed)
        self.method, self.columns, self.target = method, np.ascontiguousarray(inputs.T), target
        self.language = Language(inputs.shape[1])
        self.members = [self.assess(tree) for tree in self.language.founders(population)]
        self.arrived = self.waited = 0  # `waited` sums the arrivals between each child's breeding and its own

    def assess(self, tree):
        member, rows = evaluate(self.language, tree, self.columns, self.target), len(self.target)
        if self.method != "ar2":
            member.loss = member.error
        elif member.features < rows - 1:
            member.loss = member.error**2 / self.target.var() * (rows - 1) / (rows - member.features - 1)
        return member

    def entrant(self):
        if self.method not in ("bc", "tc"):
            return random.choice(self.members)
        complexity = operator.attrgetter("time") if self.method == "tc" else lambda member: len(member.tree)
        simpler, other = sorted(random.choices(self.members, k=2), key=complexity)
        return simpler if random.random() < 0.7 else other

    def parent(self):
        return min((self.entrant() for _ in range(3)), key=operator.attrgetter("loss")).tree

    def breed(self):
        born, tree = self.arrived, self.parent()
        if random.random() < 0.9:
            tree = self.language.crossover(tree, self.parent())
        if random.random() < 0.1:
            tree = self.language.mutate(tree)
        return born, self.assess(tree)

    def admit(self, born, child):
        self.waited += self.arrived - born
        self.arrived += 1
        victim = max(random.choices(range(len(self.members)), k=5), key=lambda slot: self.members[slot].loss)
        if child.loss < self.members[victim].loss:
            self.members[victim] = child

    def evolve(self, offspring=15_000, concurrency=250):
        if self.method == "apgp-threads":
            self._on_threads(offspring, concurrency)
        else:
            self._on_lanes(offspring, concurrency if self.method == "apgp" else 1)
        return self

    def _on_lanes(self, offspring, lanes):
        racing, now = [], 0.0
        for number in range(offspring):
            born, child = self.breed()
            heapq.heappush(racing, (now + child.time, number, born, child))
            while len(racing) == lanes or (racing and number == offspring - 1):
                now, _, born, child = heapq.heappop(racing)
                self.admit(born, child)

    def _on_threads(self, offspring, threads):
        lock = threading.Lock()

        def one_child(_):
            bred = self.breed()
            with lock:
                self.admit(*bred)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(one_child, range(offspring)))

    def means(self, test_inputs, test_target):
        """The final population's means, as a study's runs.csv has them."""
        columns = np.ascontiguousarray(test_inputs.T)

        def measures(member):
            with np.errstate(all="ignore"):
                matrix = design_matrix(self.language, member.tree, columns)
                test_error = rmse(member.regression, matrix, test_target) if member.regression else math.inf
            return 1 / (1 + member.error), 1 / (1 + test_error), len(member.tree), member.time, member.features

        means = np.mean([measures(member) for member in self.members], axis=0)
        return dict(zip(("train_fitness", "test_fitness", "size", "eval_time", "features"), means, strict=True))
