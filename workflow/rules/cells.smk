# A file's name holds the hash of all that made it, so it is current if it exists, and every input is ancient().


wildcard_constraints:
    problem="[^/]+",
    method="[^/]+",
    seed="[0-9]+",
    key="[0-9a-f]+",


rule prepare:
    """Download or read a problem, on the submitting host."""
    output:
        f"{FOLDER}/data/{{problem}}.{{key}}.npz",
    log:
        f"{FOLDER}/logs/{{problem}}/prepare.{{key}}.log",
    localrule: True
    conda:
        "../envs/racegp.yaml"
    params:
        python=PYTHON,
        folder=PLAN.folder,
    shell:
        "{params.python} -m racegp.study.prepare {params.folder:q} {wildcards.problem:q} 2>&1 | tee {log:q} >&2"


rule cell:
    """One run of one method, pinned to its own cores. It writes its log only if it fails."""
    input:
        ancient(lambda wildcards: str(PLAN.data_path(wildcards.problem))),
    output:
        f"{FOLDER}/cells/{{problem}}/{{method}}/{{seed}}.{{key}}.npz",
    log:
        f"{FOLDER}/logs/{{problem}}/{{method}}/{{seed}}.{{key}}.log",
    conda:
        "../envs/racegp.yaml"
    threads: lambda wildcards: PLAN.methods[wildcards.method].cores
    params:
        python=PYTHON,
        folder=PLAN.folder,
    shell:
        "{params.python} -m racegp.study.cell {params.folder:q} {wildcards.problem:q} {wildcards.method:q}"
        " {wildcards.seed} {wildcards.key} {threads}"


rule batch:
    """A cluster job of many cells. They are not its outputs, so a failure or a retry deletes none of them."""
    input:
        ancient(STUDY.data),
    output:
        temp(touch(f"{FOLDER}/.state/receipts/{{batch}}")),
    log:
        f"{FOLDER}/logs/batch-{{batch}}.log",
    conda:
        "../envs/racegp.yaml"
    threads: STUDY.batch_cores
    resources:
        mem_mb=STUDY.batch_memory,
        runtime=STUDY.batch_minutes,
    params:
        python=PYTHON,
        folder=PLAN.folder,
    shell:
        "{params.python} -m racegp.study.batches {params.folder:q} {wildcards.batch:q} {threads} 2>&1 | tee {log:q} >&2"


rule runs:
    """Gather the current cells into runs.csv."""
    input:
        ancient(STUDY.work),
    output:
        f"{FOLDER}/runs.csv",
        touch(stamp("runs")),
    log:
        f"{FOLDER}/logs/runs.log",
    localrule: True
    conda:
        "../envs/racegp.yaml"
    params:
        python=PYTHON,
        folder=PLAN.folder,
        edition=STUDY.edition,
    shell:
        "{params.python} -m racegp.study.runs {params.folder:q} {params.edition} 2>&1 | tee {log:q} >&2"


TARGETS += rules.runs.output
