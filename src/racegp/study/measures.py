"""What a cell records of a model, and of a generation. Fitness is 1 / (1 + RMSE), and times are in seconds."""

import numpy as np

MEASURES = ("train_fitness", "test_fitness", "size", "eval_time", "features")
# A measure that a method lacks is NaN.
MEMBER = np.dtype(list(zip(MEASURES, ("f8", "f8", "f4", "f4", "f4"), strict=True)))
# The population's means, and the measures of its fittest member. `eval_time` is the mean of a sample of members.
GENERATION = np.dtype(
    [("generation", "i4")]
    + [(name, "f8") for name in MEASURES]
    + [(f"best_{name}", "f8") for name in MEASURES if name != "eval_time"]
)
