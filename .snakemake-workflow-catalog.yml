usage:
  mandatory-flags:
    desc: Install the package with `pip install .` in Snakemake's environment first. The rules call it.
    flags: --cores all
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: false
