"""What a Snakemake rule runs: `python -m transferlab.pipeline results/<job>/job.json`."""

from transferlab.pipeline.threads import use_one_thread

use_one_thread()

import gc
import sys
from pathlib import Path

from transferlab.pipeline.planned import PLAN_FILE
from transferlab.pipeline.runner import run_and_report
from transferlab.pipeline.source_code import recall_analyses
from transferlab.pipeline.store import Store
from transferlab.pipeline.unlisted import AGAIN

folder, path = Path.cwd(), Path(sys.argv[1]).parent.relative_to("results").as_posix()
recall_analyses(Store(folder).analyses)
plan = PLAN_FILE.validate_json(Store(folder).plan_file.read_bytes())
status = run_and_report(path, plan, folder, AGAIN in sys.argv)
gc.freeze()  # collecting the libraries' objects on the way out takes as long as a small job
sys.exit(status)
