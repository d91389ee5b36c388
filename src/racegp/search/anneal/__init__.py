"""The default search: simulated annealing of one model, a feature at a time, with evaluation time as the penalty."""
