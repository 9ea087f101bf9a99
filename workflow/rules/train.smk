rule train:
    """Train a network with one or more heads, and score it."""
    input:
        engine.inputs("train"),
    output:
        "results/{study}/train/{job}/job.json",
    log:
        "logs/{study}/train/{job}.log",
    priority: LONG
    threads: 1
    resources:
        mem_mb=3000,
        runtime=240,
        gpu=engine.gpus("train"),
    shell:
        RUN_JOB
