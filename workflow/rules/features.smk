rule features:
    """Count words, encode tables or embed images."""
    input:
        engine.inputs("features"),
    output:
        "results/{study}/features/{job}/job.json",
    log:
        "logs/{study}/features/{job}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
        gpu=engine.gpus("features"),
    shell:
        RUN_JOB
