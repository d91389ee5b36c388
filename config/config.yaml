# The default study. It needs no network. config/README.md lists every key.
name: default
seeds: 10

problems:
  - diabetes
  - friedman1
  - {name: pagie1, noise: 0.01}

methods: [std, bc, tc, ar2, apgp, anneal]
