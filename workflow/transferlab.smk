import sys

from transferlab.pipeline.collecting import lasting_objects

with lasting_objects():
    from transferlab.pipeline.engine import Engine

    engine = Engine(workflow)
PYTHON = sys.executable
# Long jobs start first, so that short ones fill the cores at the end.
LONG = 1
# Otherwise glibc hands a training step's tensors back to the system, and faults them in again.
KEEP_MEMORY = f"MALLOC_MMAP_THRESHOLD_={2**25} MALLOC_TRIM_THRESHOLD_={2**27}"
# A job that a signal ends cannot say so itself.
IF_KILLED = (
    'status=$?; [ $status -le 128 ] || echo "Job {wildcards.study}/{rule}/{wildcards.job} failed: '
    'signal $((status - 128)) ended it, perhaps for lack of memory. Run again to resume." >&2; '
    "exit $status"
)
RUN_JOB = "{KEEP_MEMORY} {PYTHON:q} -m transferlab.pipeline {output:q}"
RUN_JOB += f" || ({IF_KILLED})"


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
