"""A small study of a user's own table, with a plug-in method."""

import numpy as np
import pandas as pd

from transferlab.pipeline.compare_folder import Inputs, write_study

SECRET = "zzsecretzz"
STUDY = {
    "kind": "own-table",
    "label": "y",
    "task": "regression",
    "columns": {"numbers": ["x"], "categories": ["note"]},
    "methods": {"target-only": {}, "mine": {}},
}
PLUG_IN = """\
from transferlab.methods.instance import target_only
from transferlab.options import MethodOptions

class Options(MethodOptions):
    pass

def fit(problem, options):
    return target_only.fit(problem, target_only.Options())
"""


def write_rows(path, slope):
    x = np.random.default_rng(0).normal(size=30)
    pd.DataFrame({"x": x, "note": [SECRET, "plain"] * 15, "y": slope * x}).to_csv(path, index=False)
    return path


def make_own_folder(top):
    write_study(top / "out", Inputs(write_rows(top / "new.csv", 10)), STUDY)
    (top / "out/methods/mine.py").write_text(PLUG_IN)
    return top / "out"
