# snakemake --profile profiles/slurm
# profiles/default still applies. Each rule states its own threads, memory and time.
executor: slurm
jobs: 100
latency-wait: 30
# squeue works on clusters that keep no accounting database.
slurm-status-command: squeue
# default-resources: {slurm_account: my-account, slurm_partition: my-partition}
