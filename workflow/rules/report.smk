rule report:
    """Statistics, tables, figures and report.html."""
    input:
        ancient(rules.runs.output),
        ancient(STUDY.all_data),
    output:
        f"{FOLDER}/report.html",
        f"{FOLDER}/comparisons.csv",
        f"{FOLDER}/summary.csv",
        # Which other tables and figures there are depends on the study.
        f"{FOLDER}/tables/summary.tex",
        f"{FOLDER}/figures/test_r2.png",
        touch(stamp("report")),
    log:
        f"{FOLDER}/logs/report.log",
    localrule: True
    conda:
        "../envs/racegp.yaml"
    params:
        python=PYTHON,
        folder=PLAN.folder,
    shell:
        "{params.python} -m racegp.study.analysis {params.folder:q} 2>&1 | tee {log:q} >&2"


TARGETS += rules.report.output
