"""Settings of the steady-state loop. The defaults are the paper's."""

from dataclasses import dataclass
from typing import Literal

from racegp.native import HAS_THREAD_CLOCK
from racegp.search.settings import Settings, setting
from racegp.trees.nodes import MAX_HEIGHT, MAX_NODES


@dataclass(frozen=True)
class SearchSettings(Settings):
    max_evaluations: int = setting(15_000, "Offspring after the initial population", ge=0, le=10**15)
    population: int = setting(500, "Members; as many offspring are one generation", ge=2, le=100_000)
    regression: bool = setting(True, "Tag trees with least squares, or plain trees")
    parsimony: Literal["none", "size", "time"] = setting("none", "What the double tournament's first round compares")
    fitness: Literal["rmse", "adjusted_r2"] = setting("rmse", "What selection and replacement compare")
    clock: Literal["cost", "measured"] = setting("cost", "How evaluation time is read")
    concurrency: int = setting(1, "Children being evaluated at once", ge=1, le=100_000)
    delays: Literal["own", "others"] = setting("own", "Whose evaluation time a child waits for; others is a control")
    tournament: int = setting(3, "Entrants in a selection tournament", ge=1, le=1000)
    replacement_tournament: int = setting(5, "Members of whom a child may replace the worst", ge=1, le=1000)
    parsimony_pressure: float = setting(0.7, "Chance that the simpler of two wins a parsimony round", ge=0, le=1)
    crossover: float = setting(0.9, "Chance of crossover", ge=0, le=1)
    mutation: float = setting(0.1, "Chance of mutation, drawn independently", ge=0, le=1)
    initial_size: int = setting(10, "Nodes in each initial tree", ge=3, le=MAX_HEIGHT)
    max_depth: int = setting(17, "A deeper child is replaced by its parent", ge=1, le=MAX_HEIGHT)
    max_nodes: int = setting(MAX_NODES, "A larger child is replaced by its parent", ge=MAX_HEIGHT, le=MAX_NODES)
    selection: str | None = setting(None, "Your own, as file.py:function, in place of the tournament")
    variation: str | None = setting(None, "Your own, as file.py:function, in place of crossover and mutation")
    loss: str | None = setting(None, "Your own fitness function, as file.py:function; lower is fitter")

    def __post_init__(self) -> None:
        if self.selection and self.parsimony != "none":
            raise ValueError("your own selection takes the place of the parsimony round; start from std or apgp")
        if self.clock == "measured" and not HAS_THREAD_CLOCK:
            raise ValueError("this system cannot time a thread finely enough for the measured clock; use cost")
        if self.workers > self.concurrency:
            raise ValueError(f"{self.workers} workers need a concurrency of at least {self.workers}")
