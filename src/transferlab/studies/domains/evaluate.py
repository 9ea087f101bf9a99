"""The job that fits one method on every split of a task, and scores it."""

from itertools import product
from typing import Any

from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.evaluation.splits import Split, repeat_numbers
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.trust import source_trust
from transferlab.progress import track
from transferlab.storage import write_json
from transferlab.studies.context import Context, load_method
from transferlab.studies.domains.protocol import Rows, shuffled_metric, with_shuffled_source
from transferlab.studies.scores import Scores


def run(context: Context) -> None:
    parameters = context.parameters
    task, repeats = parameters["task"], repeat_numbers(parameters["seed"], parameters["repeats"])
    method, options = load_method(parameters["method"])
    rows = Rows.read(context.inputs["data"], context.inputs["features"])
    metric, score = ("error", error_rate) if rows.classes else ("rmse", root_mean_squared_error)
    scores, details = Scores(parameters["method"]), dict[str, Any]()
    cases = list(product(parameters["budgets"], repeats))
    for budget, repeat in track(cases, "splits"):
        split = rows.draw(task, repeat, budget, parameters["source_rows"])
        clean, test_features = rows.problem(split, repeat, options.transductive)
        for share in parameters["shuffled"]:
            problem = with_shuffled_source(clean, share) if share else clean
            name = shuffled_metric(metric, share)
            try:
                model = method.fit(problem, options)
                value = score(rows.labels[split.test], model.predict(test_features))
            except Declined as reason:
                scores.decline(task, budget, name, str(reason))
                continue
            scores.add(task, budget, repeat, name, value, len(split.test))
            if hasattr(model, "source_shares_") and not details:
                details["boosting"] = _boosting(model, problem, split)
            if hasattr(model, "chosen"):
                details.setdefault("chosen", []).append([budget, share, model.chosen])
    scores.write(context.output)
    write_json(context.output / "details.json", details)


def _boosting(model: Any, problem: Problem, split: Split) -> dict[str, Any]:
    order, weights = source_trust(model, problem)
    return {
        "target_errors": model.target_errors_.tolist(),
        "source_shares": model.source_shares_.tolist(),
        "rows": split.source[order].tolist(),
        "weights": weights[order].round(6).tolist(),
    }
