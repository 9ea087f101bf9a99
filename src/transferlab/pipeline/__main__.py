"""What a Snakemake rule runs: `python -m transferlab.pipeline results/<job>/job.json`."""

import os

from transferlab.pipeline.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import sys
from pathlib import Path

from transferlab.pipeline.planned import PLAN_FILE
from transferlab.pipeline.runner import run_and_report
from transferlab.pipeline.store import Store

folder, path = Path.cwd(), Path(sys.argv[1]).parent.relative_to("results").as_posix()
sys.exit(
    run_and_report(path, PLAN_FILE.validate_json(Store(folder).plan_file.read_bytes()), folder)
)
