"""Settings of RAT. The defaults suit users' tables; config/rat.yaml has the paper's."""

# ruff: noqa: RUF009

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from racegp.search.rat.utility import OPERATIONS, SHIPPED_MODEL, TERMS, read_coefficients
from racegp.search.settings import Settings, setting
from racegp.trees.nodes import MAX_HEIGHT, MAX_NODES

GammaFunction = Literal["zero", "constant", "rank", "tournaments", "operator_model", "online", "multi_factor"]


@dataclass(frozen=True)
class SearchSettings(Settings):
    max_evaluations: int = setting(15_000, "Offspring after the initial population", ge=0, le=10**15)
    population: int = setting(500, "Members of each generation", ge=2, le=100_000)
    regression: bool = setting(True, "Tag trees with least squares, or plain trees")
    fit_rows: int = setting(1024, "Rows on which coefficients are fitted, at most half of all", ge=1, le=10**9)
    error: Literal["squared", "absolute"] = setting("squared", "The error on one case")
    tournament: int = setting(5, "Entrants in a tournament", ge=1, le=1000)
    crossover: float = setting(0.8, "Share of children made by crossover", ge=0, le=1)
    mutation: float = setting(0.1, "Share made by mutation; the rest are copies", ge=0, le=1)
    point_typing: bool = setting(False, "Race for mates in a second round, among those that suit the cut")
    initial_size: int = setting(10, "Nodes in each initial tree", ge=3, le=MAX_HEIGHT)
    max_depth: int = setting(17, "A deeper child is replaced by its parent", ge=1, le=MAX_HEIGHT)
    max_nodes: int = setting(MAX_NODES, "A larger child is replaced by its parent", ge=MAX_HEIGHT, le=MAX_NODES)

    racing: Literal["auto"] | bool = setting(True, "Race, or evaluate everyone on every case")
    test: Literal["brace", "race"] = setting("brace", "Compare errors case by case, or unpaired")
    strata: Literal[1, 8, 16, 32, 64, 128] = setting(64, "Draw cases evenly from this many ranges of the target")
    clip_spikes: bool = setting(True, "Also settle a rival that is behind even with its largest errors cut down")
    delta: float = setting(0.01, "The chance of a mistake that one test accepts", gt=0, lt=0.5)
    min_cases: int = setting(20, "Cases that everyone sees (T_min)", ge=2, le=10**6)
    chunk: int = setting(8, "Fewest cases between two tests (C)", ge=1, le=10**9)
    growth: float = setting(0.25, "A chunk is at least about this share of the cases seen", ge=0, le=10)
    audit: int = setting(0, "Evaluate every n-th generation in full too, and count the race's mistakes", ge=0)

    gamma: float = setting(0.02, "The difference in error that is not worth more cases (c)", ge=0)
    relative_gamma: bool = setting(True, "Gamma is a share of the leader's error, or in the error's units")
    gamma_function: GammaFunction = setting("constant", "How gamma varies with what is at stake")
    crossover_gamma: float | None = setting(None, "Gamma for the parents of a crossover", ge=0)
    mutation_gamma: float | None = setting(None, "Gamma for the parent of a mutation", ge=0)
    copy_gamma: float | None = setting(None, "Gamma for the parent of a copy", ge=0)
    crossover_gamma_function: GammaFunction | None = setting(None, "Gamma function for the parents of a crossover")
    mutation_gamma_function: GammaFunction | None = setting(None, "Gamma function for the parent of a mutation")
    copy_gamma_function: GammaFunction | None = setting(None, "Gamma function for the parent of a copy")
    operator_model: str | dict[str, tuple[float, ...]] | None = setting(
        None, "A study's operator_model.json; by default the one that comes with racegp"
    )

    def __post_init__(self) -> None:
        if self.crossover + self.mutation > 1 + 1e-12:
            raise ValueError("crossover and mutation are exclusive, so their shares cannot add up to more than 1")
        # The numbers take the place of the file's name, so that a study's key follows its content.
        if self.operator_model is not None or TERMS.keys() & set(self.gamma_functions):
            source = self.operator_model or SHIPPED_MODEL
            object.__setattr__(
                self, "operator_model", read_coefficients(Path(source) if isinstance(source, str) else source)
            )

    @cached_property
    def gamma_functions(self) -> list[str]:
        """For each operation."""
        return [getattr(self, f"{name}_gamma_function") or self.gamma_function for name in OPERATIONS]

    @property
    def gammas(self) -> list[float]:
        """The constant c for each operation."""
        own = [getattr(self, f"{name}_gamma") for name in OPERATIONS]
        return [self.gamma if gamma is None else gamma for gamma in own]

    @property
    def shares(self) -> list[float]:
        """Of the children that each operation makes."""
        return [self.crossover, self.mutation, max(0.0, 1 - self.crossover - self.mutation)]
