# A study runs every method on every problem once for each seed.
#   racegp study study.yaml --cores 2     runs what is missing, and writes results/mine/report.html
#   racegp status study.yaml              shows what is done, missing and failed
name: mine

# The seed draws the training and test rows, which are the same for every method. A number n means 0 to n - 1.
seeds: 10

problems:
  - diabetes
  - {name: friedman1, rows: 400}
  # Your own table: delimited text, a workbook or Parquet, with its path from this file.
  # - {name: plant, path: plant.csv, target: yield}
  # Keep each batch on one side of the split, or test on the last rows:
  # - {name: batches, path: plant.csv, target: yield, group: batch}
  # - {name: later, path: plant.csv, target: yield, ordered: true, drop: [operator]}

methods:
  # Presets: anneal, std, bc, tc, ar2, apgp, rat.
  - anneal
  - std
  # A preset with other settings:
  - {name: apgp100, method: apgp, concurrency: 100}
  # One method for each combination of values:
  # - {name: bc, grid: {parsimony_pressure: [0.6, 0.8], tournament: [3, 5]}}
  # Any scikit-learn regressor:
  # - {name: forest, estimator: sklearn.ensemble.RandomForestRegressor, params: {n_estimators: 200}}
  # Your own selection, variation or loss, compiled into the loop:
  # - {name: mine, method: std, selection: "operators.py:my_selection"}

# The methods that the others are compared with.
baselines: [std]

# Only for `racegp study study.yaml --partition P --account A`: how many jobs, and what one cell may need.
# cluster: {batches: 40, cell_seconds: 30, cell_memory_mb: 1500}
