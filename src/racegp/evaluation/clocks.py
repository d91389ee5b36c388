"""The cost clock: what evaluating a model would take, from the operator table and the size of its least squares.

The unit is the time of one addition on one row. benchmarks/calibrate.py fits these figures to measured times.
"""

from racegp.jit import inline

# What one of each thing that `work_done` counts costs, in the same order.
UNIT_COSTS = {
    "evaluation": 9600.0,
    "node": 110.0,
    "feature": 1000.0,
    "feature, per row": 3.8,
    "tile of products": 180.0,
    "tile of products, per row": 2.0,
}
_UNIT_COSTS = tuple(UNIT_COSTS.values())


@inline
def work_done(rows: float, nodes: float, features: float, varying: float) -> tuple[float, ...]:
    """The work beside the operators' own, for a model of whose features `varying` are not constant."""
    # The Gram matrix of those and the target is computed in whole tiles of two by four. They stand for solving it too.
    strips = varying // 4 + 1
    tiles = strips * (strips - 1) + varying // 2 + 1 if varying else 0.0
    return 1.0, nodes, features, rows * features, tiles, rows * tiles


@inline
def model_cost(rows: int, nodes: int, operators: float, features: int, varying: int) -> float:
    """`operators` is what the tree's operators cost per row."""
    work, total = work_done(float(rows), float(nodes), float(features), float(varying)), rows * operators
    for kind in range(len(work)):
        total += _UNIT_COSTS[kind] * work[kind]
    return total
