# The earlier runs behind RAT's operator model. They share no seed with config/rat.yaml, which tests the model.
# src/racegp/search/rat/operator_model.json is a copy of this study's results/rat_pilot/operator_model.json.
name: rat_pilot
seeds: [100, 101, 102, 103, 104, 105, 106, 107, 108, 109]

problems:
  - {name: gudermannian, problem: gudermannian, rows: 1000}
  - {name: pagie1, problem: pagie1, rows: 1000}

methods:
  - {name: plain, method: rat, regression: false, population: 100, max_evaluations: 2500, error: absolute}
  - {name: mlrgp, method: rat, population: 100, max_evaluations: 2500}
