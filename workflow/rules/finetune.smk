rule finetune:
    """Learn each episode's classes from its support images, and score the queries."""
    input:
        engine.inputs("finetune"),
    output:
        "results/{study}/finetune/{job}/job.json",
    log:
        "logs/{study}/finetune/{job}.log",
    threads: 1
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=engine.gpus("finetune"),
    shell:
        RUN_JOB
