# Snakemake reads this by itself. Any of it can be overridden on the command line.
keep-going: true

# Its defaults start about 20 jobs a second, and solve an integer program to choose them.
scheduler: greedy
scheduler-subsample: 20
max-jobs-per-timespan: 100000/1s

# Files are written whole and named by their hashes, and the study has a lock that ends with its process.
# So nothing in .snakemake/ is needed, and nothing that a killed run leaves there is in the way.
rerun-triggers: mtime
drop-metadata: true
ignore-incomplete: true
nolock: true
