"""The job that fits one method on every split of a task, and scores it."""

from itertools import product
from typing import Any

from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.evaluation.splits import Split, repeat_numbers
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.choice import Choice
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.trust import source_trust
from transferlab.model.recipe import Recipe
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
        clean, test = (
            rows.training(split, repeat, options.transductive),
            rows.counts.rows(split.test),
        )
        for share in parameters["shuffled"]:
            training = with_shuffled_source(clean, share) if share else clean
            name = shuffled_metric(metric, share)
            try:
                fitted, problem = Recipe(method.__name__, options).fit(training)
                value = score(rows.labels[split.test], fitted.predict(test))
            except Declined as reason:
                scores.decline(task, budget, name, str(reason))
                continue
            scores.add(task, budget, repeat, name, value, len(split.test))
            if isinstance(model := fitted.predictor, Boosted) and not details:
                details["boosting"] = _boosting(model, problem, split)
            if isinstance(model, Choice):
                details.setdefault("chosen", []).append([budget, share, model.chosen])
    scores.write(context.output)
    write_json(context.output / "details.json", details)


def _boosting(model: Boosted, problem: Problem, split: Split) -> dict[str, Any]:
    assert model.record
    order, weights = source_trust(model, model.record, problem)
    return {
        "target_errors": model.record.target_errors.tolist(),
        "source_shares": model.record.source_shares.tolist(),
        "rows": split.source[order].tolist(),
        "weights": weights[order].round(6).tolist(),
    }
