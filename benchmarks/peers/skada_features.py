"""skada on FOLDER/training.parquet and the unlabelled test rows, in an environment of its own.

    python benchmarks/peers/skada_features.py FOLDER COST

Each method runs with its default estimator, and with the linear SVM that transferlab fits.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from skada import CORAL, DiscriminatorReweight
from sklearn.svm import LinearSVC

folder, cost = Path(sys.argv[1]), float(sys.argv[2])
training, test = (pd.read_parquet(folder / f"{part}.parquet") for part in ("training", "test"))
labels = np.r_[training.pop("label"), np.full(len(test), -1)]
features, domains = np.vstack([training, test]), np.repeat([1, -1], [len(training), len(test)])
contestants = {
    "coral-unlabelled, default": CORAL(),
    "coral-unlabelled, same": CORAL(LinearSVC(C=cost)),
    "importance-weighting, default": DiscriminatorReweight(),
    "importance-weighting, same": DiscriminatorReweight(
        LinearSVC(C=cost).set_fit_request(sample_weight=True)
    ),
}
answers, seconds = {}, {}
for name, model in contestants.items():
    started = time.process_time()
    answers[name] = model.fit(features, labels, sample_domain=domains).predict(test.to_numpy())
    seconds[name] = time.process_time() - started
pd.DataFrame(answers).to_parquet(folder / "answers.parquet")
(folder / "peer.json").write_text(json.dumps({"seconds": seconds}))
