"""Made-up scores, as a study's summary would read them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from transferlab.evaluation.verdicts import UnitLosses
from transferlab.report.results import Results


def results_of(budget_name="ratio", tasks=("t",), noise=0.01, **errors):
    """Each method has a mean error at budget 1, 2, and so on."""
    random, budgets = np.random.default_rng(0), len(next(iter(errors.values())))
    rows = [
        (task, name.replace("_", "-"), budget, repeat, "error", value, 1000)
        for task in tasks
        for name, means in ({"target_only": [0.2] * budgets} | errors).items()
        for budget, mean in enumerate(means, 1)
        for repeat, value in enumerate(random.normal(mean, noise, 10))
    ]
    columns = "task method budget repeat metric value tested"
    scores = pd.DataFrame(rows, columns=columns.split())
    scores["transductive"] = scores.method == "peeks"
    scores["family"] = "other"
    scores["uses_source"] = ~scores.method.isin(["target-only", "forest", "stump"])
    return Results(scores, list(tasks), list(scores.method.unique()), "error", budget_name, 0.01)


def with_episodes(results, scores):
    """`scores(task, method)` gives an array (seeds, episodes), each over 100 queries."""
    losses = {
        (task, budget, method, results.metric): [
            UnitLosses(np.arange(len(seed)), 100 * seed, np.full(len(seed), 100))
            for seed in scores(task, method)
        ]
        for task, budget in results.cases()
        for method in results.methods
    }
    return replace(results, unit_losses=losses, shared_unit="episode")
