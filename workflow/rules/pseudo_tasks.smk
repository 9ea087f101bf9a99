rule pseudo_tasks:
    """Compute, standardise and reduce every image's pseudo-task values."""
    input:
        engine.inputs("pseudo_tasks"),
    output:
        "results/{study}/pseudo_tasks/{job}/job.json",
    log:
        "logs/{study}/pseudo_tasks/{job}.log",
    threads: 1
    resources:
        mem_mb=3000,
        runtime=60,
    shell:
        RUN_JOB
