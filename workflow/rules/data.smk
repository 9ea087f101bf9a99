rule data:
    """Download a data set, verify it and parse it."""
    input:
        engine.inputs("data"),
    output:
        "results/{study}/data/{job}/job.json",
    log:
        "logs/{study}/data/{job}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    shell:
        RUN_JOB
