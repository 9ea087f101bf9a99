rule pretrain:
    """Train an encoder on the source images."""
    input:
        engine.inputs("pretrain"),
    output:
        "results/{study}/pretrain/{job}/job.json",
    log:
        "logs/{study}/pretrain/{job}.log",
    priority: LONG
    threads: 1
    resources:
        mem_mb=3000,
        runtime=240,
        gpu=engine.gpus("pretrain"),
    shell:
        RUN_JOB
