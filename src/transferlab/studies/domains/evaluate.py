"""The job that fits one method on every split of a task, and scores it."""

from itertools import product

from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.methods.problem import Declined
from transferlab.progress import track
from transferlab.studies.context import Context, load_method
from transferlab.studies.domains.protocol import REPEATS_PER_SEED, Rows
from transferlab.studies.scores import Scores


def run(context: Context) -> None:
    parameters = context.parameters
    task, first = parameters["task"], parameters["seed"] * REPEATS_PER_SEED
    method, options = load_method(parameters["method"])
    rows = Rows.read(context.inputs["data"], context.inputs["features"])
    metric, score = ("error", error_rate) if rows.classes else ("rmse", root_mean_squared_error)
    scores = Scores(parameters["method"])
    cases = list(product(parameters["budgets"], range(first, first + parameters["repeats"])))
    try:
        for budget, repeat in track(cases, "splits"):
            split = rows.draw(task, repeat, budget, parameters["source_rows"])
            problem, test_features = rows.problem(split, repeat, options.transductive)
            predictions = method.fit(problem, options).predict(test_features)
            value = score(rows.labels[split.test], predictions)
            scores.add(task, budget, repeat, metric, value, len(split.test))
    except Declined as reason:
        scores.decline(task, str(reason))
    scores.write(context.output)
