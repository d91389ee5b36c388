"""The steady-state loop, as one worker runs it.

A worker has lanes. A lane breeds from the population as it stands, and its child finishes at the lane's start plus the
child's evaluation time. Children are admitted in order of finishing, and the lane then breeds again. With one lane
this is ordinary steady-state GP.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.fitting import Fitter, Rows, fit_tree, make_fitter
from racegp.jit import inline, kernel
from racegp.native import compare_and_swap, copy_into
from racegp.search.population import Population, make_population, member_tree, read_tree, replace_if_fitter
from racegp.search.steady.plug_ins import PlugIns, make_plug_ins, own_loss, own_selection, own_variation
from racegp.search.steady.selection import Rules, loss_of, make_rules, select_parent, select_victim
from racegp.search.steady.settings import SearchSettings
from racegp.simd import Floats, Integers
from racegp.trees.generation import Grammar, make_grammar
from racegp.trees.nodes import NODE, Tree
from racegp.trees.randomness import Random, random_state, uniform
from racegp.trees.variation import crossover, mutate

# Counters that all workers share. Each has a cache line to itself.
FOUNDED, BRED, ARRIVED, REPLACED, OVERSIZED = range(0, 40, 8)
COUNTERS = 40
_NO_LIMIT = 2**62


class Breeder(NamedTuple):
    grammar: Grammar
    rules: Rules
    rng: Random
    spare: Tree  # three trees' worth
    plug_ins: PlugIns


class Lanes(NamedTuple):
    children: Population
    finish: Floats  # infinite for an idle lane
    clock: NDArray[Any]


class Worker(NamedTuple):
    breeder: Breeder
    fitter: Fitter
    lanes: Lanes


def make_worker(settings: SearchSettings, rows: Rows, seed: int, index: int) -> Worker:
    count = len(range(index, settings.concurrency, settings.workers))
    grammar, spare = make_grammar(settings.operators, len(rows.inputs)), np.zeros((3, settings.max_nodes), NODE)
    clock = np.zeros(1, [("now", "f8"), ("last_time", "f8")])
    rng = random_state(seed, 1 + index)
    return Worker(
        Breeder(grammar, make_rules(settings), rng, spare, make_plug_ins(settings, grammar, rng, rows)),
        make_fitter(rows, settings.clock == "measured"),
        Lanes(make_population(count, settings.max_nodes), np.full(count, math.inf), clock),
    )


@inline
def _claim(counters: Integers, counter: int, limit: int) -> int:
    """Take the next number below `limit` from a shared counter, or -1 if they are all taken."""
    while True:
        number = counters[counter]
        if number >= limit:
            return -1
        if compare_and_swap(counters, counter, number, number + 1):
            return number


@inline
def _parent(members: NDArray[Any], breeder: Breeder) -> int:
    if breeder.plug_ins.selection:
        return own_selection(breeder.plug_ins, members, breeder.rng)
    return select_parent(members, breeder.rules, breeder.rng)


@inline
def _fits(out: Tree, size: int, rules: Rules) -> bool:
    return size > 0 and out[size - 1]["height"] <= rules.max_depth


@kernel
def breed(population: Population, breeder: Breeder, out: Tree) -> tuple[int, bool]:
    """Write a child. Return its size, and whether a step of its making broke a limit and was undone."""
    grammar, rules, rng, spare, plug_ins = breeder
    child, oversized = read_tree(population, _parent(population.members, breeder), spare[0]), False
    if plug_ins.variation or uniform(rng) < rules.crossover:
        mate = read_tree(population, _parent(population.members, breeder), spare[1])
        if plug_ins.variation:
            size = own_variation(plug_ins, (child, mate), grammar, rng, (out, spare[2]))
        else:
            size = crossover(child, mate, rng, spare[2])
        if _fits(spare[2], size, rules):
            child = spare[2][:size]
        else:
            oversized = True
    if not plug_ins.variation and uniform(rng) < rules.mutation:
        size = mutate(child, grammar, rng, spare[1], out)
        if _fits(out, size, rules):
            return size, oversized
        oversized = True
    copy_into(out, child)
    return len(child), oversized


@inline
def _assess(population: Population, slot: int, born: int, worker: Worker) -> None:
    member = population.members[slot]
    fit = fit_tree(worker.fitter, member_tree(population, slot), population.coefficients[slot])
    member["error"], member["time"], member["features"], member["born"] = fit.error, fit.time, fit.features, born
    member["loss"] = loss_of(fit, worker.fitter.rows.real, worker.breeder.rules)
    if worker.breeder.plug_ins.loss:
        member["loss"] = own_loss(worker.breeder.plug_ins, population, slot, worker.fitter)


@inline
def _start_lane(population: Population, counters: Integers, worker: Worker, lane: int, budget: int) -> None:
    number = _claim(counters, BRED, budget)
    if number < 0:
        return
    children, finish, clock = worker.lanes.children, worker.lanes.finish, worker.lanes.clock[0]
    children.members[lane]["size"], oversized = breed(population, worker.breeder, children.trees[lane])
    if oversized:
        _claim(counters, OVERSIZED, _NO_LIMIT)
    _assess(children, lane, len(population.members) + number, worker)
    time = children.members[lane]["time"]
    finish[lane] = clock["now"] + (time if worker.breeder.rules.own_delays else clock["last_time"])
    clock["last_time"] = time


@inline
def _first_to_finish(finish: Floats) -> int:
    first, soonest = 0, finish[0]
    for lane in range(1, len(finish)):
        if finish[lane] < soonest:
            first, soonest = lane, finish[lane]
    return first


@kernel
def advance(population: Population, counters: Integers, worker: Worker, limits: tuple[int, int, int]) -> None:
    """Work until the shared counters reach their limits: founders assessed, children bred, and children arrived.

    A child arrives only when every lane is busy or the last child has been bred, so the result does not depend on
    where a run is cut into slices.
    """
    founders, budget, arrivals = limits
    children, finish, clock = worker.lanes
    slot = _claim(counters, FOUNDED, founders)
    while slot >= 0:
        _assess(population, slot, slot, worker)
        slot = _claim(counters, FOUNDED, founders)
    for lane in range(len(finish)):
        if finish[lane] == math.inf:
            _start_lane(population, counters, worker, lane, budget)
    while True:
        lane = _first_to_finish(finish)
        if finish[lane] == math.inf or _claim(counters, ARRIVED, arrivals) < 0:
            return
        clock[0]["now"], finish[lane] = finish[lane], math.inf
        victim = select_victim(population.members, worker.breeder.rules, worker.breeder.rng)
        if replace_if_fitter(population, victim, children, lane):
            _claim(counters, REPLACED, _NO_LIMIT)
        _start_lane(population, counters, worker, lane, budget)
