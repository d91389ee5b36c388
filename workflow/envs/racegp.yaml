# Rules call the Python that runs Snakemake, because a cell's key is a hash of the racegp installed there.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.14
