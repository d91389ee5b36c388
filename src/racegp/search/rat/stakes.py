"""The gamma functions: how much each individual matters to the tournaments of each operation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from racegp.search.racing import critical_value
from racegp.search.rat.referee import Policy
from racegp.search.rat.settings import SearchSettings
from racegp.search.rat.utility import OPERATIONS, TERMS, fit_utility, predict_utility
from racegp.simd import Floats

PLAY_OFF = len(OPERATIONS)  # the purpose of a race that picks a leader rather than a parent
ONLINE_GENERATIONS = 5


def make_policy(settings: SearchSettings) -> Policy:
    functions = np.array([*settings.gamma_functions, "zero" if settings.gamma_function == "zero" else "constant"])
    return Policy(
        settings.test == "brace",
        settings.clip_spikes,
        critical_value(settings.delta),
        settings.relative_gamma,
        settings.chunk,
        float(settings.growth),
        np.where(functions == "zero", 0.0, [*settings.gammas, settings.gamma]),
        np.zeros((len(functions), settings.population)),
        functions == "tournaments",
    )


def ranks(errors: Floats) -> Floats:
    """R / M, which is 1 for the best. Equals share the better rank."""
    return 1 - np.sort(errors).searchsorted(errors) / len(errors)


def reads_members(settings: SearchSettings) -> bool:
    """Whether `set_impacts` has anything to do."""
    return not set(settings.gamma_functions) <= {"zero", "constant", "tournaments"}


def set_impacts(policy: Policy, settings: SearchSettings, members: NDArray[Any], past: Sequence[NDArray[Any]]) -> None:
    """`members` describes this generation as parents, and `past` has the parents of those before."""
    functions = settings.gamma_functions
    for function in set(functions):
        chosen = [operation for operation, name in enumerate(functions) if name == function]
        if function == "rank":
            policy.impacts[chosen] = settings.tournament * members["rank"] ** (settings.tournament - 1)
        elif function == "online":
            recent = np.concatenate([members[:0], *past[-ONLINE_GENERATIONS:]])
            policy.impacts[chosen] = _relative_utility(fit_utility(recent, "operator_model"), members, settings)[chosen]
        elif function in TERMS:
            assert isinstance(settings.operator_model, dict)
            policy.impacts[chosen] = _relative_utility(settings.operator_model[function], members, settings)[chosen]


def _relative_utility(model: Sequence[float] | Floats, members: NDArray[Any], settings: SearchSettings) -> Floats:
    """(operations, members): utility over its mean, in which operations count as often as they are used."""
    parents = np.tile(members, (len(OPERATIONS), 1))
    parents["operation"] = np.arange(len(OPERATIONS))[:, None]
    utility = predict_utility(model, parents.ravel()).reshape(parents.shape) + 1e-12
    return utility / (utility.mean(axis=1) @ settings.shares)
