"""`compare` on texts beside SetFit: accuracy on unseen texts, and CPU seconds of training.

    python benchmarks/texts.py [--setfit PYTHON --keep FOLDER] [--draws 3]

There are 100 labels, and SetFit has no source. `its backbone` is our
accuracy on SetFit's backbone, and the time beside SetFit's is of that run.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import pandas as pd
import torch
from peer_process import run_peer
from text_cases import banking, sentiment

import transferlab

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
LABELS = 100


def ours(case, source, **settings):
    started = time.process_time()
    result = transferlab.compare(case.labelled, source, label="label", progress=False, **settings)
    seconds = time.process_time() - started
    return (result.model.predict(case.test) == case.test.label).mean(), seconds


parser = argparse.ArgumentParser()
parser.add_argument("--setfit", help="The Python of an environment that has it.")
parser.add_argument("--keep", type=Path, default=Path("setfit-answers"))
parser.add_argument("--draws", type=int, default=1)
arguments, rows = parser.parse_args(), []
torch.set_num_threads(1)
for make, repeat in product((sentiment, banking), range(arguments.draws)):
    case, row = make(LABELS, repeat), {"case": make.__name__, "draw": repeat}
    row["counts only"] = ours(case, case.source, backbone="none")[0]
    row["no source"] = ours(case, None)[0]
    if case.source is not None:
        row["with source"] = ours(case, case.source)[0]
    row["its backbone"], row["seconds on that"] = ours(case, None, backbone=MINILM)
    if arguments.setfit:
        folder = arguments.keep / f"{make.__name__}-{LABELS}-{repeat}"
        found, seconds = run_peer(
            arguments.setfit, "setfit_texts.py", folder, case.labelled, case.test
        )
        row["SetFit"] = (found.label.to_numpy() == case.test.label).mean()
        row["its seconds"], row["× as fast"] = seconds, seconds / row["seconds on that"]
    rows.append(row)
print(pd.DataFrame(rows).round(3).to_string(index=False))
