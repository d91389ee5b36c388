"""RAT's generations: draw all the tournaments, race, and breed from the winners."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.search.population import Population, make_population
from racegp.search.rat.breeding import Breeder, Matings, breed
from racegp.search.rat.meeting import Meeting
from racegp.search.rat.referee import Tournaments
from racegp.search.rat.settings import SearchSettings
from racegp.search.rat.stakes import ONLINE_GENERATIONS, reads_members, set_impacts
from racegp.search.rat.utility import CROSSOVER, PARENT
from racegp.search.task import Task
from racegp.simd import Integers
from racegp.trees.generation import RAMP_NODES, distinct_trees, make_grammar
from racegp.trees.nodes import NODE, Tree
from racegp.trees.operators import TAG
from racegp.trees.randomness import random_state


def _blank_population(settings: SearchSettings, slots: int, nodes: int) -> Population:
    population = make_population(slots, nodes)
    population.members["error"] = math.nan  # the error on all the rows is what racing spares
    if not settings.regression:
        population.members["features"], population.coefficients[:, 1] = 1, 1.0
    return population


def _population_of(trees: list[Tree], settings: SearchSettings) -> Population:
    population = _blank_population(settings, len(trees), max(map(len, trees)))
    population.members["size"] = [len(tree) for tree in trees]
    for slot, tree in zip(population.trees.view(np.uint8), trees, strict=True):
        slot[: tree.nbytes] = tree.view(np.uint8)  # numpy copies records field by field
    return population


class Evolution:
    """`select` judges the current population, and `advance` replaces it with its children."""

    def __init__(self, settings: SearchSettings, task: Task, on_pause: Callable[[], None]) -> None:
        self.meeting = Meeting(settings, task, on_pause)
        self.judged: Population | None = None  # the last whose races were finished
        self.leaders: list[Tree] = []
        self.generation = 0
        self.counts = {"evaluations": 0, "oversized": 0, "tournaments": 0}
        self.counts |= {"audited": 0, "mistakes": 0} if settings.audit else {}
        self._settings, self._keeps_records = settings, task.on_generation is not None
        self._describes = settings.racing and (self._keeps_records or reads_members(settings))
        self._cases: list[Integers] = []
        self._parents: list[NDArray[Any]] = []
        self._awaiting, self._their_children = np.zeros(0, PARENT), np.zeros(0, np.int64)
        self._rng, self._thresholds = np.random.default_rng([task.seed, 1]), np.cumsum(settings.shares[:-1])
        grammar, rng = make_grammar(settings.operators, task.inputs.shape[1]), random_state(task.seed)
        self._breeder = Breeder(grammar, rng, settings.max_depth, np.zeros(RAMP_NODES, NODE))
        founders = distinct_trees(grammar, rng, settings.population, settings.initial_size, settings.regression)
        self.population, self._spare = _population_of(founders, settings), _blank_population(settings, 0, 0)

    def select(self) -> None:
        settings, meeting, size = self._settings, self.meeting, self._settings.population
        meeting.open(self.population)
        if self._describes:
            members = meeting.describe(self.generation)
            set_impacts(meeting.policy, settings, members, self._parents)
        operations = self._thresholds.searchsorted(self._rng.random(size), "right")
        crossed = (operations == CROSSOVER).nonzero()[0]
        rounds, cuts = self._hold_tournaments(operations, crossed)
        winners = np.concatenate([tournaments.winners for tournaments in rounds])
        self._matings = Matings(operations, winners[:size], winners[:size].copy(), cuts)
        self._matings.fathers[crossed] = winners[size:]
        wins = np.bincount(winners, minlength=size)
        leader = meeting.play_off(wins.nonzero()[0])
        self.leaders.append(self.population.trees[leader, : self.population.members["size"][leader]].copy())
        if self._describes:
            self._record_parents(members.take(winners), np.concatenate([np.arange(size), crossed]), wins)
        self._record_generation(rounds, winners)
        self.judged = self.population

    def advance(self) -> None:
        # Slots are only as wide as a child can be: far apart, each would cost a page fault and miss the cache.
        settings, widest = self._settings, 2 * int(self.population.members["size"].max()) + RAMP_NODES
        if self._spare.trees.shape[1] < min(widest, settings.max_nodes):
            self._spare = _blank_population(settings, settings.population, min(2 * widest, settings.max_nodes))
        self.counts["oversized"] += breed(self.population, self._matings, self._breeder, self._spare)
        self.population, self._spare = self._spare, self.population
        self.generation += 1

    def race_leaders(self, leaders: list[Tree]) -> int:
        """The place of the BRACE winner among some trees, no more than a population of them."""
        self.meeting.open(_population_of(leaders, self._settings))
        return self.meeting.play_off(np.arange(len(leaders)))

    def records(self) -> dict[str, NDArray[Any]]:
        """`cases` is (generations, members); `parents` lacks the last generation, which has no children."""
        if not self._cases:
            return {}
        return {
            "cases": np.array(self._cases),
            "parents": np.concatenate([np.zeros(0, PARENT), *self._parents], dtype=PARENT),
        }

    def _draw(self, count: int, slots: int) -> Integers:
        return (self._rng.random((count, self._settings.tournament)) * slots).astype(np.int64)

    def _hold_tournaments(self, operations: Integers, crossed: Integers) -> tuple[list[Tournaments], Integers]:
        """One for each child's mother, then one for the father of each of those in `crossed`; and the mothers' cuts."""
        size, cuts = len(operations), np.full(len(operations), -1)
        entrants, purposes = self._draw(size + len(crossed), size), np.concatenate([operations, operations[crossed]])
        if not self._settings.point_typing:
            return [self.meeting.decide(entrants, purposes)], cuts
        first = self.meeting.decide(entrants[:size], operations)
        trees, members, mothers = self.population.trees, self.population.members, first.winners[crossed]
        cuts[crossed] = self._rng.random(len(crossed)) * (members["size"][mothers] - 1)
        at_tag = size + (trees["op"][mothers, cuts[crossed]] == TAG).nonzero()[0]
        with_inner_tag = (members["features"] > 2).nonzero()[0]
        entrants[at_tag] = with_inner_tag[self._draw(len(at_tag), len(with_inner_tag))]
        return [first, self.meeting.decide(entrants[size:], purposes[size:])], cuts

    def _record_parents(self, parents: NDArray[Any], children: Integers, wins: Integers) -> None:
        self._awaiting["child_won"] = wins[self._their_children] > 0
        self._parents.append(self._awaiting)
        parents["operation"] = self._matings.operations[children]
        self._awaiting, self._their_children = parents, children
        if not self._keeps_records:
            del self._parents[:-ONLINE_GENERATIONS]

    def _record_generation(self, rounds: list[Tournaments], winners: Integers) -> None:
        accounts, members = self.meeting.accounts, self.population.members
        members["loss"], members["born"] = accounts["mean"], self.counts["evaluations"] + np.arange(len(members))
        self.counts["evaluations"] += len(members)
        self.counts["tournaments"] += len(winners)
        if self._keeps_records:
            self._cases.append(accounts["cases"].astype(np.int32))
        if self._settings.audit and self.generation % self._settings.audit == 0:
            self.counts["audited"] += len(winners)
            self.counts["mistakes"] += self.meeting.mistakes(rounds)
