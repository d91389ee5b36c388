"""The rational allocation of trials: generational GP in which each individual sees only the cases that it needs."""
