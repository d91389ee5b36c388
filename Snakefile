# snakemake --cores 2 [--configfile config/paper.yaml]


include: "workflow/Snakefile"


rule study:
    default_target: True
    input:
        rules.all.input,
