"""AutoGluon on FOLDER/training.parquet, in an environment of its own.

    python benchmarks/peers/autogluon_tables.py FOLDER LABEL classification|regression TUNING_ROWS

Its defaults stand, except that for classes it is told to aim at good probabilities. If TUNING_ROWS
is not 0, so many of the last rows are its `tuning_data`, and it then refits on all rows.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder, label, task, tuning_rows = Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4])
training, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("training", "test"))
aim = {"eval_metric": "log_loss"} if task == "classification" else {"problem_type": "regression"}
tuning = {}
if tuning_rows:
    training, held_out = training[:-tuning_rows], training[-tuning_rows:]
    tuning = {"tuning_data": held_out, "refit_full": "best", "set_best_to_refit_full": True}
with tempfile.TemporaryDirectory() as models:
    started = time.process_time()
    predictor = TabularPredictor(label, path=models, verbosity=0, **aim)
    predictor.fit(training, num_cpus=1, **tuning)
    seconds = time.process_time() - started
    found = predictor.predict_proba(test) if task == "classification" else predictor.predict(test)
    about = {"seconds": seconds, "models": predictor.model_names(), "best": predictor.model_best}
pd.DataFrame(found).to_parquet(folder / "answers.parquet")
(folder / "peer.json").write_text(json.dumps(about | {"command seconds": time.process_time()}))
