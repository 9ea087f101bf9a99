"""AutoGluon on FOLDER/training.parquet, in an environment of its own.

    python benchmarks/peers/autogluon_tables.py FOLDER LABEL classification|regression

Its defaults stand, except that for classes it is told to aim at good probabilities.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder, label, task = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
training, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("training", "test"))
aim = {"eval_metric": "log_loss"} if task == "classification" else {"problem_type": "regression"}
with tempfile.TemporaryDirectory() as models:
    started = time.process_time()
    predictor = TabularPredictor(label, path=models, verbosity=0, **aim).fit(training, num_cpus=1)
    seconds = time.process_time() - started
    found = predictor.predict_proba(test) if task == "classification" else predictor.predict(test)
    names = predictor.model_names()
pd.DataFrame(found).to_parquet(folder / "answers.parquet")
(folder / "peer.json").write_text(json.dumps({"seconds": seconds, "models": names}))
