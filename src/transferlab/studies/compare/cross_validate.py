"""The job that cross-validates one method on a user's data."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Folding
from transferlab.comparison.trial import Fitter, Trial
from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.features.counts import Counts
from transferlab.storage import read_json, write_json
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.compare.lineup import ListedMethod
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context, Job

TASK = "target"


class CrossValidate(Evaluation):
    data: Job
    features: CountFeatures
    folding: Folding

    @property
    def candidate(self) -> Candidate:
        return ListedMethod(self.method, self.features.name).candidate

    def run(self, context: Context) -> None:
        examples = stored_examples(context.folders[self.data])
        fitter = Fitter(examples, Counts.read(context.folders[self.features]))
        folds = list(self.folding.deal(examples, self.seed))
        trial = fitter.cross_validate(self.candidate, folds)
        about = asdict(trial)
        np.save(context.output / "held_out.npy", about.pop("scores"))
        write_json(context.output / "trial.json", about)
        # It is given only rows that really have no label, never the rows that it is tested on.
        scores = Scores(self.method, transductive=False, uses_source=self.candidate.uses_source)
        metric = fold_metric(examples.classes)
        if trial.declined:
            scores.decline(TASK, 1, metric, trial.declined)
        for fold in () if trial.declined else folds:
            found = trial.scores[fold.repeat, np.searchsorted(examples.labelled, fold.test)]
            if examples.classes:
                value = 1 - error_rate(examples.labels[fold.test], found.argmax(axis=1))
            else:
                value = root_mean_squared_error(examples.labels[fold.test], found)
            scores.add(TASK, 1, fold.number, metric, value, len(fold.test))
        scores.write(context.output)


def fold_metric(classes: int | None) -> str:
    """For results.csv. A fold has too few rows for the others."""
    return "accuracy" if classes else "rmse"


def stored_trial(folder: Path) -> Trial:
    return Trial(np.load(folder / "held_out.npy"), **read_json(folder / "trial.json"))
