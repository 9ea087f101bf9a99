rule tradaboost:
    """Boost on each split, and score the vote."""
    input:
        engine.inputs("tradaboost"),
    output:
        "results/{study}/tradaboost/{job}/job.json",
    log:
        "logs/{study}/tradaboost/{job}.log",
    priority: LONG
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    shell:
        RUN_JOB
