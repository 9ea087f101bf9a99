rule summarise:
    """Turn a study's scores into tables and figures."""
    input:
        engine.inputs("summarise"),
    output:
        "results/{study}/summarise/{job}/job.json",
    log:
        "logs/{study}/summarise/{job}.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=10,
    shell:
        RUN_JOB
