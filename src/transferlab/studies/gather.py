"""Collecting the scores of a study's evaluation jobs, for its summary job."""

from operator import itemgetter
from typing import Any

import pandas as pd

from transferlab.report.results import Results
from transferlab.storage import read_json
from transferlab.studies.context import Context
from transferlab.studies.scores import SCORES_FILE

_case = itemgetter("task", "method", "budget", "metric")


def gather(context: Context, tasks: list[str], metric: str, budget: str, **extra: Any) -> Results:
    files = [read_json(folder / SCORES_FILE) for folder in context.inputs_named("scores").values()]
    declined = [entry for file in files for entry in file["declined"]]
    void = set(map(_case, declined))
    return Results(
        pd.DataFrame([row for file in files for row in file["scores"] if _case(row) not in void]),
        tasks,
        context.parameters["methods"],
        metric,
        budget,
        context.parameters["margin"],
        declined,
        **extra,
    )
