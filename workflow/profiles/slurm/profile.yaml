# racegp study CONFIG --partition P --account A
# snakemake --profile workflow/profiles/slurm --default-resources slurm_partition=P slurm_account=A
#
# Only the rule `batch` is submitted. It sets its own threads, memory and run time from the study's `cluster` key, and
# asks for more memory and time at each retry. The other rules run on the submitting host.
executor: slurm
jobs: 50
retries: 2
latency-wait: 60

# squeue works with or without accounting. The plugin turns to sacct where squeue forgets jobs too soon.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
seconds-between-status-checks: 10
