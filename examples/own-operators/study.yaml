# racegp study examples/own-operators/study.yaml --cores 2
name: own-operators
seeds: 8
problems: [diabetes, friedman1]

methods:
  - std
  - {name: lexicographic, method: std, selection: "operators.py:lexicographic"}
  - {name: nudge, method: std, variation: "operators.py:cross_and_nudge"}
  - {name: absolute, method: std, loss: "operators.py:absolute_error"}
  - {name: bc, grid: {parsimony_pressure: [0.6, 0.8]}}
  - {name: forest, estimator: sklearn.ensemble.RandomForestRegressor, params: {n_estimators: 100}}

baselines: [std]
