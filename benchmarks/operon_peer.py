"""Operon at a million evaluations, the peer that the default search is compared with."""

import numpy as np
import sympy
from pyoperon.sklearn import SymbolicRegressor

from benchmarks.measuring import timed
from benchmarks.tables import sympy_nodes


def run_operon(train_x, train_y, test_x, seed):
    """Test predictions, CPU seconds and size in sympy nodes."""
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,sin,square,tanh,constant,variable",
        max_evaluations=1_000_000,
        generations=1_000_000,
        population_size=500,
        tournament_size=3,
        objectives=["r2", "length"],
        optimizer_iterations=5,
        model_selection_criterion="bayesian_information_criterion",
        n_threads=1,
        random_state=seed,
    )
    seconds = timed(model.fit, np.asfortranarray(train_x), train_y)[1]
    formula = sympy.sympify(model.get_model_string(model.model_, 6).replace("^", "**"))
    return model.predict(np.asfortranarray(test_x)), seconds, sympy_nodes(formula)
