import numpy as np
import pandas as pd

from transferlab.report.findings import answers
from transferlab.report.results import Results


def answers_for(**errors):
    random, errors = np.random.default_rng(0), {"target_only": 0.2} | errors
    rows = [
        ("t", name.replace("_", "-"), 1, repeat, name == "peeks", "error", value, 1000)
        for name, error in errors.items()
        for repeat, value in enumerate(random.normal(error, 0.01, 10))
    ]
    columns = "task method budget repeat transductive metric value tested"
    scores = pd.DataFrame(rows, columns=columns.split())
    return answers(Results(scores, ["t"], list(scores.method.unique()), "error", "ratio", 0.01))


def test_the_answers_follow_the_scores():
    found = answers_for(tradaboost=0.1, pooled=0.3)
    assert (found["helps"], found["winner"]) == ("Yes.", "tradaboost (1 of 1)")
    assert found["hurts"].startswith("pooled (1). Worst: pooled on t at ratio 1, by 0.")


def test_other_baselines_and_transductive_methods_do_not_count_as_transfer_helping():
    found = answers_for(plain_svm=0.1, hausdorff=0.3, peeks=0.05, pooled=0.2)
    assert found["helps"].startswith("Not shown")
    assert (found["winner"], found["hurts"]) == ("plain-svm (1 of 1)", "No harm was shown.")
