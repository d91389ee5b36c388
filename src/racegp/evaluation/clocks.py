"""The cost clock: what evaluating a model would take, from the operator table and the size of its least squares.

The unit is the time of one addition on one row. benchmarks/calibrate.py fits these figures to measured times.
"""

from racegp.jit import inline

# Per row
FEATURE_COST = 3.0  # copying and standardising a column
PRODUCT_COST = 0.3  # one entry of the Gram matrix
# Per evaluation
NODE_OVERHEAD = 100.0
PRODUCT_OVERHEAD = 30.0
FACTOR_COST = 1.0  # per kept column squared, per column


@inline
def model_cost(rows: int, nodes: int, operators: float, features: int, varying: int, rank: int) -> float:
    """`operators` is the tree's cost per row; of its features, `varying` are not constant and `rank` are kept."""
    products = (varying + 1) * (varying + 2) / 2 if varying else 0.0
    per_row = operators + FEATURE_COST * features + PRODUCT_COST * products
    return rows * per_row + NODE_OVERHEAD * nodes + PRODUCT_OVERHEAD * products + FACTOR_COST * rank * rank * varying
