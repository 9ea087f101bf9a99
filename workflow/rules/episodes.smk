rule episodes:
    """Draw the few-shot episodes that all methods share."""
    input:
        engine.inputs("episodes"),
    output:
        "results/{study}/episodes/{job}/job.json",
    log:
        "logs/{study}/episodes/{job}.log",
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    shell:
        RUN_JOB
