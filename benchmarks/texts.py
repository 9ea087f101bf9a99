"""`compare` on texts beside SetFit: accuracy on unseen texts, and CPU seconds of training.

    python benchmarks/texts.py [--setfit PYTHON --keep FOLDER] [--draws 3]

SetFit takes many minutes, so it runs only on the first draw of 100 labels, with no source.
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
for make, labels, repeat in product((sentiment, banking), (100, 200), range(arguments.draws)):
    case, row = make(labels, repeat), {"case": make.__name__, "labels": labels, "draw": repeat}
    row["counts only"] = ours(case, case.source, backbone="none")[0]
    row["no source"], row["seconds"] = ours(case, None)
    if case.source is not None:
        row["with source"], row["seconds"] = ours(case, case.source)
    if arguments.setfit and (labels, repeat) == (100, 0):
        folder = arguments.keep / f"{make.__name__}-{labels}-{repeat}"
        found, seconds = run_peer(
            arguments.setfit, "setfit_texts.py", folder, case.labelled, case.test
        )
        row["SetFit"] = (found.label.to_numpy() == case.test.label).mean()
        row["its seconds"], row["× as fast"] = seconds, seconds / row["seconds"]
    rows.append(row)
print(pd.DataFrame(rows).round(3).to_string(index=False))
