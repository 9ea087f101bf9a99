"""The job that summarises a `domains` study."""

from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.storage import read_arrays
from transferlab.studies.context import Context
from transferlab.studies.gather import gather


def run(context: Context) -> None:
    parameters = context.parameters
    metric = "rmse" if parameters["numeric"] else "error"
    results = gather(context, parameters["tasks"], metric, "ratio")
    Section(context.output, parameters["study"], results, _protocol(context, results)).write()


def _protocol(context: Context, results: Results) -> list[str]:
    sizes = []
    for task in results.tasks:
        is_target = read_arrays(context.inputs[f"data/{task}"] / "rows.npz")["is_target"]
        sizes.append(
            f"{task} has {(~is_target).sum():,} source and {is_target.sum():,} target rows"
        )
    return [
        f"Data set {context.parameters['dataset']}: {'; '.join(sizes)}.",
        f"Each of {results.scores.repeat.nunique()} repeats labels ratio × (source rows) target "
        "rows at random, and tests on the other target rows, less any repeat of a training row.",
        "All methods get the same splits. Vocabulary and scaling are fitted on the training rows; "
        "for a transductive method, on the unlabelled test rows too.",
    ]
