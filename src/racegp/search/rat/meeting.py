"""One population's races on one order of the cases, run in slices so that they can be stopped."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.evaluation.fitting import make_fitter, make_rows
from racegp.search.population import Population
from racegp.search.rat import trials
from racegp.search.rat.cases import make_cases, new_order, usable_strata
from racegp.search.rat.ledger import clear, enlarged, first_cases, make_ledger
from racegp.search.rat.referee import Policy, Tournaments, make_tournaments
from racegp.search.rat.settings import SearchSettings
from racegp.search.rat.stakes import PLAY_OFF, make_policy, ranks
from racegp.search.rat.utility import PARENT
from racegp.search.task import Task
from racegp.simd import Floats, Integers
from racegp.trees.randomness import random_state

_FITS_PER_CALL = 64
_ROUNDING = 1e-12  # errors that differ by a smaller share are equal to the audit


class Meeting:
    """Call `open` for each population, and then `decide` any number of times: later rounds reuse earlier errors."""

    def __init__(self, settings: SearchSettings, task: Task, on_pause: Callable[[], None]) -> None:
        rows, slots = len(task.target), settings.population
        block = min(settings.fit_rows, rows // 2) if settings.regression else 0
        strata = usable_strata(settings.strata, rows) if settings.racing else 1
        self.policy, self.on_pause = make_policy(settings), on_pause
        self._brace = self.policy._replace(paired=True)
        self.ledger = make_ledger(slots, rows - block, strata)
        self._settings, self._spent = settings, 0
        self._first_cases = first_cases(self.ledger, settings.min_cases if settings.racing else rows)
        self._bench = trials.make_bench(
            make_cases(task, block, strata, settings.error == "squared", random_state(task.seed, 2))
        )
        self._keys, self._places = np.zeros(slots, np.uint64), np.zeros(1 << (2 * slots).bit_length(), np.int64)
        self._no_tournaments = make_tournaments(np.zeros((0, 1), np.int64), np.zeros(0, np.int64), slots)
        self._known: dict[int, float] = {}

    @property
    def cases_spent(self) -> int:
        """Evaluations of one individual on one case so far, those for coefficients included."""
        return self._spent + int(self.ledger.accounts["cases"].sum())

    @property
    def accounts(self) -> NDArray[Any]:
        """For each slot, the `cases` that it has seen and its `mean` error on them."""
        return self.ledger.accounts.take(self.ledger.twins)

    def open(self, population: Population) -> None:
        """Draw a new order, fit the members' coefficients, and queue them for their first cases."""
        self._population, self._count = population, len(population.members)
        new_order(self._bench.cases)
        trials.find_twins(population, self._keys, self._places, self.ledger.twins)
        self._spent += clear(self.ledger, self._count, self._first_cases)
        if self._settings.regression:
            self._fit_block()
        if not self._settings.racing:
            self._evaluate_newcomers()

    def describe(self, generation: int) -> NDArray[Any]:
        """The members as possible parents, judged by the first cases."""
        self._race(self.policy, self._no_tournaments)
        members, (means, diversities) = np.zeros(self._count, PARENT), np.zeros((2, self._count))
        trials.first_impressions(self.ledger, self._first_cases, np.empty(self._first_cases), means, diversities)
        members["rank"], members["diversity"], members["generation"] = ranks(means), diversities, generation
        members["size"] = self._population.members["size"]
        return members

    def decide(self, entrants: Integers, purposes: Integers) -> Tournaments:
        tournaments = make_tournaments(entrants, purposes, self._settings.population)
        self._race(self.policy, tournaments)
        return tournaments

    def play_off(self, entrants: Integers) -> int:
        """The winner of one BRACE among these."""
        tournament = make_tournaments(entrants[None], np.array([PLAY_OFF]), self._settings.population)
        self._race(self._brace, tournament)
        return int(tournament.winners[0])

    def mistakes(self, rounds: list[Tournaments]) -> int:
        """How many winners are, on all the cases, worse than a rival by more than the gamma that settled it."""
        errors, count = self.full_errors(), 0
        for tournaments in rounds:
            bar = (errors[tournaments.entrants] + tournaments.gammas) * (1 + _ROUNDING)
            count += int((errors[tournaments.winners, None] > bar).any(axis=1).sum())
        return count

    def full_errors(self) -> Floats:
        """Each member's mean error on all the cases. It changes nothing, and is not counted as spent."""
        accounts = self.ledger.accounts.copy()
        accounts["wanted"][accounts["wanted"] > 0] = self.ledger.total
        self._evaluate_all(accounts)
        return accounts["mean"][self.ledger.twins]

    def plain_rmse(self, slot: int) -> float:
        """Of a plain tree, on all the rows."""
        accounts, bench = np.zeros_like(self.ledger.accounts[: slot + 1]), self._bench
        accounts["wanted"][slot] = self.ledger.total
        while trials.evaluate_all(
            bench._replace(cases=bench.cases._replace(squared=True)), self._population, accounts, trials.WORK_PER_CALL
        ):
            pass
        return math.sqrt(accounts["mean"][slot])

    def _fit_block(self) -> None:
        cases = self._bench.cases
        block = cases.table[:, : cases.block]
        fitter = make_fitter(make_rows(block[:-2].T, block[-2], block[-1]), False)
        self._spent += cases.block * int(np.count_nonzero(self.ledger.accounts["wanted"]))
        for start in range(0, self._count, _FITS_PER_CALL):
            trials.fit_block(fitter, self._population, self.ledger, start, min(start + _FITS_PER_CALL, self._count))
            self.on_pause()

    def _race(self, policy: Policy, tournaments: Tournaments) -> None:
        while status := trials.race(
            self._bench, self._population, self.ledger, policy, tournaments, trials.WORK_PER_CALL
        ):
            if status == trials.OUT_OF_ROOM:
                self.ledger = enlarged(self.ledger)
            else:
                self.on_pause()

    def _evaluate_all(self, accounts: NDArray[Any]) -> None:
        while trials.evaluate_all(self._bench, self._population, accounts, trials.WORK_PER_CALL):
            self.on_pause()

    def _evaluate_newcomers(self) -> None:
        """A plain tree's error on all the cases does not change, so one from the last generation is not tried again."""
        accounts, keys = self.ledger.accounts, self._keys[: self._count].tolist()
        for slot in np.flatnonzero(accounts["wanted"]):
            if keys[slot] in self._known:
                accounts["cases"][slot], accounts["mean"][slot] = self.ledger.total, self._known[keys[slot]]
                self._spent -= self.ledger.total
        self._evaluate_all(accounts)
        if not self._settings.regression:
            self._known = dict(zip(keys, self.accounts["mean"].tolist(), strict=False))
