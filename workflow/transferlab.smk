import sys

from transferlab.pipeline.engine import Engine

engine = Engine(workflow)
PYTHON = sys.executable
# Otherwise glibc hands a training step's tensors back to the system, and faults them in again.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**27}"
RUN_JOB = "{KEEP_MEMORY} {PYTHON:q} -m transferlab.pipeline.runner {output:q} {log:q}"


wildcard_constraints:
    study="[^/]+",
    job="[^/]+",


include: "rules/data.smk"
include: "rules/features.smk"
include: "rules/episodes.smk"
include: "rules/pretrain.smk"
include: "rules/finetune.smk"
include: "rules/pseudo_tasks.smk"
include: "rules/train.smk"
include: "rules/fit.smk"
include: "rules/tradaboost.smk"
include: "rules/summarise.smk"
include: "rules/publish.smk"
