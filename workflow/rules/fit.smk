rule fit:
    """Fit a method on each split, and score it."""
    input:
        engine.inputs("fit"),
    output:
        "results/{study}/fit/{job}/job.json",
    log:
        "logs/{study}/fit/{job}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        gpu=engine.gpus("fit"),
    shell:
        RUN_JOB
