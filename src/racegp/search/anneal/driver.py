"""The default search from end to end."""

import math
from contextlib import closing
from dataclasses import replace
from functools import partial

from racegp.errors import RaceError
from racegp.search.anneal.arena import best_of
from racegp.search.anneal.consensus import agree
from racegp.search.anneal.crew import Crew
from racegp.search.anneal.exploration import explore, refine
from racegp.search.anneal.finish import finish
from racegp.search.anneal.laws import LAW_EVALUATIONS, hints_at_law, seek_law
from racegp.search.anneal.sample import draw_sample, rows_left_out
from racegp.search.anneal.settings import SearchSettings
from racegp.search.task import Outcome, Task, mean_candidate

RACING_ROWS = 3000  # `racing="auto"` races on tables with more rows than this
TOP_RUNG = 2**15
EVALUATIONS = 150_000


def default_budget(rows: int, columns: int) -> int:
    """More rows support more terms, and more columns take longer to look through."""
    return int(EVALUATIONS * min(max(1, rows / 1000), 2.5) * math.sqrt(max(1, columns / 100)))


def run(settings: SearchSettings, task: Task) -> Outcome:
    rows, columns = task.inputs.shape
    if settings.target_scale == "log" and task.target.min() <= 0:
        raise RaceError(f"A log scale needs a positive target, and this one goes down to {task.target.min():g}.")
    if settings.racing == "auto":
        settings = replace(settings, racing=rows > RACING_ROWS)
    sample = draw_sample(task, max(TOP_RUNG // 4, min(TOP_RUNG, 2**23 // max(columns, 1))) if settings.racing else None)
    if len(sample.target) < 3 or sample.target.min() == sample.target.max() or not (sample.high > sample.low).any():
        return Outcome([mean_candidate(task)], 0, {"evaluations": 0, "cases": 0})
    if len(sample.target) <= RACING_ROWS < rows:  # mostly copies
        settings = replace(settings, racing=False)
    budget = settings.max_evaluations or default_budget(len(sample.target), columns)

    with closing(Crew(settings, task)) as crew:
        problem, runs = explore(crew, settings, task, sample, int(0.65 * budget))
        drafts, law, agreed = runs, None, None
        with crew.interruptible():
            if not crew.stopped and hints_at_law(problem, best_of(runs)):
                law_budget = budget // 4 if settings.max_evaluations else LAW_EVALUATIONS
                law = seek_law(crew, problem, best_of(runs), law_budget)
            if not crew.stopped and not law:
                problem, runs = refine(crew, settings, task, problem, runs, budget // 4)
            if not crew.stopped and not law and best_of(runs).features and len(sample.target) <= RACING_ROWS:
                agreed = agree(crew, task, problem, runs, budget // 10)

    arena, choice = law or agreed or (problem.arena, best_of(runs))
    outliers = rows_left_out(task, sample, problem.sample)
    finishing, finished = partial(finish, task, problem, [drafts, runs], arena, choice, outliers), None
    with crew.interruptible():
        finished = finishing()
    front, chosen = finished or finishing()  # an interruption this late must not lose the search
    return Outcome(front, chosen, crew.counts, outliers=outliers, interruption=crew.interruption)
