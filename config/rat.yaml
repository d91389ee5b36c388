# The experiment of Teller and Andre, "Automatically Choosing the Number of Fitness Cases: The Rational Allocation of
# Trials" (1997), with every gamma function of its section 7.2. It needs no network. See docs/rat.md.
name: rat
seeds: 30

problems:
  - {name: rows100, problem: gudermannian, rows: 100, test_rows: 10000}
  - {name: rows1000, problem: gudermannian, rows: 1000, test_rows: 10000}
  - {name: rows10000, problem: gudermannian, rows: 10000, test_rows: 10000}
  - {name: rows100000, problem: gudermannian, rows: 100000, test_rows: 10000}

baselines: [full]

methods:
  # Timed: the paper's RAT; no racing; and racegp's RAT, which adds strata and clips spikes.
  - &paper
    name: paper
    method: rat
    regression: false
    population: 100
    max_evaluations: 2500
    tournament: 5
    error: absolute
    delta: 0.01
    gamma: 0.001
    relative_gamma: false
    min_cases: 20
    strata: 1
    clip_spikes: false
  - {<<: *paper, name: full, racing: false}
  - &rat {<<: *paper, name: rat, strata: 64, clip_spikes: true}

  # Audited: every fifth generation is also evaluated in full, so their times mean nothing. `brace` repeats `paper`.
  - {<<: *rat, name: rat_audited, audit: 5}
  - &brace {<<: *paper, name: brace, audit: 5}
  - {<<: *brace, name: race, test: race}
  - {<<: *brace, name: zero, gamma_function: zero}
  - {<<: *brace, name: rank, gamma_function: rank}
  - {<<: *brace, name: tournaments, gamma_function: tournaments}
  - {<<: *brace, name: operator_model, gamma_function: operator_model}
  - {<<: *brace, name: online, gamma_function: online}
  - {<<: *brace, name: multi_factor, gamma_function: multi_factor}
