rule operator_model:
    """Fit RAT's operator models to this study's cells, for the `operator_model` setting of later studies."""
    input:
        ancient(rules.runs.output),
    output:
        f"{FOLDER}/operator_model.json",
        touch(stamp("operator_model")),
    log:
        f"{FOLDER}/logs/operator_model.log",
    localrule: True
    conda:
        "../envs/racegp.yaml"
    params:
        python=PYTHON,
        folder=PLAN.folder,
    shell:
        "{params.python} -m racegp.study.operator_model {params.folder:q} 2>&1 | tee {log:q} >&2"


if any(method.method == "rat" and method.settings["racing"] for method in PLAN.methods.values()):
    TARGETS += rules.operator_model.output
