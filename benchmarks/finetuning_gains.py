"""What training the last blocks gains over a linear probe, with few labels and default settings.

    python benchmarks/finetuning_gains.py [--development]

The defaults were settled with --development, which has other classes.
"""

import sys

import numpy as np
import torch
from finetuning_cases import photos, questions

FROZEN = {"linear probe": {"use": "network", "blocks": 0}, "linear learner": "linear"}


def report(title, case):
    tuned = case.right("network")
    print(f"{title}, {case.labelled} labels, {len(tuned)} test rows: fine-tuned {tuned.mean():.3f}")
    for name, learner in FROZEN.items():
        frozen = case.right(learner)
        gains = tuned.astype(float) - frozen
        doubt = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
        print(f"  {name} {frozen.mean():.3f}; gain {gains.mean():+.3f} ± {doubt:.3f}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    development = "--development" in sys.argv
    report("Caltech-101", photos("facebook/dinov2-small", 70, development=development))
    model = "sentence-transformers/all-MiniLM-L6-v2"
    report("Banking77", questions(model, development=development))
