# The study of Sambo et al., "Improving the Generalisation of Genetic Programming Models with Evaluation Time and
# Asynchronous Parallel Computing" (GECCO 2021). Nine of its tables are downloaded, unless they are in the folder that
# RACEGP_DATA names.
name: paper
seeds: 30

problems:
  - 1027_ESL
  - 207_autoPrice
  - 522_pm10
  - 547_no2
  - 560_bodyfat
  - 666_rmftsa_ladata
  - 690_visualizing_galaxy
  - boston
  - concrete
  - diabetes

methods:
  - std
  - bc
  - tc
  - ar2
  - {name: apgp100, method: apgp, concurrency: 100}
  - apgp # concurrency 250
  - {name: apgp500, method: apgp, concurrency: 500}
  - anneal # not in the paper: racegp's default search, for comparison
